"""The workflows that `compas init` writes, each with the least permissions that its job needs."""

import hashlib
import json
import os
import re
from pathlib import Path

import jinja2

from compas_ci.config import FILE_NAME
from compas_ci.errors import CompasError

_TEMPLATES = Path(__file__).with_name("templates")
_WORKFLOWS = ".github/workflows"
_LONGEST_LABEL = 48
"""With a prefix and a digest, it fits the action's input `name`."""


def _label(folder: str) -> str:
    """Tells the projects of one repository apart, in names of files, workflows, comments and branches."""
    if folder == ".":
        return ""
    if len(folder) <= _LONGEST_LABEL and re.fullmatch(r"[A-Za-z0-9]+([/_-][A-Za-z0-9]+)*", folder):
        return folder.replace("/", ".")
    words = re.findall("[A-Za-z0-9]+", folder[-_LONGEST_LABEL:])
    return "-".join([*words, hashlib.sha256(os.fsencode(folder)).hexdigest()[:6]])


def workflow_files(install: str, python: str = "3.12", folder: str = ".", submodules: bool = False) -> dict[str, str]:
    """Each file's text, by its path from the repository's top.

    `install` is a shell command, or empty. `folder` is the project's, from the top.
    """
    for what, text in (("install command", install), ("project's path", folder)):
        if "${{" in text or not text.replace("\n", "").replace("\t", "").isprintable():
            raise CompasError(f"The {what} cannot hold `${{{{` or a control character: a workflow would change it.")
    # Workflows have braces of their own.
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        variable_start_string="<<",
        variable_end_string=">>",
        line_statement_prefix="%",
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    label = _label(folder)
    values = {
        "install": install.strip(),
        "python": python,
        "folder": folder,
        "submodules": submodules,
        "config": f"{folder}/{FILE_NAME}",
        "label": label,
        "title": f"Compas for {label}" if label else "Compas",
        "name": f"compas-{label}" if label else "compas",
    }
    ending = f".{label}.yml" if label else ".yml"
    return {
        f"{_WORKFLOWS}/{path.stem}{ending}": templates.get_template(path.name).render(values)
        for path in sorted(_TEMPLATES.glob("compas*.yml"))
    }


def workflow_using(top: Path, folder: str) -> Path | None:
    """A workflow of another name than ours that runs the config of a project in a subfolder."""
    if folder == ".":
        return None
    given = re.compile(
        rb"""(?m)^\s*config: *["']?(\./)?%b["']?\s*$""" % re.escape(os.fsencode(f"{folder}/{FILE_NAME}"))
    )
    files = (path for path in sorted((top / _WORKFLOWS).glob("*.y*ml")) if path.is_file())
    others = (path for path in files if not path.name.endswith(f".{_label(folder)}.yml"))
    return next((path for path in others if given.search(path.read_bytes())), None)
