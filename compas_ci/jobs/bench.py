"""What every job that runs a subject starts with: inputs as cases, and a checked, warm worker."""

import math
import time
from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from compas_ci.config import Scalar, Subject
from compas_ci.errors import CompasError, EmptySlice
from compas_ci.execution.client import Case, Worker
from compas_ci.execution.outcome import HANG, OK, Outcome, failure_of
from compas_ci.generation.generator import Generator, Input
from compas_ci.model.slices import Recipe, Slice

PROBES = 16


class Supply:
    """Makes inputs, and remembers which slices turned out to have none."""

    def __init__(self, subject: Subject, generator: Generator) -> None:
        self.subject, self.generator = subject, generator
        self.empty: dict[Slice, str] = {}
        bit = generator.model.bit
        self._settings = {
            name: [(bit[f"{name}={label}"], setting) for label, setting in settings.items()]
            for name, settings in subject.options.items()
        }
        self._made: set[Slice] = set()
        self._probes: list[Case] | None = None

    def make(self, recipes: Iterable[Recipe], deadline: float = math.inf) -> list[Input]:
        made = []
        with self.generator.batch():
            for recipe in recipes:
                if time.monotonic() > deadline:
                    break
                if recipe.slice not in self.empty:
                    try:
                        made.append(self.generator.make(recipe))
                        self._made.add(recipe.slice)
                    except EmptySlice as error:
                        if recipe.slice not in self._made:
                            self.empty[recipe.slice] = str(error)
        return made

    def options(self, mask: int) -> dict[str, Scalar]:
        """The harness's keyword arguments. A user's own file gets each option's first setting."""
        return {
            name: next((setting for bit, setting in settings if bit & mask), settings[0][1])
            for name, settings in self._settings.items()
        }

    def option_mask(self, options: Mapping[str, Scalar]) -> int:
        pairs = ((name, *pair) for name, settings in self._settings.items() for pair in settings)
        return sum(bit for name, bit, setting in pairs if name in options and repr(options[name]) == repr(setting))

    def case(self, made: Input, traced: bool = False) -> Case:
        return made.data, self.options(made.mask) if self._settings else {}, traced

    def probes(self, count: int = PROBES) -> list[Case]:
        """The first inputs of every worker. They are always the same, and so is its state after them."""
        if self._probes is None:
            self._probes = [self.case(self.generator.make(Recipe(0, Slice(), index))) for index in range(PROBES)]
        return self._probes if count == PROBES else self._probes[:count]

    def each_value(self) -> list[Case]:
        """More probes, for a subject that only a few inputs suit."""
        recipes = (Recipe(0, Slice((value,)), 0) for value in self.generator.model.values)
        return [self.case(made) for made in self.make(recipes)]

    def possible(self, chosen: Slice) -> bool:
        model = self.generator.model
        if any(value not in model.bit for value in (*chosen.required, *chosen.forbidden)):
            return False
        try:
            self.generator.tools(chosen)
        except EmptySlice:
            return False
        return True


def warm(workers: Sequence[Worker], probes: list[Case]) -> tuple[list[list[Outcome]], float]:
    """Returns each worker's outcomes, and a generous time for one input.

    A probe that hangs is taken out of the list, with those after it, so that no later worker waits for it.
    """
    for worker in workers:
        worker.ready()
    began = time.monotonic()
    for worker in workers:
        worker.submit(probes, warm=True, hangs=1, timeout=2 * worker.layout.subject.timeout)
    outcomes = [worker.collect() for worker in workers]
    if hung := [len(side) - 1 for side in outcomes if side and side[-1].status == HANG]:
        del probes[min(hung) :]
        return outcomes, 0
    return outcomes, min(time.monotonic() - began, 0.5)


def refuses_everything(worker: Worker, outcomes: Sequence[Outcome]) -> CompasError | None:
    """The error to stop with, if the harness accepted none of these valid inputs."""
    if not outcomes or any(outcome.status == OK for outcome in outcomes):
        return None
    subject, failure = worker.layout.subject, failure_of(outcomes[0], worker.layout)
    example = f"{failure.exception}: {failure.message:.200}" if failure.exception else "it did not return"
    return CompasError(
        f"{subject.name}: the harness accepted none of {len(outcomes)} valid inputs of {subject.spec} ({example})."
        " It must take bytes" + (" and the options as keywords" if subject.options else "") + ", and fit the spec."
    )


def check_code_runs(worker: Worker, supply: Supply, timeout: float | None = None) -> None:
    """Stops a job whose inputs run none of the subject's own code."""
    layout = worker.layout
    for cases in (partial(supply.probes, 2), supply.each_value):
        outcomes = worker.run([(*case[:2], True) for case in cases()], everywhere=True, hangs=1, timeout=timeout)
        # A crash that takes the process leaves no trace, but is no sign of the wrong code either.
        if any(outcome.arcs or outcome.arcs is None for outcome in outcomes):
            return
    names = {file.stem if file.stem != "__init__" else file.parent.name for file in layout.files.values()}
    names |= {name.partition(".")[0] for name in layout.modules}
    others = [f" `{name}` came from {file}." for name, file in worker.modules.items() if name in names]
    raise CompasError(
        f"{layout.subject.name}: the harness ran no Python code in `sources` ({', '.join(layout.subject.sources)})."
        f"{others[0] if others else ''} Check `sources` and `pythonpath`."
    )
