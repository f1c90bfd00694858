"""`compas features`: the choices of a spec."""

from pathlib import Path

from compas_ci.features.examples import shortest_examples
from compas_ci.features.logic import Logic
from compas_ci.features.model import FeatureModel, Values
from compas_ci.features.tree import feature_tree
from compas_ci.inputs.specs import resolve, write_beside
from compas_ci.report.features import label_lines, tree_lines, uvl
from compas_ci.report.terminal import Line


def features(spec: str, uvl_file: Path | None = None) -> Values:
    """For a subject without a spec, the labels of its samples."""
    resolved = resolve(spec)
    if not resolved.subject.spec and not uvl_file:
        return resolved.supply().model
    model = resolved.model()
    if uvl_file:
        write_beside(model, uvl_file, uvl(feature_tree(Logic(model))))
    return model


def examples(model: Values) -> dict[str, str]:
    return shortest_examples(model) if isinstance(model, FeatureModel) else {}


def feature_lines(model: Values) -> list[Line]:
    return list(tree_lines(feature_tree(Logic(model))) if isinstance(model, FeatureModel) else label_lines(model))
