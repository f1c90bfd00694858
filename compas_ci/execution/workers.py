"""Which kind of worker runs a subject."""

from collections.abc import Mapping

from compas_ci.execution.client import Worker
from compas_ci.execution.layout import Layout
from compas_ci.execution.native.extension import ExtensionWorker
from compas_ci.execution.native.fuzzer import FuzzerWorker


def start_worker(layout: Layout, origin: Layout, traced: Mapping[str, int], trace_imports: bool = False) -> Worker:
    """`origin` is the side whose harness is wanted, and `traced` numbers the keys of the files to trace."""
    kind = FuzzerWorker if layout.subject.fuzzer else ExtensionWorker if layout.products else Worker
    return kind(layout, origin, traced, trace_imports)
