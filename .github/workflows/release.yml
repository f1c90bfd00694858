# Users name the action by its major version. Publishing the release v1.2.3 moves the tag v1 to it.
name: Move the major tag

on:
  release:
    types: [released]

permissions: {}

concurrency:
  group: major-tag

jobs:
  move:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write # For the tag.
    steps:
      - uses: actions/checkout@v6 # zizmor: ignore[artipacked] The push needs the token, and nothing is uploaded.
        with:
          fetch-depth: 0
      - run: bash .github/move-major-tag.sh "$RELEASE"
        env:
          RELEASE: ${{ github.event.release.tag_name }}
