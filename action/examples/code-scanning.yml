# Tests each push to main, and sends its findings to code scanning. A private repository needs
# GitHub Code Security for that, or the upload is refused.
name: Compas code scanning

on:
  push:
    branches: [main]

permissions: {}

jobs:
  compas:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # The upload needs it in a private repository.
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
