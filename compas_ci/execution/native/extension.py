"""A Python worker whose subject has instrumented extension modules: one trace and one stack over both languages."""

import os
from array import array
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from compas_ci.errors import CompasError
from compas_ci.execution.client import Case, How, Launch, Worker
from compas_ci.execution.native import sanitizers
from compas_ci.execution.native.lines import Arcs, code_of
from compas_ci.execution.native.operands import Comparisons
from compas_ci.execution.outcome import CRASH, Outcome
from compas_ci.execution.worker.hooks import BLOCKS, COMPARISONS, COMPLAINT, FRAMES
from compas_ci.execution.worker.instruments import Watched
from compas_ci.execution.worker.variants import Site
from compas_ci.languages.lookup import is_compiled


class ExtensionWorker(Worker):
    def _launch(self, traced: Mapping[str, int], requests: int, replies: int) -> Launch:
        layout = self.layout
        assert layout.products
        self._folder = layout.products.folder
        self._code = code_of(layout)
        self._traced_arcs = self._arcs = Arcs(self._code, self._real_paths(traced))
        self._arcs_everywhere = Arcs(self._code, dict.fromkeys(layout.keys, 0))
        self._comparisons = Comparisons(self._code, layout, {})
        toolchain = layout.products.toolchain
        launch = super()._launch(traced, requests, replies)
        preloads = " ".join([*toolchain.preloads, launch.environment.get("LD_PRELOAD", "")])
        environment = {**launch.environment, **sanitizers.run_options(layout.subject.memory), "LD_PRELOAD": preloads}
        return launch._replace(environment=environment, setup={**(launch.setup or {}), "hooks": str(toolchain.hooks)})

    def _translated(self, arcs: Mapping[int, bytes]) -> dict[int, bytes]:
        python = {number: packed for number, packed in arcs.items() if number >= 0}
        return python | self._arcs.of(arcs.get(BLOCKS, b""))

    def _note(self, reply: Mapping[str, Any]) -> None:
        """Also checks that no installed copy stands in for a module that the build has made."""
        super()._note({**reply, "arcs": self._translated(reply["arcs"])})
        built = {binary.path.name for binary in self._code.binaries.values()}
        for name, file in self.modules.items():
            is_foreign = not Path(os.path.realpath(file)).is_relative_to(self._folder)
            if "." not in name and os.path.basename(file) in built and is_foreign:
                raise CompasError(
                    f"{self.layout.subject.name}: `{name}` came from {file}, and not from `build`."
                    " Have `build` leave it in the repository, and set `pythonpath` to its folder."
                )

    def watch(self, watched: Watched) -> list[Site]:
        compiled = {path: functions for path, functions in watched.items() if is_compiled(path)}
        self._comparisons = Comparisons(self._code, self.layout, compiled)
        return super().watch({path: functions for path, functions in watched.items() if path not in compiled})

    def submit(self, cases: Sequence[Case], **how: Unpack[How]) -> None:
        super().submit(cases, **how)
        self._arcs = self._arcs_everywhere if how.get("everywhere") else self._traced_arcs

    def _completed(self, outcome: Outcome) -> Outcome:
        arcs = outcome.arcs
        if not arcs:
            return outcome
        if COMPARISONS in arcs:
            outcome = self._comparisons.added(outcome, arcs[COMPARISONS])
        if COMPLAINT not in arcs or not outcome.error:
            return outcome._replace(arcs=self._translated(arcs))
        kind, message, frames = outcome.error[:3]
        if outcome.status == CRASH:
            kind, message = sanitizers.reported(arcs[COMPLAINT].decode("utf-8", "replace")) or (kind, message)
        frames = [*frames, *self._code.stack(array("Q", arcs.get(FRAMES, b"")))]
        return outcome._replace(error=(kind, message, frames), arcs=self._translated(arcs) or None)

    def collect(self) -> list[Outcome]:
        return list(map(self._completed, super().collect()))
