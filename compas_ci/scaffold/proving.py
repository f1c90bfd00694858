"""From a package and its samples to a harness that was seen to work, with the figures that show it."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from compas_ci.config import Config, Subject
from compas_ci.execution.client import LoadFailure
from compas_ci.execution.layout import interpreter, locate
from compas_ci.execution.outcome import CRASH, OK, failure_of
from compas_ci.files import write_atomically
from compas_ci.inputs.specs import Resolved
from compas_ci.languages.python import outline
from compas_ci.progress import Progress
from compas_ci.scaffold.candidates import candidates
from compas_ci.scaffold.contest import Entrant, contest
from compas_ci.scaffold.evidence import Guess
from compas_ci.scaffold.existing import atheris_harnesses
from compas_ci.scaffold.harness import Harness, kept_harness
from compas_ci.scaffold.refusals import refusals
from compas_ci.scaffold.suite import Suite, first_few
from compas_ci.scaffold.trial import Code, Score, trial_of
from compas_ci.scaffold.views import comparable
from compas_ci.scaffold.writers import writing

_MEASURED = 400
"""Samples, for the figures that the user gets to see."""
_COMPILED = (".c", ".cc", ".cpp", ".pyx", ".rs", ".so", ".pyd")
_FOLDER_SAMPLES = 40
_OF_THIS_FORMAT = 0.25
"""The share of a folder's samples that the harness must accept."""
_SPEC_FITS = 0.5
"""The share of what the samples reach that a bundled spec's inputs must reach too."""
_SLOW = 0.1
"""Seconds for an input. A map then takes a quarter of an hour or more."""
_LITTLE = 0.1
"""Of the statements. The call may then be for a small part of the format, or the samples no whole inputs."""
_MOST_ATHERIS = 4
_ATHERIS_LEAD = 1.25
"""An Atheris harness has no result to compare, so it must reach this much more than ours."""


@dataclass(frozen=True)
class Proven:
    harness: Harness
    score: Score


class Prover:
    def __init__(self, root: Path, package: Path, suite: Suite, progress: Progress) -> None:
        self._root = root
        self._package = package
        self._suite = suite
        self._progress = progress
        self._samples = first_few(suite.samples, _MEASURED)
        source = package.relative_to(root)
        self._subject = Subject(package.stem, pythonpath=(source.parent.as_posix(),), sources=(source.as_posix(),))
        self._code = Code(locate(self._subject, interpreter(Config.empty(root)), root))

    def _measure(self, harness: Harness, inputs: Sequence[bytes]) -> Score:
        """As a run would load it, and so without the trial's guard."""
        rejects = tuple(harness.rejects.value) if harness.rejects else ()
        with tempfile.TemporaryDirectory(prefix="compas-init-") as scratch:
            file = self._root / harness.file
            if harness.text is not None:
                file = Path(scratch, file.name)
                write_atomically(file, harness.text)
            subject = replace(self._subject, harness=f"{file}:{harness.function}", rejects=rejects)
            return self._code.measure(subject, inputs)

    def given(self, harness: Harness) -> Proven | None:
        """None if it accepts no sample."""
        score = self._measure(harness, self._samples)
        return Proven(harness, score) if score.accepted else None

    def _switching(self) -> set[str]:
        """The modules that may take their names from compiled code, once that is built."""
        homes = (self._root, self._package)
        patterns = [f"{depth}*{suffix}" for depth in ("", "*/", "*/*/") for suffix in _COMPILED]
        if not any(any(home.glob(pattern)) for home in homes if home.is_dir() for pattern in patterns):
            return set()
        return {name for name, (file, _) in self._code.layout.modules.items() if "ImportError" in outline.text(file)}

    def _written(self) -> Proven | None:
        with trial_of(self._code) as trial:
            offers = trial.offers()
            uses = self._suite.uses(self._package.stem)
            calls = candidates(offers, uses, self._code.modules, self._switching())
            chosen = contest(trial, calls, self._suite, self._progress)
            if not chosen:
                return None
            best, *others = chosen
            draft, is_steady = comparable(trial, best)
            writer = writing(trial, offers, best, draft)
            outcomes = [*best.score.outcomes, *trial.score(draft, best.halves).outcomes]
        evidence = "it did best of the calls that were tried on the samples"
        report = [Guess(draft, evidence).told(f"the entry point `{draft.call}`")]
        if not is_steady:
            report.append("Its results vary from call to call: have the harness return only what the input decides.")
        if all(outcome.status == OK for outcome in outcomes):
            report.append("It refused nothing. If it returns its errors, have the harness raise them.")
        if writer:
            draft = draft.writing_by(writer)
            report.append(Guess(writer, "what it writes can be read again").told(f"the writer `{writer.call}`"))
        report += [self._further(other, best) for other in others]
        rejects = refusals(offers, outcomes, self._code.layout, draft.form.decodes)
        harness = Harness(report, rejects if rejects.value else None, text=draft.text, rewrites=bool(writer))
        return self.given(harness)

    def _further(self, other: Entrant, best: Entrant) -> str:
        more = len(other.score.reached - best.score.reached)
        return f"`{other.draft.call}` reaches {more:,} other statements, and can be a further subject."

    def _atheris(self) -> list[Proven]:
        tried = []
        for found in atheris_harnesses(self._root, self._package)[:_MOST_ATHERIS]:
            try:
                tried.append(self.given(kept_harness(self._root, self._package, [found])))
            except LoadFailure:
                continue
        return [one for one in tried if one]

    def best(self) -> Proven | None:
        """Ours, or an Atheris harness. None if nothing accepts a sample."""
        ours = self._written()
        theirs = max(self._atheris(), key=lambda one: len(one.score.reached), default=None)
        if not ours or not theirs:
            return ours or theirs
        if len(theirs.score.reached) > _ATHERIS_LEAD * len(ours.score.reached):
            return theirs
        line = (
            f"The Atheris harness {theirs.harness.file} reaches {len(theirs.score.reached):,} statements,"
            " and can be a further subject."
        )
        return replace(ours, harness=replace(ours.harness, report=[*ours.harness.report, line]))

    def fitting_folders(self, proven: Proven) -> list[str]:
        """Those of the folders of samples that hold this format."""
        fitting = []
        for folder, samples in self._suite.folders.items():
            tried = first_few(samples, _FOLDER_SAMPLES)
            if tried and self._measure(proven.harness, tried).accepted_share >= _OF_THIS_FORMAT:
                fitting.append(folder)
        return fitting

    def fits(self, proven: Proven, spec: str) -> bool:
        """Whether the harness reads a bundled format, and does not only put up with it."""
        cases = Resolved(Subject("", spec), warns=False).supply().each_value()
        score = self._measure(proven.harness, [case.data for case in cases])
        return bool(score.accepted) and len(score.reached) >= _SPEC_FITS * len(proven.score.reached)

    def accepted_share(self, proven: Proven, inputs: Sequence[bytes]) -> float:
        """Of a grammar's inputs. Nothing if they reach so little that the harness only puts up with them."""
        score = self._measure(proven.harness, inputs)
        return score.accepted_share if len(score.reached) >= _SPEC_FITS * len(proven.score.reached) else 0

    def figures(self, proven: Proven) -> list[str]:
        score = proven.score
        total = len(self._code.statements)
        lines = [
            f"The harness accepts {score.accepted} of {len(score.outcomes)} samples tried. They reach"
            f" {len(score.reached):,} of the {total:,} statements in the package's functions"
            f" ({len(score.reached) / max(total, 1):.0%})."
        ]
        if len(score.reached) < _LITTLE * total:
            lines.append(
                "That is little. If another call reads whole inputs, have the harness make that one,"
                " and put a few such inputs among the tests."
            )
        if score.seconds > _SLOW:
            lines.append(
                f"It takes {score.seconds:.1f} s for an input, so a run gets to few. If each call builds a parser,"
                " have the harness build one and keep it."
            )
        crashes = (outcome for outcome in score.outcomes if outcome.status == CRASH)
        if raised := Counter(failure_of(outcome, self._code.layout).exception for outcome in crashes):
            counts = ", ".join(f"{name} on {count}" for name, count in raised.most_common())
            lines.append(f"It raises {counts} of them. That counts as a crash, unless you add it to `rejects`.")
        return lines
