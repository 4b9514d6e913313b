version: "2"

run:
  tests: true
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - comments # a comment is for what the name cannot say, not for every exported name
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes:
        - myhub

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
