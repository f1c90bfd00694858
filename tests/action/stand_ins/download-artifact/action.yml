name: download-artifact stand-in
description: Copies each matching artifact to a folder of its name.
inputs:
  pattern: { description: The artifacts., required: true }
  path: { description: The folder., required: true }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.pattern }}
        FOLDER: ${{ inputs.path }}
      run: find "$STAND_IN_ARTIFACTS" -mindepth 1 -maxdepth 1 -name "$PATTERN" -exec cp -r {} "$FOLDER" \;
