"""What the command line calls an implementation: a subject, a harness or a command."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from compas_ci.config import FILE_NAME, Config, Subject
from compas_ci.errors import CompasError, did_you_mean
from compas_ci.execution.building import built_head
from compas_ci.execution.layout import Layout, interpreter, locate
from compas_ci.spec.load import load
from compas_ci.spec.parties import USUAL_PARTY, senders


def _home(target: str) -> tuple[str, ...]:
    """A harness file's own folder comes first for imports, as a script's does; for a package, the one above."""
    folders = Path(target).absolute().parents if target.endswith(".py") else ()
    return next(((str(folder),) for folder in folders if not (folder / "__init__.py").is_file()), ())


def _party(spec: Subject) -> str:
    """A protocol spec that is named without a subject has the usual one."""
    return USUAL_PARTY if not spec.name and senders(load(spec.spec)) else spec.party


def implementation(config: Config, text: str, spec: Subject) -> Layout:
    """`text` is a subject, a command with `{file}`, or a harness, for which any exception is a refusal."""
    if text in config.subjects:
        return built_head(config, config.subjects[text])
    bare = Subject(text, spec.spec, place="the command line")
    if "{file}" in text:
        try:
            subject = replace(bare, command=tuple(shlex.split(text)), options=spec.options)
        except ValueError as error:
            raise CompasError(f"The command `{text}` cannot be split into arguments: {error}.") from None
    elif re.fullmatch(r".+:[\w.]+", text):
        home = _home(text.rpartition(":")[0])
        subject = replace(bare, harness=text, rejects=("Exception",), pythonpath=home, party=_party(spec))
    else:
        raise CompasError(
            f"`{text}` is not an implementation.{did_you_mean(text, config.subjects)} Give a subject of {FILE_NAME},"
            " a harness as `file.py:function`, or a command with `{file}`, in quotes."
        )
    return locate(subject, interpreter(config), Path.cwd())
