import importlib.util
import os
import subprocess
import sys

import pytest

FOLDER = os.path.dirname(importlib.util.find_spec("coverage").origin)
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
    by_c, by_python = (
        subprocess.check_output([sys.executable, "-c", SCRIPT, home], text=True).partition(" ") for home in (FOLDER, "")
    )
    assert (by_c[0], by_python[0]) == ("True", "False")
    assert by_c[2] == by_python[2]
    assert by_c[2].count(",") > 50


REPACKING = """
import sys
from compas_ci.execution.worker import tracing
module = next(tracing._c_modules(sys.argv[1]))

class Repacking(module.CTracer):
    def stop(self):
        super().stop()
        for file, arcs in self.data.items():
            self.data[file] = {start | end << int(sys.argv[2]) for start, end in map(tracing.step, arcs)}

module.CTracer = Repacking
tracing._c_modules = lambda _: [module]
print(tracing.Tracer(sys.argv[1], {"parser.py": 0}).is_fast)
"""


@pytest.mark.parametrize(("bits", "is_used"), [(20, False), (28, True)], ids=["as before 7.13.2", "as since"])
def test_a_c_tracer_is_used_only_if_it_packs_arcs_as_we_read_them(bits, is_used):
    assert subprocess.check_output([sys.executable, "-c", REPACKING, FOLDER, str(bits)], text=True) == f"{is_used}\n"
