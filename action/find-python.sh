#!/usr/bin/env bash
# Sets the output `python` to the job's own interpreter, if Compás CI can run on it. That one is best:
# it parses all the syntax that the project uses, and the compiled tracer that we install fits it.
set -euo pipefail

if [[ "${RUNNER_OS:-}" == Windows ]]; then
  echo "::error title=Compás CI::Compás CI does not run on Windows. Use runs-on: ubuntu-latest."
  exit 2
fi

probe='
import ensurepip, sys, venv
if sys.implementation.name == "cpython" and sys.version_info >= (3, 11):
    print(sys._base_executable)
'
for name in python python3; do
  if found=$("$name" -I -c "$probe" 2>/dev/null) && [[ -x "$found" ]]; then
    echo "python=$found" >>"$GITHUB_OUTPUT"
    break
  fi
done
