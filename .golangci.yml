version: "2"
linters:
  enable:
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
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB,*testing.B"}]
        - name: error-naming
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: superfluous-else
        - name: var-naming
    # Imports run one way: cmd/kgdb -> repl -> engine -> query, storage, models.
    depguard:
      rules:
        only-the-pager-knows-bbolt:
          files: ["!**/storage/internal/pager/**", "!**/bench/**"]
          deny:
            - {pkg: go.etcd.io/bbolt, desc: only the pager imports bbolt}
        query:
          files: ["${base-path}/query/**", "${base-path}/query/*.go"]
          list-mode: lax
          allow: [github.com/kgdb/kgdb/internal, github.com/kgdb/kgdb/query]
          deny: &siblings
            - {pkg: github.com/kgdb/kgdb, desc: "imports run one way: cmd/kgdb, repl, engine, then query, storage and models"}
        storage:
          files: ["${base-path}/storage/**", "${base-path}/storage/*.go"]
          list-mode: lax
          allow: [github.com/kgdb/kgdb/internal, github.com/kgdb/kgdb/storage]
          deny: *siblings
        # Inside storage they run: the schema -> bulk -> triples -> kv -> pager.
        storage-leaves:
          files: ["${base-path}/storage/internal/pager/*.go", "${base-path}/storage/internal/memory/*.go", "${base-path}/storage/internal/task/*.go"]
          list-mode: lax
          allow:
            - github.com/kgdb/kgdb/internal
          deny: &storage-layers
            - {pkg: github.com/kgdb/kgdb, desc: "storage's imports run one way: the schema, bulk, triples, kv, then the pager"}
        storage-kv:
          files: ["${base-path}/storage/internal/kv/*.go", "${base-path}/storage/internal/codec/*.go", "${base-path}/storage/internal/spill/*.go"]
          list-mode: lax
          allow:
            - github.com/kgdb/kgdb/internal/halt
            - github.com/kgdb/kgdb/internal/osfile
            - github.com/kgdb/kgdb/internal/prefetch
            - github.com/kgdb/kgdb/storage/internal/codec
            - github.com/kgdb/kgdb/storage/internal/memory
            - github.com/kgdb/kgdb/storage/internal/pager
            - github.com/kgdb/kgdb/storage/internal/spill
            - github.com/kgdb/kgdb/storage/internal/task
          deny: *storage-layers
        storage-triples:
          files: ["${base-path}/storage/internal/triples/*.go"]
          list-mode: lax
          allow:
            - github.com/kgdb/kgdb/internal/halt
            - github.com/kgdb/kgdb/storage/internal/codec
            - github.com/kgdb/kgdb/storage/internal/kv
            - github.com/kgdb/kgdb/storage/internal/memory
            - github.com/kgdb/kgdb/storage/internal/pager
            - github.com/kgdb/kgdb/storage/internal/task
          deny: *storage-layers
        storage-bulk:
          files: ["${base-path}/storage/internal/bulk/*.go"]
          list-mode: lax
          allow:
            - github.com/kgdb/kgdb/internal
            - github.com/kgdb/kgdb/storage/internal/codec
            - github.com/kgdb/kgdb/storage/internal/spill
            - github.com/kgdb/kgdb/storage/internal/task
            - github.com/kgdb/kgdb/storage/internal/triples
          deny: *storage-layers
        models:
          files: ["${base-path}/models/**", "${base-path}/models/*.go"]
          list-mode: lax
          allow: [github.com/kgdb/kgdb/internal, github.com/kgdb/kgdb/models]
          deny: *siblings
        embedders-pay-for-what-they-use:
          files: ["${base-path}/engine/**", "${base-path}/engine/*.go", "!**/engine/parquet/**", "!$test"]
          deny:
            - {pkg: github.com/parquet-go, desc: only engine/parquet links Parquet}
            - {pkg: github.com/kgdb/kgdb/engine/parquet, desc: a program adds it through Options.Formats}
            - {pkg: github.com/kgdb/kgdb/engine/xlsx, desc: a program adds it through Options.Formats}
        engine:
          files: ["${base-path}/engine/**", "${base-path}/engine/*.go"]
          list-mode: lax
          allow:
            - github.com/kgdb/kgdb/engine
            - github.com/kgdb/kgdb/internal
            - github.com/kgdb/kgdb/models
            - github.com/kgdb/kgdb/query
            - github.com/kgdb/kgdb/storage
          deny: *siblings
        bind:
          files: ["**/engine/internal/bind/*.go"]
          deny:
            - {pkg: github.com/kgdb/kgdb/engine/internal/plan, desc: &bind "a logical plan knows nothing of how it runs"}
            - {pkg: github.com/kgdb/kgdb/engine/internal/exec, desc: *bind}
            - {pkg: github.com/kgdb/kgdb/engine/internal/match, desc: *bind}
        exec:
          files: ["**/engine/internal/exec/*.go"]
          deny:
            - {pkg: github.com/kgdb/kgdb/engine/internal/plan, desc: &exec "operators know nothing of the planner"}
            - {pkg: github.com/kgdb/kgdb/engine/internal/match, desc: *exec}
        below-statements:
          files: ["**/engine/internal/**", "!**/engine/internal/tables/**", "!**/engine/internal/commands/**"]
          deny:
            - {pkg: github.com/kgdb/kgdb/engine/internal/tables, desc: &below-statements "only package engine and other statements import a statement"}
            - {pkg: github.com/kgdb/kgdb/engine/internal/commands, desc: *below-statements}
        queries-know-no-models:
          files: ["**/engine/internal/{bind,plan,exec,match,scalar,stmt}/*.go"]
          deny:
            - {pkg: github.com/kgdb/kgdb/engine/internal/views, desc: &queries-know-no-models "a model reaches a query only as a table"}
        front-end:
          files: ["${base-path}/repl/**", "${base-path}/repl/*.go", "${base-path}/cmd/**"]
          list-mode: lax
          allow:
            - github.com/kgdb/kgdb/engine
            - github.com/kgdb/kgdb/internal
            - github.com/kgdb/kgdb/query
            - github.com/kgdb/kgdb/repl
          deny: *siblings
  exclusions:
    presets: [std-error-handling]
    rules:
      # A storage.Tx embeds its parts for its users. Its own code names the part that it means.
      - {path: "^storage/[^/]*$", linters: [staticcheck], text: QF1008}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
run:
  allow-parallel-runners: true
formatters:
  enable: [gofmt]
