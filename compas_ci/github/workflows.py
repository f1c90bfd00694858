"""The workflows that `compas init` writes, each with the least permissions that its job needs."""

import re
import textwrap
from pathlib import Path

from compas_ci.errors import CompasError

_TEMPLATES = Path(__file__).with_name("templates")
_INSTALL_STEP = "      - name: Install the project's dependencies\n        run: INSTALL\n"


def workflow_files(install: str) -> dict[str, str]:
    """Each file's text, by its path from the repository's top. `install` is a shell command, or empty."""
    if "${{" in install or re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]", install):
        raise CompasError("The install command cannot hold `${{` or a control character: a workflow would change it.")
    step = ""
    if script := install.strip():
        step = _INSTALL_STEP.replace("INSTALL", "|\n" + textwrap.indent(script, " " * 10))
    return {
        f".github/workflows/{path.name}": path.read_text("utf-8").replace(_INSTALL_STEP, step)
        for path in sorted(_TEMPLATES.glob("*.yml"))
    }
