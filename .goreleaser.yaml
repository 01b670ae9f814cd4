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
    hooks:
      post: # a wheel around each binary
        - cmd: python3 -m pip wheel --quiet --no-deps --wheel-dir dist/wheels ./python
          env:
            - SLUICE_BINARY={{ .Path }}
            - SLUICE_VERSION={{ .Version }}
            - GOOS={{ .Os }}
            - GOARCH={{ .Arch }}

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
