version: 2
project_name: sluice

builds:
  - env: [CGO_ENABLED=0]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64]
    flags: [-trimpath]
    mod_timestamp: "{{ .CommitTimestamp }}"
    ldflags:
      - -s -w
      - -X github.com/sluiceml/sluice/internal/buildinfo.release={{ .Version }}
      - -X github.com/sluiceml/sluice/internal/buildinfo.commit={{ .FullCommit }}

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - docs/*
      - examples/*.yaml
      - examples/prometheus/*
      - src: models/text/anonymize/**/NOTICE
        strip_parent: true

release:
  disable: true
