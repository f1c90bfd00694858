# A refresh over several machines, committed straight to the branch. Only the last job may write.
name: Compas refresh

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: compas-refresh

jobs:
  shard:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      matrix:
        shard: [1/2, 2/2]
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
    runs-on: ubuntu-latest
    permissions:
      contents: write # For the commit.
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
          shard: merge
          refresh-by: commit
