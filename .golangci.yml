version: "2"
run:
  build-tags: [servers, motherduck]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usetesting
  settings:
    gocritic:
      # These two misread the code that cgo generates.
      disabled-checks: [dupSubExpr, underef]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/duckgate/duckgate]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
