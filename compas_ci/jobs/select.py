"""`compas select`: the plan for a change. It runs nothing and loads only an edited grammar, and so stays quick."""

import sys
from collections.abc import Sequence
from pathlib import Path

from compas_ci.config import Config
from compas_ci.errors import CompasError
from compas_ci.files import MEGABYTE, read_bytes
from compas_ci.planning.planned import Planning
from compas_ci.planning.subjects import patch_change, plan_change


def select_since(config: Config, base: str, subjects: Sequence[str] = ()) -> Planning:
    return plan_change(config, base, subjects)


def select_patch(config: Config, patch: bytes, place: str, subjects: Sequence[str] = ()) -> Planning:
    """`place` names the patch in errors."""
    return plan_change(config, patch_change(config, patch, place), subjects)


def select_patch_file(config: Config, file: str, subjects: Sequence[str] = ()) -> Planning:
    """`-` is standard input."""
    from compas_ci.changes.patch import PATCH_LIMIT_MB

    if file != "-":
        return select_patch(config, read_bytes(Path(file), "diff", PATCH_LIMIT_MB), file, subjects)
    patch = sys.stdin.buffer.read(PATCH_LIMIT_MB * MEGABYTE + 1)
    if len(patch) > PATCH_LIMIT_MB * MEGABYTE:
        raise CompasError(f"The diff on standard input is larger than the limit of {PATCH_LIMIT_MB} MB.")
    return select_patch(config, patch, "standard input", subjects)
