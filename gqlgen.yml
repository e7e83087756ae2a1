# Run `go tool gqlgen` after a change to the schema or to graph/model.
schema: [schema.graphqls]
exec:
  package: generated
  filename: graph/generated/generated.go
  # Without a limit, each element of a list gets a goroutine at once.
  worker_limit: 4
model:
  package: model
  filename: graph/model/models_gen.go
autobind: [headwater/graph/model]

omit_complexity: true
omit_getters: true
omit_root_models: true
omit_enum_json_marshalers: true
omit_gqlgen_version_in_file_notice: true
skip_mod_tidy: true
skip_validation: true

models:
  ID:
    model: github.com/99designs/gqlgen/graphql.ID
  Int:
    model: headwater/graph/model.Int
  # An explicit null lifts a limit, so these must tell it from a field left out.
  TraceInput:
    fields:
      maxHops: { omittable: true }
      maxLineageHops: { omittable: true }
      maxImpactHops: { omittable: true }
  ImpactSetInput:
    fields:
      maxHops: { omittable: true }
