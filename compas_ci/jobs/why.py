"""`compas why`: the values that lead to a line. It loads no spec, and so stays quick."""

from compas_ci.config import Config
from compas_ci.errors import CompasError
from compas_ci.execution.layout import locate_head
from compas_ci.mapping.stored import require_map
from compas_ci.mapping.why import Why, explain
from compas_ci.planning.places import parse_place, source_key


def why(config: Config, place: str) -> list[Why]:
    """One answer for each subject that has the file."""
    file, line = parse_place(place)
    answers = []
    problem = f"{file} is not among the Python `sources` of any subject in {config.path.name}."
    for subject in config.subjects.values():
        layout = locate_head(config, subject)
        key = source_key(layout, file)
        if key and subject.has_map:
            answers.append(explain(require_map(config, subject), layout, key, line))
        elif key:
            problem = subject.why_no_map
    if not answers:
        raise CompasError(problem)
    return answers
