import importlib.util
import os
import subprocess
import sys

SCRIPT = """
import os, sys, tomllib
from array import array
from compas_ci.execution.worker.tracing import *
tracer = Tracer(sys.argv[1], {os.path.realpath(tomllib._parser.__file__): 0})
tracer.start()
tomllib.loads("a = [1, {b = true}]")
arcs = array("q", tracer.stop()[0])
print(tracer.is_fast, sorted({arc for arc in arcs if not arc & (FROM_OUTSIDE | TO_OUTSIDE)}))
"""


def test_the_fallback_records_the_same_arcs_as_coverage_py():
    folder = os.path.dirname(importlib.util.find_spec("coverage").origin)
    by_c, by_python = (
        subprocess.check_output([sys.executable, "-c", SCRIPT, home], text=True).partition(" ") for home in (folder, "")
    )
    assert (by_c[0], by_python[0]) == ("True", "False")
    assert by_c[2] == by_python[2]
    assert by_c[2].count(",") > 50
