version: "2"

run:
  tests: true
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        primitives:
          files: ["**/collect/**", "**/confine/**", "**/detect/**", "**/dispatch/**", "**/fault/**", "**/panes/**", "**/roles/**", "**/worktree/**", "!$test"]
          deny:
            - pkg: muster/internal
              desc: top-level packages take plain values from their callers
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
