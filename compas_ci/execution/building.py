"""The head of a change, built."""

from compas_ci.config import Config, Subject
from compas_ci.execution.layout import Layout, check_found, interpreter, locate_head, locate_unbuilt
from compas_ci.execution.native.building import native_head, toolchain_of
from compas_ci.execution.shell import build


def built_head(config: Config, subject: Subject) -> Layout:
    """The subject in the user's checkout, or in a copy of it if it has native code.

    Its sources are looked for after `build`, which may make them.
    """
    unbuilt = locate_unbuilt(config, subject)
    if not subject.build:
        return unbuilt
    if toolchain := toolchain_of(unbuilt):
        return check_found(native_head(config, unbuilt, toolchain))
    build(subject, config.root, interpreter(config))
    return locate_head(config, subject)
