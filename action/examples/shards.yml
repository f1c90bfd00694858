# One pull request over several machines. Make `merge` the required check: it fails if a shard is missing.
name: Compas

on:
  pull_request:

permissions: {}

concurrency:
  group: compas-${{ github.ref }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      shards: ${{ steps.plan.outputs.shards }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      - id: plan
        uses: compas/action@v1
        with:
          shard: plan
          shards: 3 # Without this, the maps' measured cost decides.

  shard:
    needs: plan
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      fail-fast: false # A shard with a finding fails, and the others must still finish.
      matrix:
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      - uses: compas/action@v1
        with:
          shard: ${{ matrix.shard }}

  merge:
    needs: shard
    if: ${{ !cancelled() }} # A skipped job would count as a passed check.
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write # For the comment.
    steps:
      - uses: compas/action@v1
        with:
          shard: merge
