import pytest

from compas_ci.model.enums import Mode
from compas_ci.model.result import FOR_NONE, Plan, Reason, SubjectResult
from compas_ci.report.affected import feature_places, featureless


@pytest.mark.parametrize("spec", ["grammar.lark", "spec.fan"])
def test_new_syntax_is_named_for_its_new_handler_too(spec):
    terms = ("term=pair",)
    syntax = Reason("new in the grammar", Mode.SLICES, spec, (8,), (terms,))
    handler = Reason(f"a new function{FOR_NONE}", Mode.ALL, "calc.py", (20,))
    seen = Reason("the inputs that got there", Mode.SLICES, "calc.py", (20,), (terms,))
    subject = SubjectResult("calc", Plan(Mode.ALL, (terms,), terms, reasons=(syntax, handler)), observed=(seen,))
    assert [reason.file for reason in feature_places(subject)[terms]] == [spec, "calc.py"]
    assert not featureless(subject)
