"""`compas report`: one HTML page for maps, or for a run's result."""

from pathlib import Path

from compas_ci.config import FILE_NAME, Config, load_config, nearest_config
from compas_ci.errors import CompasError, did_you_mean
from compas_ci.files import write_atomically
from compas_ci.model.result import read_result
from compas_ci.report.evidence import wholes
from compas_ci.report.folder import as_typed
from compas_ci.report.html import page
from compas_ci.report.page_model import Page, map_view


def _of_result(path: Path, config: Config | None) -> Page:
    """A result stands by itself; the maps and sources of its subjects are added where they are at hand."""
    result = read_result(path)
    maps = {}
    notes: list[str] = []
    for subject in sorted(result.subjects, key=lambda subject: not subject.is_affected):
        try:
            if not config:
                raise CompasError(f"There is no {FILE_NAME} here or above.")
            maps[subject.name] = map_view(config, config.only([subject.name]), notes, subject)
        except CompasError as error:
            notes.append(f"The page has no source for {subject.name}. {error}")
    folder = path if path.is_dir() else path.parent
    return Page(maps, result, tuple(notes), wholes(result, folder), as_typed(folder))


def _of_maps(config: Config, name: str | None) -> Page:
    subjects = config.mapped([name] if name else [])
    if not subjects:
        raise CompasError("Every subject is a command, so there is no map. Name a run's result instead.")
    built = [subject for subject in subjects if config.map_path(subject).exists()]
    notes = [f"{subject.name} has no map, and is left out." for subject in subjects if built and subject not in built]
    maps = {subject.name: map_view(config, subject, notes) for subject in built or subjects}
    return Page(maps, None, tuple(notes))


def page_model(target: str | None = None, config_path: Path | None = None) -> Page:
    """`target` is a subject, or a result's file or folder. Without one, it is every subject with a map."""
    config = load_config(config_path) if config_path else nearest_config(Path.cwd())
    names = config.subjects if config else {}
    if target is None or target in names:
        return _of_maps(config or load_config(), target)
    if not Path(target).exists():
        raise CompasError(f"`{target}` is neither a subject nor a result.{did_you_mean(target, names)}")
    return _of_result(Path(target), config)


def write_page(target: str | None, config_path: Path | None, file: Path) -> tuple[str, ...]:
    """Returns the page's notes."""
    model = page_model(target, config_path)
    write_atomically(file, page(model))
    return model.notes
