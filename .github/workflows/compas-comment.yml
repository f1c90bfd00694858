# Runs for forks cannot comment, nor can Dependabot's if its token is read-only, so this posts their
# result. It only reads that result as data: do not add a checkout of the pull request here.
name: Compas comment

on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows: [Compas]
    types: [completed]

permissions: {}

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      startsWith(github.event.workflow_run.head_branch, 'dependabot/'))
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: read
      actions: read # For the result.
      pull-requests: write # For the comment.
    steps:
      # The default branch, for the action itself.
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: ./ # zizmor: ignore[self-repository] The checkout of this commit is the action.
