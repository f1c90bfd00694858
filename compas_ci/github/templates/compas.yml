# Fuzzes the features that a pull request touches, on its base and its head.
name: << title >>

on:
  pull_request:
  merge_group:

permissions: {}

concurrency:
  group: << name >>-${{ github.ref }}
  cancel-in-progress: true

jobs:
  compas:
% if label
    name: << name >> # Required checks go by this name.
% endif
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write # For the comment.
    steps:
% include "set-up.yml"
      - uses: compas/action@v1
% if label
        with:
          config: << config | quoted >>
          name: << name >>
% endif
