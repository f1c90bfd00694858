"""`compas map check`: how well a map still fits the code."""

from compas_ci.config import Config, Subject
from compas_ci.execution.layout import locate_head
from compas_ci.mapping.fit import Fit, fit_of
from compas_ci.mapping.stored import require_map


def check_map(config: Config, subject: Subject) -> Fit:
    return fit_of(require_map(config, subject), locate_head(config, subject))
