      - uses: actions/checkout@v6
        with:
          persist-credentials: false
% if submodules
          submodules: recursive
% endif
      - uses: actions/setup-python@v6
        with:
          python-version: << python | quoted >>
% if install
      - name: Install the project's dependencies
% if label
        working-directory: << folder | quoted >>
% endif
        run: |
          << install | indent(10) >>
% endif
