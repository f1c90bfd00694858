name: Compás CI
description: Fuzzes the features that a pull request touches, on its base and its head.
branding:
  icon: compass
  color: orange

inputs:
  config:
    description: The config file, from the workspace.
    default: compas.yml
  mode:
    description: >-
      `test` a change, `refresh` the maps, or post the `comment` of another run. By default `refresh` on
      schedule and workflow_dispatch, `comment` on workflow_run, and otherwise `test`.
    default: ""
  budget:
    description: Seconds that the inputs may run for, in place of the config's `budget` and `inputs`.
    default: ""
  refresh-by:
    description: How new maps get to their branch, by `pull-request` or by `commit`.
    default: pull-request
  shard:
    description: To spread the job over machines, `plan`, then each shard `I/N` of the plan, then `merge`.
    default: ""
  shards:
    description: "With `shard: plan`, how many shards. By default the maps' measured cost decides."
    default: ""
  name:
    description: Names the comment, the artifact and the refresh branch. Each use in a repository's run needs its own.
    default: compas
  token:
    description: For fetching the base, commenting and pushing maps. The step that runs tested code does not get it.
    default: ${{ github.token }}

outputs:
  verdict:
    description: "`pass`, `fail`, `skip` if nothing is affected, or `error`."
    value: ${{ steps.publish.outputs.verdict || steps.prepare.outputs.verdict }}
  features:
    description: A JSON list of the feature values that the changed lines belong to.
    value: ${{ steps.publish.outputs.features }}
  result:
    description: The folder with result.json, result.sarif, junit.xml, comment.md and the findings.
    value: ${{ steps.publish.outputs.result }}
  shards:
    description: "With `shard: plan`, a JSON list of shards for a job matrix."
    value: ${{ steps.publish.outputs.shards }}

# Python always starts with -I, so that no file of the checkout can stand in for one of our modules.
runs:
  using: composite
  steps:
    - name: Find Python
      id: found
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/find-python.sh"

    - name: Get Python
      id: spare
      if: steps.found.outputs.python == ''
      uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
      with:
        python-version: "3.12"
        update-environment: false

    - name: Start Python
      id: start
      shell: bash
      env:
        CHOSEN_PYTHON: ${{ steps.found.outputs.python || steps.spare.outputs.python-path }}
      run: bash "$GITHUB_ACTION_PATH/action/start-python.sh"

    - name: Name the installation
      id: home
      shell: bash
      env:
        CHOSEN_PYTHON: ${{ steps.found.outputs.python || steps.spare.outputs.python-path }}
        LD_LIBRARY_PATH: ${{ steps.start.outputs.libraries }}
      run: exec "$CHOSEN_PYTHON" -I "$GITHUB_ACTION_PATH/action/install.py" name

    - name: Restore the installation
      if: steps.home.outputs.present != 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.home.outputs.folder }}
        key: ${{ steps.home.outputs.key }}

    - name: Install Compás CI
      id: install
      shell: bash
      env:
        CHOSEN_PYTHON: ${{ steps.found.outputs.python || steps.spare.outputs.python-path }}
        LD_LIBRARY_PATH: ${{ steps.start.outputs.libraries }}
      run: exec "$CHOSEN_PYTHON" -I "$GITHUB_ACTION_PATH/action/install.py" install

    # Now, and not at the job's end: by then tested code could have changed it.
    - name: Save the installation
      if: steps.install.outputs.fresh == 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.home.outputs.folder }}
        key: ${{ steps.home.outputs.key }}

    - name: Prepare
      id: prepare
      shell: bash
      env:
        OUR_PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.start.outputs.libraries }}
        COMPAS_TOKEN: ${{ inputs.token }}
        COMPAS_OWN_TOKEN: ${{ inputs.token != github.token }}
        COMPAS_INPUT_CONFIG: ${{ inputs.config }}
        COMPAS_INPUT_MODE: ${{ inputs.mode }}
        COMPAS_INPUT_BUDGET: ${{ inputs.budget }}
        COMPAS_INPUT_REFRESH_BY: ${{ inputs.refresh-by }}
        COMPAS_INPUT_SHARD: ${{ inputs.shard }}
        COMPAS_INPUT_SHARDS: ${{ inputs.shards }}
        COMPAS_INPUT_NAME: ${{ inputs.name }}
      run: exec "$OUR_PYTHON" -I -m compas_ci github prepare

    - name: Download the shards
      if: steps.prepare.outputs.parts != ''
      uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
      with:
        pattern: ${{ steps.prepare.outputs.parts }}
        path: ${{ steps.prepare.outputs.folder }}/parts

    - name: Restore the builds
      id: builds
      if: steps.prepare.outputs.builds != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.prepare.outputs.builds }}
        key: ${{ steps.prepare.outputs.key }}
        restore-keys: ${{ steps.prepare.outputs.family }}

    # `exec` leaves no shell behind whose environment tested code could read.
    - name: Run
      if: steps.prepare.outputs.mode != 'comment'
      shell: bash
      env:
        OUR_PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.start.outputs.libraries }}
        JOB_FOLDER: ${{ steps.prepare.outputs.folder }}
      run: exec "$OUR_PYTHON" -I -m compas_ci github work "$JOB_FOLDER"

    - name: Publish
      id: publish
      if: ${{ !cancelled() && steps.prepare.outputs.folder != '' }}
      shell: bash
      env:
        OUR_PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.start.outputs.libraries }}
        JOB_FOLDER: ${{ steps.prepare.outputs.folder }}
        COMPAS_TOKEN: ${{ inputs.token }}
        COMPAS_OWN_TOKEN: ${{ inputs.token != github.token }}
      run: exec "$OUR_PYTHON" -I -m compas_ci github publish "$JOB_FOLDER"

    # GitHub gives a pull request's cache to that pull request alone, and the default branch's to all.
    - name: Save the builds
      if: ${{ !cancelled() && steps.prepare.outputs.builds != '' && steps.builds.outputs.cache-hit != 'true' }}
      continue-on-error: true
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.prepare.outputs.builds }}
        key: ${{ steps.prepare.outputs.key }}

    # A failed upload does not change this job's verdict. If it was a shard's, the merge fails.
    - name: Upload the result
      if: ${{ !cancelled() && steps.prepare.outputs.artifact != '' }}
      continue-on-error: true
      uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.prepare.outputs.folder }}/out
        overwrite: true
