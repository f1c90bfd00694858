"""`compas why`: the values that lead to a line. It loads no spec, and so stays quick."""

from typing import NoReturn

from compas_ci.config import Config, Subject
from compas_ci.errors import CompasError
from compas_ci.execution.layout import interpreter, locate, locate_head
from compas_ci.featuremap.store import read_map
from compas_ci.mapping.stored import require_map
from compas_ci.mapping.why import Why, explain
from compas_ci.planning.places import parse_place, source_key


def why(config: Config, place: str) -> list[Why]:
    """One answer for each subject that has the file and a map."""
    file, line = parse_place(place)
    answers = []
    unmapped = []
    for subject in config.subjects.values():
        # Another subject's library need not be installed, nor its sources built.
        layout = locate(subject, interpreter(config), config.root)
        key = source_key(layout, file)
        found = read_map(config.map_path(subject)) if key and subject.has_map else None
        if key and found:
            answers.append(explain(found, layout, key, line))
        elif key:
            unmapped.append(subject)
    if not answers:
        _refuse(config, file, unmapped)
    return answers


def _refuse(config: Config, file: str, unmapped: list[Subject]) -> NoReturn:
    """`unmapped` are the subjects that have the file."""
    for subject in unmapped:
        if subject.has_map:
            require_map(config, subject)
    if unmapped:
        raise CompasError(unmapped[0].why_no_map)
    for subject in config.subjects.values():
        locate_head(config, subject)  # The file may be among sources that are missing.
    raise CompasError(f"{file} is not among the `sources` of any subject in {config.path.name}.")
