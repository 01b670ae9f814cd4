version: "2"

run:
  timeout: 20m

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocyclo, lll, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    lll: {line-length: 140, tab-width: 4}
    gocyclo: {min-complexity: 20}
    errcheck:
      exclude-functions:
        # Progress and messages: there is nowhere to report that they could not be shown.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    depguard:
      rules:
        # Imports point one way: starter -> internal/runs -> worker -> workflows -> activities -> internal/steps -> the rest.
        below-starter:
          files: ["**/worker/**", "**/workflows/**", "**/activities/**", "**/internal/**", "**/datasets/**", "**/models/**"]
          deny: [{pkg: github.com/sluiceml/sluice/starter, desc: nothing imports the command line}]
        below-runs:
          files: ["**/worker/**", "**/workflows/**", "**/activities/**", "**/internal/**", "!**/internal/runs/**", "**/datasets/**", "**/models/**"]
          deny: [{pkg: github.com/sluiceml/sluice/internal/runs, desc: only the command line starts runs}]
        below-worker:
          files: ["**/workflows/**", "**/activities/**", "**/internal/**", "!**/internal/runs/**", "**/datasets/**", "**/models/**"]
          deny: [{pkg: github.com/sluiceml/sluice/worker, desc: only commands and their runs start workers}]
        below-workflows:
          files: ["**/activities/**", "**/internal/**", "!**/internal/runs/**", "**/datasets/**", "**/models/**"]
          deny: [{pkg: github.com/sluiceml/sluice/workflows, desc: workflows call activities and not the reverse}]
        below-activities:
          files: ["**/internal/**", "!**/internal/runs/**", "**/datasets/**", "**/models/**"]
          deny:
            - {pkg: github.com/sluiceml/sluice/activities, desc: steps are plain functions}
            - {pkg: go.temporal.io, desc: steps and all below them know nothing of Temporal}
        below-steps:
          files: ["**/internal/store/**", "**/internal/report/**", "**/internal/job/**", "**/datasets/**", "**/models/**"]
          deny: [{pkg: github.com/sluiceml/sluice/internal/steps, desc: steps use this package and not the reverse}]
        between-jobs:
          list-mode: lax
          files: ["**/internal/steps/**", "**/internal/serve/**"]
          allow: [github.com/sluiceml/sluice/internal/steps/shared/]
          deny: [{pkg: github.com/sluiceml/sluice/internal/steps/, desc: what two jobs need belongs in internal/steps/shared}]
        models:
          files: ["**/models/**"]
          deny:
            - {pkg: github.com/sluiceml/sluice/datasets, desc: models work on plain Go values}
            - {pkg: github.com/sluiceml/sluice/internal/store, desc: models know nothing of files}
            - {pkg: github.com/sluiceml/sluice/internal/job, desc: models know nothing of jobs}
        temporal-server:
          files: ["$all", "!**/worker/embedded/**"]
          deny:
            - {pkg: go.temporal.io/server, desc: it takes minutes to compile and stays in worker/embedded}
            - {pkg: github.com/temporalio/ui-server, desc: it stays in worker/embedded}
        arrow-and-clickhouse:
          files: ["$all", "!**/datasets/**"]
          deny:
            - {pkg: github.com/apache/arrow, desc: only datasets reads and writes tables}
            - {pkg: github.com/ClickHouse, desc: only datasets talks to ClickHouse}
  exclusions:
    rules:
      # A deferred Close or Remove tidies up what was only read, or was committed by a checked call before.
      - linters: [errcheck]
        source: '^\s*defer .*\.(Close|Remove|RemoveAll)\('
      # Only a bare io.EOF ends a table. A wrapped one is a connection that was cut, and must stay an error.
      - linters: [errorlint]
        source: '[=!]= io\.EOF'
      # A function literal's results are set by whoever takes it.
      - linters: [unparam]
        text: '\$\d+ - result'
