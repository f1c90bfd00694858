"""Marks show the same points as the tracer."""

import pytest

from compas_ci.config import load_config
from compas_ci.execution.client import Case
from compas_ci.execution.layout import locate_head
from compas_ci.execution.points import Points
from compas_ci.mapping.workers import MarkedWorker, map_runner

CODE = '''\
def pieces(data):
    """Its docstring stays."""
    for byte in data:
        if byte == 0:
            break
        yield byte
    else:
        yield -1


def read(data):
    assert pieces.__doc__
    total = 0
    for byte in pieces(data):
        try:
            total += [1, 2][byte] // byte
        except KeyError:
            total = 0
        except IndexError:
            total -= 1
        finally:
            total += 1
        match byte:
            case 1 | 2:
                total += 1
            case n if n > 7:
                total += 2
            case _:
                total += 3
        while total > 4:
            total -= 4
        if byte == 3:
            total = 1
        elif byte == 4:
            total = 2
    return total
'''
BY_PATH = """\
import runpy


def read(data):
    return runpy.run_path("src/odd.py")["read"](data) if data == b"\\3" else 0
"""
CASES = [Case(bytes(data), {}, True) for data in ([], [0], [1], [2], [3], [4], [9, 9, 9])]


@pytest.mark.parametrize("harness", ["from odd import read\n", BY_PATH], ids=["imported", "run by its path"])
def test_marks_show_what_the_tracer_does(tmp_path, harness):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/odd.py").write_text(CODE)
    (tmp_path / "harness.py").write_text(harness)
    subject = "spec: builtin:toml, harness: 'harness.py:read', pythonpath: [src], sources: [src/odd.py]"
    (tmp_path / "compas.yml").write_text(f"subjects: {{odd: {{{subject}}}}}\n")
    config = load_config(tmp_path)
    layout = locate_head(config, config.subjects["odd"])
    points = Points(layout, layout.files)
    traces = {}
    for marks in (True, False):
        with map_runner(points, CASES[:1], marks) as runner:
            assert isinstance(runner.workers[0], MarkedWorker) == marks
            traces[marks] = [points.reached(outcome.arcs) for outcome in runner.ask_all(CASES)[0]]
    assert traces[True] == traces[False]
    assert any(traces[True])
