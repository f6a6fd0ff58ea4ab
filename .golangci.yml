version: "2"

run:
  build-tags: [interop, suite]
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
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  exclusions:
    presets: [std-error-handling]
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point one way: cmd -> proxy -> cluster, policy -> validate.
      rules:
        safe-go:
          deny:
            - {pkg: unsafe, desc: code that reads untrusted bytes is safe Go}
        only-cmd-imports-proxy:
          files: ["!**/cmd/**", "!**/proxy/**"]
          deny:
            - {pkg: weir/proxy, desc: only cmd imports proxy}
        protocol:
          files: ["**/protocol/**", "!$test"]
          list-mode: lax
          allow: [weir/protocol]
          deny:
            - {pkg: weir/, desc: protocol imports nothing of ours}
        validate:
          files: ["**/validate/**", "!$test"]
          list-mode: lax
          allow: [weir/validate]
          deny:
            - {pkg: weir/, desc: validate imports only its own packages}
            - {pkg: github.com/twmb/franz-go/pkg/kmsg, desc: validate knows nothing of Kafka's protocol}
        policy:
          files: ["**/policy/**"]
          deny:
            - {pkg: weir/cluster, desc: the judge does no I/O}
        cluster:
          files: ["**/cluster/**"]
          deny:
            - {pkg: weir/policy, desc: cluster and policy do not know each other}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [weir]
