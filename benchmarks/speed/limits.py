"""What must stay bounded: memory, the cost of size, and the budget."""

import gc
import time
from pathlib import Path

from benchmarks.speed.measure import Section, Setup, figure
from benchmarks.speed.runs import warmed
from compas_ci.features.extract import extract
from compas_ci.generation.generator import Generator
from compas_ci.model.derivation import Node
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.load import load

BUDGET = 5


def memory(setup: Setup) -> list[Section]:
    name = "toml" if "toml" in setup.names else setup.names[0]
    pull, counts = warmed(setup, name), (setup.count(10_000), setup.count(100_000))
    few, many = (pull.run("--inputs", count, "--jobs", 2)["megabytes"] for count in counts)
    what = f"The largest process, from {counts[0]:,} to {counts[1]:,} inputs of every {name} slice"
    return [Section([(what, "flat", f"{few:.0f} to {many:.0f} MB", many < min(300, 1.2 * few))], "", "")]


def _every_value(path: Path, groups: int) -> tuple[int, float]:
    """The values of a spec with ten in each group, and the CPU seconds for its features and an input of each."""
    rules = [f"<group_{n}> ::= " + " | ".join(f'"{n}{tag}" <digit>+' for tag in "abcdefghij") for n in range(groups)]
    branches = " | ".join(f"<group_{n}>" for n in range(groups))
    path.write_text("\n".join(["<start> ::= <item>+", f"<item> ::= {branches}", *rules, ""]))
    grammar, began = load(str(path)), time.process_time()
    generator = Generator(extract(grammar))
    for value in generator.model.values:
        generator.make(Recipe(0, Slice((value,)), 0))
    return len(generator.model.values), time.process_time() - began


def _nodes(node: Node) -> int:
    return 1 + sum(map(_nodes, node.kids))


def _large_input(path: Path, rows: int) -> tuple[int, float]:
    path.write_text(f'<start> ::= <row>{{{rows}}}\n<row> ::= <cell>{{250}}\n<cell> ::= r"[a-z]{{1,3}}" ","\n')
    generator, began = Generator(extract(load(str(path)))), time.process_time()
    tree = generator.make(Recipe(0, Slice(), 0)).tree
    seconds = time.process_time() - began
    return _nodes(tree), seconds


def growth(setup: Setup) -> list[Section]:
    gc.set_threshold(200_000, 50, 100)  # As the `compas` command does.
    verdicts = []
    for unit, measure, size in (("values", _every_value, 10), ("nodes", _large_input, 100)):
        (small, quick), (large, slow) = (
            min(measure(setup.folder / f"{unit}{count}.fan", count) for _ in range(3)) for count in (size, 10 * size)
        )
        text = f"{figure(slow / quick)} times ({slow:.2f} s)"
        holds = slow / quick < 1.5 * large / small
        verdicts.append((f"The cost of {large:,} {unit}, beside {small:,}", "in proportion", text, holds))
    return [Section(verdicts, "", "")]


def budget(setup: Setup) -> list[Section]:
    times = {}
    for name in setup.among("toml", "pdf"):
        pull = warmed(setup, name)
        times[name] = pull.run("--budget", BUDGET)["seconds"]
    text = ", ".join(f"{name} {seconds:.2f} s" for name, seconds in times.items())
    return [
        Section([(f"`--budget {BUDGET}`", "at most a tenth over", text, max(times.values()) <= 1.1 * BUDGET)], "", "")
    ]
