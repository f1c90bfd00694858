name: cache/save stand-in
description: Keeps a folder under its key, unless that is taken.
inputs:
  path: { description: The folder., required: true }
  key: { description: Its key., required: true }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
      run: |
        cp -al "$FOLDER" "$STAND_IN_CACHE/$$" && { mv -T "$STAND_IN_CACHE/$$" "$STAND_IN_CACHE/$KEY" || true; }
