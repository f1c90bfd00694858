# Rebuilds the maps, runs every slice, and keeps one pull request with the new maps up to date.
# That needs Settings > Actions > General > "Allow GitHub Actions to create and approve pull requests".
name: << title >> refresh

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: << name >>-refresh

jobs:
  refresh:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write # For the branch with the new maps.
      pull-requests: write # For its pull request.
    steps:
% include "set-up.yml"
      - uses: compas/action@v1
        with:
          budget: 600
% if label
          config: << config | quoted >>
          name: << name >>
% endif
