"""What a change tells about the inputs to try: its new tests, its constants, and the base's corpus."""

from compas_ci.config import Config
from compas_ci.execution.checkout import BaseTree
from compas_ci.inputs.nearness import near_constants
from compas_ci.inputs.stocking import Bearings
from compas_ci.planning.planned import Planned
from compas_ci.samples.corpus import Kept, corpus_path, read_corpus


def _corpus(config: Config, planned: Planned, tree: BaseTree) -> list[Kept]:
    """The base's where it has one, or a change could drop the inputs that show its fault."""
    path = corpus_path(config.map_path(planned.layout.subject))
    on_base = tree.root / path.relative_to(config.root) if tree.root else path
    return read_corpus(on_base if on_base.is_file() else path)


def bearings(config: Config, planned: Planned, tree: BaseTree) -> Bearings:
    head = planned.layout
    selection = planned.selection
    files = tree.change.files
    aimed = [(key, statement) for (key, _), statement in selection.changed.items()]
    aimed += [(aim.key, aim.statement) for aim in selection.aims]
    return Bearings(
        before={path: file.old for file in files for path in file.paths},
        near=near_constants(head, aimed, files),
        corpus=_corpus(config, planned, tree) if head.subject.has_samples else (),
        refused=selection.map.refusals if selection.map else {},
        former=selection.former_inputs(),
    )
