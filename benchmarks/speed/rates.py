"""A process that counts how many different inputs of a spec each generator makes in some CPU time."""

import contextlib
import gc
import json
import random
import signal
import sys
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed.peers import fuzzed, load_fandango, solved
from compas_ci.features.extract import extract
from compas_ci.features.model import FeatureModel
from compas_ci.generation.generator import Generator
from compas_ci.model.grammar import Alt, Ref
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.load import load
from compas_ci.spec.locate import spec_path


class Rate(NamedTuple):
    inputs: int
    seconds: float
    size: int
    """The mean, in bytes."""

    @property
    def per_second(self) -> float:
        """Where no input was finished, one is counted, so that this is an upper bound."""
        return max(self.inputs, 1) / self.seconds


class _TimeUp(BaseException):
    pass


def _time_up(*_: object) -> None:
    raise _TimeUp


def rate(inputs: Iterator[bytes], seconds: float) -> Rate:
    made, began = set[bytes](), time.process_time()
    signal.signal(signal.SIGPROF, _time_up)
    with contextlib.suppress(_TimeUp):
        signal.setitimer(signal.ITIMER_PROF, seconds, 0.5)  # Again and again, should something catch it.
        try:
            for data in inputs:
                made.add(data)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return Rate(len(made), time.process_time() - began, sum(map(len, made)) // max(len(made), 1))


def ours(model: FeatureModel, chosen: Slice) -> Iterator[bytes]:
    generator = Generator(model)
    for start in count(0, 250):
        with generator.batch():
            for index in range(start, start + 250):
                yield generator.make(Recipe(0, chosen, index)).data


def forceable(model: FeatureModel) -> list[tuple[str, str]]:
    """The values that an `exists` constraint can ask for, each with a symbol that only its branch has."""
    uses = Counter(expr.name for expr in model.shape.order if isinstance(expr, Ref))
    return sorted(
        (model.labels(mask)[0], item.name)
        for site, masks in model.marks.items()
        if isinstance(site, Alt)
        for item, mask in zip(site.items, masks, strict=True)
        if isinstance(item, Ref) and uses[item.name] == 1
    )


def measure(spec: str, kinds: list[str], seconds: float) -> dict[str, Any]:
    """For each kind: the forced value if any, our rate, and Fandango's."""
    model = extract(load(spec))
    value, symbol = random.Random(0).choice(forceable(model)) if "forced" in kinds else ("", "")
    usual = gc.get_threshold()
    gc.set_threshold(200_000, 50, 100)  # As the `compas` command does.
    own = {kind: rate(ours(model, Slice((value,) if kind == "forced" else ())), seconds / 4) for kind in kinds}
    gc.set_threshold(*usual)
    fandango, answer = load_fandango(str(spec_path(spec, Path()))), {}
    for kind in kinds:
        exists = [f"exists <found> in <{symbol}>: True"] if kind == "forced" else []
        inputs = fuzzed(fandango) if kind == "free" else solved(fandango, *exists)
        answer[kind] = value if exists else "", own[kind], rate(inputs, seconds)
    return answer


if __name__ == "__main__":
    request = json.loads(sys.argv[1])
    print(json.dumps(measure(request["spec"], request["kinds"], request["seconds"])))
