# Fuzzes the features that a pull request touches, on its base and its head.
name: Compas

on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: compas-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compas:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write # For the comment.
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11" # The maps of tomllib, zipfile and html are of this version.
      - name: Install the project's dependencies
        run: |
          pip install ".[subjects]"
      - uses: ./ # zizmor: ignore[self-repository] The checkout of this commit is the action.
