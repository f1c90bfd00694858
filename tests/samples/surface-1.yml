# The public surface of release 1, which tests/test_public_surface.py holds every later release to.
# Never change or remove an entry.

# The hidden `compas github` is left out: only action.yml calls it.
commands:
  compas:
    --version: {kind: flag}
    -h: {kind: flag}
    --help: {kind: flag}
  compas compare:
    argument 1: {kind: text, required: true}
    argument 2: {kind: text, many: true}
    --slice: {kind: text, many: true}
    --inputs: {kind: integer, min: 1, max: 1000000}
    --seed: {kind: integer, default: 0, min: 0, max: 18446744073709551616}
    --mutated: {kind: flag}
    --out: {kind: path, default: compas-out}
    --json: {kind: flag}
    --config: {kind: path}
  compas features:
    argument 1: {kind: text, required: true}
    --json: {kind: flag}
    --uvl: {kind: path}
  compas generate:
    argument 1: {kind: text, required: true}
    argument 2: {kind: text, many: true}
    -n: {kind: integer, min: 1, max: 100000000}
    --seed: {kind: integer, default: 0, min: 0}
    -d: {kind: path, required: true}
    --t-wise: {kind: integer, min: 2, max: 3}
    --mutated: {kind: flag}
  compas init:
    argument 1: {kind: text}
  compas map: {}
  compas map build:
    argument 1: {kind: text, many: true}
    --inputs: {kind: integer, min: 1, max: 1000000}
    --shard: {kind: text}
    --out: {kind: path, default: compas-out}
    --jobs: {kind: integer, min: 1, max: 256}
    -j: {kind: integer, min: 1, max: 256}
    --config: {kind: path}
  compas map check:
    argument 1: {kind: text, many: true}
    --config: {kind: path}
  compas map show:
    argument 1: {kind: text, many: true}
    --config: {kind: path}
  compas matrix:
    --base: {kind: text}
    --shards: {kind: integer, min: 1, max: 256}
    --config: {kind: path}
  compas merge:
    argument 1: {kind: path, required: true, many: true}
    --out: {kind: path, default: compas-out}
    --config: {kind: path}
  compas reduce:
    argument 1: {kind: path, required: true}
    argument 2: {kind: text}
    --base: {kind: text}
    -o: {kind: path}
    --config: {kind: path}
  compas replay:
    argument 1: {kind: path, required: true}
    --relatives: {kind: flag}
    --base: {kind: text}
    --config: {kind: path}
  compas report:
    argument 1: {kind: text}
    -o: {kind: path, default: compas-out/report.html}
    --config: {kind: path}
  compas run:
    argument 1: {kind: text, many: true}
    --base: {kind: text}
    --slice: {kind: text, many: true}
    --at: {kind: text, many: true}
    --alarms: {kind: path}
    --t-wise: {kind: integer, min: 2, max: 3}
    --inputs: {kind: integer, min: 1}
    --budget: {kind: float, min: 0, max: 1000000}
    --seed: {kind: integer, min: 0, max: 18446744073709551616}
    --out: {kind: path, default: compas-out}
    --disclose: {kind: flag}
    --shard: {kind: text}
    --jobs: {kind: integer, min: 1, max: 256}
    -j: {kind: integer, min: 1, max: 256}
    --config: {kind: path}
  compas select:
    argument 1: {kind: text, many: true}
    --base: {kind: text}
    --diff: {kind: text}
    --json: {kind: flag}
    --config: {kind: path}
  compas slice:
    argument 1: {kind: text, required: true}
    argument 2: {kind: text, many: true}
    -o: {kind: path, required: true}
  compas why:
    argument 1: {kind: text, required: true}
    --config: {kind: path}

# Each of these is accepted in the repository of tests/conftest.py.
configs:
  fewest keys:
    subjects:
      kv: {spec: fuzz/kv.fan, harness: "fuzz/harness.py:read", sources: [src/kv]}
      tool: {spec: fuzz/kv.fan, command: [cat, "{file}"], sources: [src/kv]}
  every key:
    fail-on: [crash, hang, rejected, changed, accepted]
    accept: [0dcd8ec716, kv-0dcd8ec717]
    disclose: true
    mention-owners: true
    python: python3
    inputs: 10
    budget: 1.5
    seed: 7
    subjects:
      kv:
        spec: fuzz/kv.fan
        harness: fuzz/harness.py:read
        pythonpath: [src]
        sources: [src/kv]
        rejects: [kv.KvError]
        seeds: [seeds]
        watch: [setup.py]
        build: "true"
        timeout: 0.5
        memory: 512
        features:
          ignore: [line.comment]
          keep: [flag]
          rename: {mode: volume, mode=loud: shouted}
        options:
          strict: [false, true]
      tool:
        spec: builtin:toml
        command: [cat, "{file}"]
        sources: [src/kv]

action:
  inputs: # with their defaults
    config: "compas.yml"
    mode: ""
    budget: ""
    refresh-by: "pull-request"
    shard: ""
    shards: ""
    name: "compas"
    token: "${{ github.token }}"
  outputs: [verdict, features, result, shards]

pytest:
  inputs: --compas-inputs
  seed: --compas-seed

# Each name's parameters. `...` is a default that is made anew for each call.
api:
  Sample: "data, labels, options=..."
  build_maps: "*subjects, config=None, inputs=None"
  bundled_harness: "name"
  for_inputs: "spec, *values, mutated=False, count=None, seed=None"
  generate: "spec, *values, count=10, seed=0, mutated=False"
  list_features: "spec"
  result_digest: "result"
  run: "base=None, *, subjects=(), inputs=None, budget=None, seed=None, out='compas-out', config=None"
  select: "*, base=None, diff=None, config=None"

defaults in result.json:
  seed: 0
  fail_on: [crash, hang, rejected]

# `[]` is each item of a list, and `*` each key of an object.
json:
  result.json:
    base: text
    fail_on: list
    fail_on[]: text
    format: number
    head: text
    job: text
    mention_owners: boolean
    notes: list
    seed: number
    shard: list
    subjects: list
    subjects[]: object
    subjects[].changed: list
    subjects[].changed[]: object
    subjects[].changed[].file: text
    subjects[].changed[].finding: text
    subjects[].changed[].hits: number
    subjects[].changed[].line: number
    subjects[].changed[].nearest: list
    subjects[].changed[].nearest[]: text
    subjects[].changed[].reached: boolean
    subjects[].compared: text
    subjects[].counts: object
    subjects[].counts.fixed: number
    subjects[].counts.folded: number
    subjects[].counts.refused: number
    subjects[].depth: number
    subjects[].findings: list
    subjects[].findings[]: object
    subjects[].findings[].accepted: boolean
    subjects[].findings[].base: text
    subjects[].findings[].count: number
    subjects[].findings[].difference: text
    subjects[].findings[].fails: boolean
    subjects[].findings[].features: list
    subjects[].findings[].features[]: text
    subjects[].findings[].head: text
    subjects[].findings[].id: text
    subjects[].findings[].input: text
    subjects[].findings[].kind: text
    subjects[].findings[].new: boolean
    subjects[].findings[].options: object
    subjects[].findings[].order: number
    subjects[].findings[].origin: text
    subjects[].findings[].owners: list
    subjects[].findings[].place: object
    subjects[].findings[].place.file: text
    subjects[].findings[].place.function: text
    subjects[].findings[].place.line: number
    subjects[].findings[].preview: text
    subjects[].findings[].size: number
    subjects[].findings[].trace: list
    subjects[].findings[].trace[]: text
    subjects[].flaky: list
    subjects[].inputs: number
    subjects[].largest: number
    subjects[].left_out: list
    subjects[].name: text
    subjects[].notes: list
    subjects[].plan: object
    subjects[].plan.also: list
    subjects[].plan.features: list
    subjects[].plan.features[]: text
    subjects[].plan.fit: number
    subjects[].plan.mode: text
    subjects[].plan.reasons: list
    subjects[].plan.reasons[]: object
    subjects[].plan.reasons[].file: text
    subjects[].plan.reasons[].lines: list
    subjects[].plan.reasons[].lines[]: number
    subjects[].plan.reasons[].mode: text
    subjects[].plan.reasons[].slices: list
    subjects[].plan.reasons[].slices[]: list
    subjects[].plan.reasons[].slices[][]: text
    subjects[].plan.reasons[].text: text
    subjects[].plan.slices: list
    subjects[].plan.slices[]: list
    subjects[].plan.slices[][]: text
    subjects[].ran: list
    subjects[].ran[]: object
    subjects[].ran[].inputs: number
    subjects[].ran[].mutated: number
    subjects[].ran[].slice: list
    subjects[].ran[].slice[]: text
    subjects[].stopped: text
    verdict: text
  finding.json:
    expected: text
    finding: object
    finding.accepted: boolean
    finding.base: text
    finding.count: number
    finding.difference: text
    finding.fails: boolean
    finding.features: list
    finding.features[]: text
    finding.head: text
    finding.id: text
    finding.input: text
    finding.kind: text
    finding.new: boolean
    finding.options: object
    finding.order: number
    finding.origin: text
    finding.owners: list
    finding.place: object
    finding.place.file: text
    finding.place.function: text
    finding.place.line: number
    finding.preview: text
    finding.size: number
    finding.trace: list
    finding.trace[]: text
    format: number
    subject: text
  map:
    cost: number
    cover: list
    cover[]: list
    cover[][]: text
    files: object
    files.*: object
    files.*.*: list
    files.*.*[]: object
    files.*.*[].best: list
    files.*.*[].best[]: list
    files.*.*[].best[][]: text
    files.*.*[].by: text
    files.*.*[].code: text
    files.*.*[].else: object
    files.*.*[].else.by: text
    files.*.*[].else.needs: list
    files.*.*[].else.needs[]: text
    files.*.*[].else.rate: number
    files.*.*[].else.via: list
    files.*.*[].else.via[]: list
    files.*.*[].else.via[][]: text
    files.*.*[].needs: list
    files.*.*[].needs[]: text
    files.*.*[].rate: number
    files.*.*[].seeds: list
    files.*.*[].seeds[]: text
    files.*.*[].via: list
    files.*.*[].via[]: list
    files.*.*[].via[][]: text
    format: number
    spec: text
    subject: text
    values: object
    values.*: object
    values.*.implies: list
    values.*.implies[]: text
    values.*.share: number
  select --json:
    base: text
    format: number
    head: text
    notes: list
    subjects: list
    subjects[]: object
    subjects[].name: text
    subjects[].notes: list
    subjects[].plan: object
    subjects[].plan.also: list
    subjects[].plan.features: list
    subjects[].plan.features[]: text
    subjects[].plan.fit: number
    subjects[].plan.mode: text
    subjects[].plan.reasons: list
    subjects[].plan.reasons[]: object
    subjects[].plan.reasons[].file: text
    subjects[].plan.reasons[].lines: list
    subjects[].plan.reasons[].lines[]: number
    subjects[].plan.reasons[].mode: text
    subjects[].plan.reasons[].slices: list
    subjects[].plan.reasons[].slices[]: list
    subjects[].plan.reasons[].slices[][]: text
    subjects[].plan.reasons[].text: text
    subjects[].plan.slices: list
    subjects[].plan.slices[]: list
    subjects[].plan.slices[][]: text
  features --json:
    features: list
    features[]: object
    features[].name: text
    features[].values: list
    features[].values[]: text
    format: number
  matrix:
    format: number
    shards: list
    shards[]: text
  compare --json:
    disagreements: list
    disagreements[]: object
    disagreements[].answers: list
    disagreements[].answers[]: object
    disagreements[].answers[].implementation: text
    disagreements[].answers[].outcome: text
    disagreements[].answers[].text: text
    disagreements[].count: number
    disagreements[].difference: text
    disagreements[].features: list
    disagreements[].features[]: text
    disagreements[].id: text
    disagreements[].input: text
    disagreements[].options: object
    disagreements[].preview: text
    disagreements[].size: number
    equal: number
    features: list
    features[]: object
    features[].name: text
    features[].values: list
    features[].values[]: object
    features[].values[].equal: number
    features[].values[].inputs: number
    features[].values[].name: text
    features[].values[].refused: number
    features[].values[].verdict: text
    format: number
    implementations: list
    implementations[]: text
    inputs: number
    notes: list
    refused: number
    seed: number
    spec: text
  labels.jsonl:
    file: text
    labels: list
    labels[]: text
