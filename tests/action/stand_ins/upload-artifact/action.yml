name: upload-artifact stand-in
description: Copies a folder. A name that is taken is an error, so that the tests see clashes.
inputs:
  name: { description: The artifact., required: true }
  path: { description: The folder., required: true }
  overwrite: { description: Ignored., default: "false" }
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
      run: mkdir "$STAND_IN_ARTIFACTS/$NAME" && cp -rT "$FOLDER" "$STAND_IN_ARTIFACTS/$NAME"
