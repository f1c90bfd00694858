"""`compas merge`: joining what the shards of a map build, or of a run, wrote."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from compas_ci.config import load_config, nearest_config
from compas_ci.errors import CompasError
from compas_ci.execution.building import built_head
from compas_ci.jobs.map_build import Built, build_map
from compas_ci.mapping.parts import find_parts, join_parts
from compas_ci.model.result import Result
from compas_ci.progress import Progress
from compas_ci.report.folder import clear_reports, write_reports
from compas_ci.search.disclosed import without_disclosed
from compas_ci.search.merging import merge_results


def _finish_maps(
    parts: dict[str, list[Path]], config_path: Path | None, show: Progress, tell: Callable[[Built], None]
) -> None:
    """All parts are checked before any map is built."""
    config = load_config(config_path)
    subjects = config.mapped(list(parts))
    surveys = [join_parts(parts[subject.name], built_head(config, subject)) for subject in subjects]
    for subject, surveyed in zip(subjects, surveys, strict=True):
        tell(build_map(config, subject, surveyed.inputs, show=show, surveyed=surveyed.evidence))


def merge(
    folders: Sequence[Path], out: Path, config_path: Path | None, show: Progress, tell: Callable[[Built], None]
) -> Result | None:
    """`tell` hears of each map. None if the folders hold only parts of maps."""
    parts = find_parts(folders)
    if parts:
        _finish_maps(parts, config_path, show, tell)
    results = [
        path.parent
        for folder in folders
        for path in sorted([*folder.glob("result.json"), *folder.glob("*/result.json")])
    ]
    if parts and not results:
        return None
    is_a_part = out.resolve() in (folder.resolve() for folder in results)
    if not is_a_part:
        clear_reports(out)
    if not results:
        raise CompasError(f"There is no result.json and no part of a map in {', '.join(map(str, folders))}.")
    with without_disclosed(out, discloses=is_a_part) as notes:  # A part's own run has seen to its folder.
        result = merge_results(results, out)
        config = load_config(config_path) if config_path else nearest_config(Path.cwd())
        return write_reports(replace(result, notes=(*result.notes, *notes)), out, config.root if config else None)
