"""What a run covered of each edited function: its paths, and the conditions that went one way only."""

from collections import Counter
from collections.abc import Iterator, Sequence

from compas_ci.model.result import Condition, FunctionRun
from compas_ci.planning.callers import plain_name
from compas_ci.search.decisions import Decisions
from compas_ci.search.functions import Functions
from compas_ci.search.tally import Tally, by_telling


def function_runs(functions: Functions, decisions: Decisions, tally: Tally) -> Iterator[FunctionRun]:
    """With all that a merge of shards needs."""
    sharing = Counter(site.line for site in decisions.sites if site.text)
    for number, (key, scope) in enumerate(functions.numbered):
        digests = sorted(path.digest for path in tally.paths if path.function == number)
        if (key, scope) in functions.edited and digests:
            one_sided = []
            settled = []
            for site, ways in decisions.conditions(number, tally.marks):
                if len(ways) == 1:
                    compared = tally.compared.get(site.line, "")
                    if sharing[site.line] > 1 and compared.rpartition(" with ")[2] not in site.text:
                        compared = ""  # It may be that of another condition on the line.
                    one_sided.append(Condition(site.line, site.text, never=True not in ways, compared=compared))
                else:
                    settled.append(Condition(site.line, site.text))
            yield FunctionRun(key, plain_name(scope), len(digests), tuple(one_sided), tuple(digests), tuple(settled))


def _joined(runs: Sequence[FunctionRun]) -> FunctionRun:
    settled = {(one.line, one.text) for run in runs for one in run.settled}
    alike: dict[tuple[int, str], list[Condition]] = {}
    for one in (one for run in runs for one in run.one_sided):
        alike.setdefault((one.line, one.text), []).append(one)
    one_sided = (
        min(some, key=lambda one: by_telling(one.compared))
        for key, some in sorted(alike.items())
        if key not in settled and len({one.never for one in some}) == 1
    )
    paths = len({digest for run in runs for digest in run.digests})
    return FunctionRun(runs[0].file, runs[0].function, paths, tuple(one_sided))


def joined_functions(runs: Sequence[FunctionRun]) -> tuple[FunctionRun, ...]:
    keys = sorted({(run.file, run.function) for run in runs})
    return tuple(_joined([run for run in runs if (run.file, run.function) == key]) for key in keys)
