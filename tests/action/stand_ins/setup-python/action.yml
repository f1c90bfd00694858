name: setup-python stand-in
description: Gives the tests' interpreter, or to a workflow the project's environment.
inputs:
  python-version: { description: Ignored., default: "" }
  update-environment: { description: Whether PATH changes., default: "true" }
outputs:
  python-path:
    description: The interpreter.
    value: ${{ steps.python.outputs.path }}
runs:
  using: composite
  steps:
    - id: python
      shell: bash
      env:
        UPDATE: ${{ inputs.update-environment }}
      run: |
        echo "path=$STAND_IN_PYTHON" >>"$GITHUB_OUTPUT"
        if [[ $UPDATE == true ]]; then echo "$STAND_IN_PROJECT/bin" >>"$GITHUB_PATH"; fi
