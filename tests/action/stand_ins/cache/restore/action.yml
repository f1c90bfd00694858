name: cache/restore stand-in
description: Links a saved folder into place.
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
        if [[ -d $STAND_IN_CACHE/$KEY ]]; then cp -al "$STAND_IN_CACHE/$KEY" "$FOLDER"; fi
