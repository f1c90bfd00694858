"""Results to report."""

from dataclasses import replace

from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import ChangedLine, Finding, Place, Plan, Reason, Result, SubjectResult

FILE = "src/kv/parser.py"
PLAN = Plan(
    "slices",
    (("value=colour",),),
    ("value=colour",),
    reasons=(Reason("changed", "slices", FILE, (41, 42, 43), (("value=colour",),)),),
)
CRASH = Finding(
    "ab12", Kind.CRASH, True, Origin.VALID, ("value=colour",), "findings/kv-ab12/input", fails=True,
    base="a result", head="OSError: no", place=Place(FILE, 90), preview="a=$ff", size=5,
)  # fmt: skip
WITHHELD = Finding("cd34", Kind.CRASH, False, Origin.MUTATED)
CHANGED = (ChangedLine(FILE, 41, True), ChangedLine(FILE, 42, False, ("value=list",)), ChangedLine(FILE, 43, False))
SKIPPED = Result((SubjectResult("kv", Plan()),))


def result_with(*findings, **more):
    subject = SubjectResult("kv", PLAN, 200, findings, changed=CHANGED, compared="results", stopped="inputs")
    return Result((replace(subject, **more),), base="a" * 40, head="b" * 40)


def result_saying(text):
    """Every string that comes from an input, a file name, a spec or an exception holds the text."""
    finding = replace(
        CRASH, id=text, features=(text,), input=text, base=text, head=text, difference=text, place=Place(text, 3, text),
        trace=(text,), preview=text, owners=(text,),
    )  # fmt: skip
    plan = Plan("slices", ((text,),), (text,), reasons=(Reason(text, "slices", text, (3,), ((text,),)),))
    changed = (ChangedLine(text, 3, True), ChangedLine(text, 4, False, (text,)))
    return replace(result_with(finding, name=text, plan=plan, changed=changed, notes=(text,)), notes=(text,))
