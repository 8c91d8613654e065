version: "2"
run:
  timeout: 10m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  settings:
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck, disableChecksOnMethods]
        - name: package-comments
        - name: error-return
        - name: error-naming
        - name: receiver-naming
        - name: var-naming
        - name: indent-error-flow
        - name: superfluous-else
    depguard:
      rules:
        storage:
          files: ["!**/internal/**", "!**/cmd/**", "!**/bench/**"]
          deny:
            - pkg: github.com/doric-db/doric/internal
              desc: the storage engine stands without the daemon
  exclusions:
    presets: [std-error-handling]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, prefix(github.com/doric-db/doric)]
