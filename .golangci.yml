version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # Printing to the user's terminal has no better place to report a failure.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    gocognit:
      min-complexity: 30
    depguard:
      # Imports point down the table in docs/architecture.md. Each rule denies
      # all of the module, then allows what lies below.
      rules:
        outside-world:
          list-mode: lax
          files: ["**/internal/{git,shell,sandbox,report,detect,harness,disk,sshkey,yamlfile,testrepo}/**"]
          deny: [{pkg: surety/, desc: "an outside-world package knows nothing of Surety's rules"}]
          allow: [surety/internal/disk, surety/internal/harness, surety/internal/shell, surety/internal/testrepo]
        facts:
          list-mode: lax
          files: ["**/internal/{event,state,fail}/**"]
          deny:
            - {pkg: surety/, desc: "facts import only facts"}
            - {pkg: os, desc: "facts do no I/O"}
            - {pkg: net, desc: "facts do no I/O"}
          allow: [surety/internal/event]
        blocks:
          list-mode: lax
          files: ["**/internal/{check,request,policy,workspace,ledger}/**"]
          deny:
            - {pkg: surety/internal/cli, desc: "a block imports no door"}
            - {pkg: surety/internal/hook, desc: "a block imports no door"}
            - {pkg: surety/internal/onboard, desc: "a block imports no feature"}
            - {pkg: surety/internal/task, desc: "a block imports no feature"}
            - {pkg: surety/internal/turn, desc: "a block imports no feature"}
            - {pkg: surety/internal/verify, desc: "a block imports no feature"}
        blocks-below-check:
          list-mode: lax
          files: ["**/internal/{request,policy,workspace,ledger}/**"]
          deny: [{pkg: surety/internal/check, desc: "a block imports only the blocks after it"}]
        blocks-below-request:
          list-mode: lax
          files: ["**/internal/{policy,workspace,ledger}/**"]
          deny: [{pkg: surety/internal/request, desc: "a block imports only the blocks after it"}]
        blocks-below-policy:
          list-mode: lax
          files: ["**/internal/{workspace,ledger}/**"]
          deny: [{pkg: surety/internal/policy, desc: "a block imports only the blocks after it"}]
        blocks-below-workspace:
          list-mode: lax
          files: ["**/internal/ledger/**"]
          deny: [{pkg: surety/internal/workspace, desc: "a block imports only the blocks after it"}]
        features:
          list-mode: lax
          files: ["**/internal/{onboard,task,turn,verify}/**"]
          deny:
            - {pkg: surety/internal/cli, desc: "a feature imports no door"}
            - {pkg: surety/internal/hook, desc: "a feature imports no door"}
            - {pkg: surety/internal/onboard, desc: "features learn of one another through state"}
            - {pkg: surety/internal/task, desc: "features learn of one another through state"}
            - {pkg: surety/internal/turn, desc: "features learn of one another through state"}
        features-but-turn:
          list-mode: lax
          files: ["**/internal/{onboard,task}/**"]
          deny: [{pkg: surety/internal/verify, desc: "features learn of one another through state"}]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [surety]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
