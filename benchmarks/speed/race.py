"""Planted faults: who finds them within ten seconds, and how soon."""

import sys
from dataclasses import dataclass
from itertools import cycle
from statistics import median

from benchmarks.speed.measure import Failed, Section, Setup, ask, figure, one_a_core, python, table
from benchmarks.speed.pulls import Pull
from compas_ci.spec.locate import bundled_harness, spec_path

FAULTS, SECONDS, SEEDS = 30, 10, 20
PEERS = ("Atheris", "Fandango")


@dataclass(frozen=True)
class Heat:
    title: str
    found: dict[str, float | None]
    """The seconds to each tool's first difference."""
    verdict: float
    """Ours to the end of the run, with the finding confirmed and reduced."""
    notes: dict[str, str]
    """What to say of a peer that did not find it."""


def _heat(setup: Setup, name: str, number: int) -> Heat:
    pull = Pull.new(setup, name)
    subject, corpus = pull.config.subjects[name], pull.root.with_suffix(".corpus")
    python("-m", "compas_ci", "generate", subject.spec, "-n", SEEDS, "-d", corpus)
    for other in corpus.glob("*.json*"):
        other.unlink()
    fault = pull.plant(number)
    run = pull.run("--base", "HEAD", "--budget", SECONDS, "--jobs", 1)
    if run["result"]["stopped"] == "does not load":  # Anything finds that, so another fault is drawn.
        return _heat(setup, name, number + 1000)
    is_confirmed = any(finding["new"] for finding in run["result"]["findings"])
    found, notes = {"ours": run.get("found", run["seconds"]) if is_confirmed else None}, {}
    for peer in PEERS:
        try:
            answer = ask(
                "racer", SECONDS, peer=peer, base=pull.base, head=pull.root / "src", corpus=corpus,
                spec=spec_path(subject.spec, pull.root), harness=bundled_harness(subject.harness),
                rejects=subject.rejects, modules=subject.sources,
                packages=sorted({module.partition(".")[0] for module in subject.sources}),
                options={option: next(iter(settings.values())) for option, settings in subject.options.items()},
            )  # fmt: skip
        except Failed as error:
            print(error, file=sys.stderr)
            found[peer], notes[peer] = None, "died"
        else:
            found[peer], notes[peer] = answer and answer["found"], "missed" if answer else "no input"
    return Heat(str(fault).removeprefix("src/"), found, run["seconds"], notes)


def _against(peer: str, heats: list[Heat]) -> list[tuple[str, str, str, bool]]:
    ours, theirs = (sum(heat.found[tool] is not None for heat in heats) for tool in ("ours", peer))
    # A miss counts as the whole time, on either side. Faults that neither finds say nothing.
    pairs = [(heat.found[peer], heat.found["ours"]) for heat in heats]
    gains = [(late or SECONDS) / (own or SECONDS) for late, own in pairs if (late or own) and (late or SECONDS) > 1]
    sooner = f"{figure(median(gains))} times, on {len(gains)} faults" if gains else "no such fault"
    return [
        (f"Faults found in {SECONDS} s, beside {peer}", "more", f"{ours} to {theirs}, of {len(heats)}", ours > theirs),
        (f"Sooner than {peer}, where it takes over a second", "5 times", sooner, bool(gains) and median(gains) >= 5),
    ]


def faults(setup: Setup) -> list[Section]:
    turns = zip(cycle(setup.names), range(setup.count(FAULTS)), strict=False)
    heats = one_a_core(lambda turn: _heat(setup, *turn), turns)
    rows: list[list[object]] = []
    for heat in heats:
        peers = [heat.found[peer] or heat.notes[peer] for peer in PEERS]
        rows.append([heat.title, heat.found["ours"] or "missed", heat.verdict, *peers])
    details = table(["fault", "ours s", "our verdict s", *(f"{peer} s" for peer in PEERS)], rows)
    verdicts = [verdict for peer in PEERS for verdict in _against(peer, heats)]
    longest = max(heat.verdict for heat in heats)
    what = f"`--budget {SECONDS}` in those runs"
    verdicts.append((what, "at most a tenth over", f"{longest:.1f} s at most", longest <= 1.1 * SECONDS))
    return [Section(verdicts, "Planted faults", details)]
