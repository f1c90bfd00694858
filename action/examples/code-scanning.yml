# Tests each pull request, and sends its findings to code scanning. A private repository needs
# GitHub Code Security for that, or the upload is refused.
#
# Do not run this on `push`. Code scanning closes an alert that the next upload lacks, and a push is
# compared only with the one before it. Each run of a pull request has all that the pull request broke.
name: Compas code scanning

on:
  pull_request:

permissions: {}

jobs:
  compas:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # The upload needs it in a private repository.
      pull-requests: write # For the comment.
      security-events: write # For the upload.
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install .
      - id: compas
        uses: compas/action@v1
      - if: ${{ !cancelled() && steps.compas.outputs.result != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.compas.outputs.result }}/result.sarif
