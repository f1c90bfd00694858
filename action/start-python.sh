#!/usr/bin/env bash
# Sets the output `libraries` to the LD_LIBRARY_PATH with which CHOSEN_PYTHON starts: mostly the job's own.
# A job container mounts the tool cache elsewhere than the spare Python was built for, so it misses its libpython.
set -euo pipefail

starts() {
  LD_LIBRARY_PATH=$libraries "$CHOSEN_PYTHON" -I -c ''
}

libraries=${LD_LIBRARY_PATH:-}
if ! starts 2>/dev/null; then
  libraries=${libraries:+$libraries:}${CHOSEN_PYTHON%/bin/*}/lib
  if ! starts; then
    echo "::error title=Compás CI::The Python that the action got for itself does not start here." \
      "Put CPython 3.11 or newer, with its venv module, on the job's PATH."
    exit 2
  fi
fi
echo "libraries=$libraries" >>"$GITHUB_OUTPUT"
