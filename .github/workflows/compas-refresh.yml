# Rebuilds the maps, runs every slice, and keeps one pull request with the new maps up to date.
# That needs Settings > Actions > General > "Allow GitHub Actions to create and approve pull requests".
name: Compas refresh

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: compas-refresh

jobs:
  refresh:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write # For the branch with the new maps.
      pull-requests: write # For its pull request.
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
        with:
          budget: 600
