name: cache/restore stand-in
description: Links a saved folder into place.
inputs:
  path: { description: The folder., required: true }
  key: { description: Its key., required: true }
  restore-keys: { description: Not used. }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        FOLDER: ${{ inputs.path }}
        KEY: ${{ inputs.key }}
      run: |
        if [[ -d $STAND_IN_CACHE/$KEY ]]; then mkdir -p "${FOLDER%/*}" && cp -alfT "$STAND_IN_CACHE/$KEY" "$FOLDER"; fi
