"""A result with two subjects, and a finding of each kind."""

from dataclasses import replace

from compas_ci.model.enums import Kind
from compas_ci.model.result import Cost, Growth, Plan, SubjectResult
from tests.github.results import CRASH, FILE, result_with

RETURNS = "returns [('a', ('grey', 255)), ('a_key_of_some_length', 'and a text of some length'), …]"
COSTS = Growth((Cost(751, 0.0014, 0.0085), Cost(1492, 0.0019, 0.0278), Cost(2974, 0.0036, 0.1068)))
TRACE = (f"{FILE}:41 in parse_colour: level = lookup(digits)", f"{FILE}:90 in loads: raise OSError('no')")
PARTS = {
    Kind.CRASH: {"fails": True, "head": CRASH.head, "place": CRASH.place, "trace": TRACE},
    Kind.HANG: {"fails": True, "head": "does not return"},
    Kind.REJECTED: {"fails": True, "head": "KvError: bad colour"},
    Kind.SLOW: {
        "part": "a run of '9'",
        "growth": COSTS,
        "base": "takes 3.6 ms of CPU time",
        "head": "takes 106.8 ms of CPU time, and grows like size^1.7",
    },
    Kind.ROUND_TRIP: {
        "difference": "result[0][1]",
        "base": "reads back -7",
        "head": "writes b'a=7', and reads back 7 in place of -7",
    },
    Kind.CHANGED: {"difference": "result[0][1][1]", "base": "255", "head": "0", "preview": "a=" + "f" * 300},
    Kind.ACCEPTED: {"base": "KvError: bad colour", "head": RETURNS},
}
PLAIN = replace(CRASH, fails=False, place=None, base=RETURNS)
FOUND = result_with(
    *(
        replace(PLAIN, id=f"f{at}", kind=kind, input=f"findings/kv-f{at}/input", **parts)
        for at, (kind, parts) in enumerate(PARTS.items())
    )
)
EVERY_KIND = replace(FOUND, subjects=(*FOUND.subjects, SubjectResult("other", Plan())))
