"""Before any work: does the harness accept valid inputs, and does it run the subject's own code?

Without these checks, a harness that refuses everything or calls an installed copy would pass every change.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

from compas_ci.errors import CompasError
from compas_ci.execution.client import Case, LoadFailure, Worker
from compas_ci.execution.commands import sources_within, spoiled
from compas_ci.execution.outcome import CRASH, HANG, OK, Outcome, failure_of
from compas_ci.execution.runner import Runner
from compas_ci.inputs.supply import Supply

_MOST_HANGS = 2
"""One may be chance. Each further one would cost a whole timeout."""
_FIRST_PROBES = 3
"""Nearly any input enters the sources, so so few are tried, one at a time, before each value is."""


def _accepts(outcomes: Sequence[Outcome]) -> bool:
    return any(outcome.status == OK for outcome in outcomes)


def _refusal(worker: Worker, outcomes: Sequence[Outcome]) -> CompasError:
    subject = worker.layout.subject
    failure = failure_of(outcomes[0], worker.layout)
    example = f"{failure.exception}: {failure.message:.200}".rstrip(": ") if failure.exception else "it did not return"
    takes = "a list of bytes" if subject.party else "bytes"
    takes += " and the options as keywords" if subject.options else ""
    if subject.fuzzer:
        return CompasError(
            f"{subject.name}: the fuzzer `{subject.fuzzer}` accepted none of {len(outcomes)} inputs ({example})."
            " It must return 0 for valid ones."
        )
    if not subject.spec:
        return CompasError(
            f"{subject.name}: the harness accepted none of {len(outcomes)} samples ({example})."
            f" It must take {takes}, and `tests` or `seeds` must hold whole inputs."
        )
    return CompasError(
        f"{subject.name}: the harness accepted none of {len(outcomes)} valid inputs of {subject.spec} ({example})."
        f" It must take {takes}, and fit the spec."
    )


def _writes(outcomes: Sequence[Outcome]) -> bool:
    return any(outcome.written and outcome.written.status == OK for outcome in outcomes)


def check_rewrites(runner: Runner, supply: Supply) -> None:
    """Stops unless some worker's `rewrite` gives, for some valid input, bytes that the harness accepts."""
    if not supply.subject.rewrite or any(map(_writes, runner.probed)):
        return
    columns = runner.ask_all(supply.each_value(), hangs=_MOST_HANGS)
    if any(map(_writes, columns)):
        return
    outcomes = [*runner.probed[0], *columns[0]]
    errors = [one.written.error for one in outcomes if one.written]
    errors += [one.error for one in outcomes if one.status == CRASH]
    if errors and errors[0]:  # Else the harness refuses them all, which is another check's to say.
        raise CompasError(
            f"{supply.subject.name}: `rewrite` wrote none of {len(outcomes)} inputs so that the harness accepts it"
            f" ({errors[0][0]}: {errors[0][1]:.200}). It must take bytes, and return bytes of the same format."
        )


def _feeds(outcomes: Sequence[Outcome]) -> bool:
    return any(outcome.status == OK and outcome.fed and outcome.fed.agreed for outcome in outcomes)


def check_feeds(runner: Runner, supply: Supply) -> None:
    """Stops unless some worker's `feed` gives, for some valid input in pieces, what the harness does."""
    if not supply.subject.feed or any(map(_feeds, runner.probed)):
        return
    columns = runner.ask_all(supply.each_value(), hangs=_MOST_HANGS)
    outcomes = [*runner.probed[0], *columns[0]]
    misfits = [misfit for outcome in outcomes if outcome.fed for misfit in outcome.fed.misfits]
    if misfits and not any(map(_feeds, columns)):
        error = misfits[0].error
        example = f" ({error[0]}: {error[1]:.200})" if error else ""
        raise CompasError(
            f"{supply.subject.name}: `feed` returned what the harness does for none of {len(outcomes)} inputs{example}."
            " It must take a list of bytes, and its result must not depend on where they were cut."
        )


def check_accepts(runner: Runner, supply: Supply, *, one_is_enough: bool = False) -> CompasError | None:
    """Stops unless each worker accepts some valid input.

    If `one_is_enough`, as when a change may have broken the head, the first worker's error is returned instead.
    """
    columns = dict(zip(runner.workers, runner.probed, strict=True))
    first = runner.workers[0]
    if one_is_enough:
        is_slow = columns[first][-1].status == HANG and any(map(_accepts, columns.values()))
        if is_slow or _accepts(columns[first]):
            return None
    idle = [worker for worker, outcomes in columns.items() if not _accepts(outcomes)]
    more = supply.each_value() if idle else []
    for worker in idle:
        columns[worker] = [*columns[worker], *runner.ask_one(worker, more, hangs=_MOST_HANGS)]
    idle = [worker for worker in idle if not _accepts(columns[worker])]
    if one_is_enough and len(idle) < len(columns):
        return _refusal(first, columns[first]) if first in idle else None
    if one_is_enough:
        raise _refusal(first, [outcome for outcomes in columns.values() for outcome in outcomes])
    if idle:
        raise _refusal(idle[0], columns[idle[0]])
    return None


def _tries(runner: Runner, supply: Supply) -> Iterator[Sequence[Case]]:
    yield from ([probe] for probe in runner.probes[:_FIRST_PROBES])
    yield supply.each_value()


def check_code_runs(runner: Runner, supply: Supply, *, briefly: bool = False) -> None:
    """Stops unless the first worker's inputs enter the subject's own code."""
    worker = runner.workers[0]
    layout = worker.layout
    timeout = runner.brief_for(worker) if briefly else None
    for cases in _tries(runner, supply):
        traced = [case._replace(traced=True) for case in cases]
        outcomes = runner.ask_one(worker, traced, everywhere=True, hangs=1, timeout=timeout)
        # A crash that takes the process leaves no trace, but is no sign of the wrong code either.
        if any(outcome.arcs or outcome.arcs is None for outcome in outcomes):
            return
    if layout.subject.fuzzer:
        raise CompasError(
            f"{layout.subject.name}: the fuzzer ran no code in `sources` ({', '.join(layout.subject.sources)})."
            " `build` must compile them where they are, with $CFLAGS, $CXXFLAGS or $RUSTFLAGS, and must not strip."
        )
    names = {file.stem if file.stem != "__init__" else file.parent.name for file in layout.files.values()}
    names |= {name.partition(".")[0] for name in layout.modules}
    origin = next((f" `{name}` came from {file}." for name, file in worker.modules.items() if name in names), "")
    raise CompasError(
        f"{layout.subject.name}: the harness ran no Python code in `sources` ({', '.join(layout.subject.sources)})."
        f"{origin} Check `sources` and `pythonpath`."
    )


def _answers(worker: Worker, cases: Sequence[Case]) -> list[tuple[str, bytes]]:
    return [(outcome.status, outcome.digest) for outcome in worker.run(cases, hangs=1)]


def check_command_runs(runner: Runner, supply: Supply, top: Path) -> None:
    """A program cannot be traced, but one that runs the base's sources must notice if they are spoiled.

    The base is the last worker, and `top` the folder that it was exported to.
    """
    base = runner.workers[-1]
    layout = base.layout
    files = sources_within(layout, top)
    if not files:
        return
    for cases in _tries(runner, supply):
        usual = _answers(base, cases)
        with spoiled(layout, top, files), Worker(layout, layout, {}, command=base.command) as decoy:
            try:
                if _answers(decoy, cases) != usual:
                    return
            except LoadFailure:
                return
    if any(status == OK for status, _ in usual):
        raise CompasError(
            f"{layout.subject.name}: the command `{layout.subject.command[0]}` does the same without the code in"
            f" `sources` ({', '.join(layout.subject.sources)}), so the change would not run. Name the program by a"
            " path within the repository, and set `build` if it has to be built."
        )
