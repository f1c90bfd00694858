"""Each oracle by itself, and the order in which they are asked."""

from pathlib import Path

import pytest

from compas_ci.config import Subject
from compas_ci.execution.layout import Layout
from compas_ci.execution.outcome import Outcome
from compas_ci.execution.sides import Pair, Sides
from compas_ci.findings import oracles
from compas_ci.findings.oracles import is_fixed, symptom_of


def layout(*rejects):
    return Layout(Subject("s", "s.fan", harness="harness.py:read", rejects=rejects), "python", Path("/r"), Path("/r"))


def raising(status, name, file="/lib/x.py"):
    return Outcome(status, b"", (name, "message", [(file, 1)]), None, None)


SIDES = Sides(layout(), layout())
ONE, TWO = Outcome("ok", b"1", None, None, None), Outcome("ok", b"2", None, None, None)
REFUSAL, HANG = raising("rejected", "ValueError"), raising("hang", "")
CRASH, OTHER_CRASH = raising("crash", "KeyError"), raising("crash", "OSError")
CASES = [
    (oracles.failure, CRASH, ONE, ("crash", True, False)),
    (oracles.failure, CRASH, REFUSAL, ("crash", True, False)),
    (oracles.failure, CRASH, CRASH, ("crash", False, False)),
    (oracles.failure, CRASH, OTHER_CRASH, ("crash", True, True)),
    (oracles.failure, CRASH, None, ("crash", None, False)),
    (oracles.failure, HANG, ONE, ("hang", True, False)),
    (oracles.changed_result, ONE, TWO, ("changed", True, False)),
    (oracles.new_refusal, REFUSAL, ONE, ("rejected", True, False)),
    (oracles.new_acceptance, ONE, REFUSAL, ("accepted", True, False)),
]


@pytest.mark.parametrize(("oracle", "head", "base", "expected"), CASES)
def test_each_symptom_comes_from_its_own_oracle(monkeypatch, oracle, head, base, expected):
    symptom = symptom_of(Pair(head, base), SIDES)
    assert (symptom.kind, symptom.new, symptom.over_old) == expected
    monkeypatch.setattr(oracles, "ORACLES", [other for other in oracles.ORACLES if other is not oracle])
    assert symptom_of(Pair(head, base), SIDES) is None


@pytest.mark.parametrize(("head", "base"), [(ONE, ONE), (REFUSAL, REFUSAL), (ONE, None), (REFUSAL, None)])
def test_agreement_is_no_symptom(head, base):
    assert symptom_of(Pair(head, base), SIDES) is None
    assert not is_fixed(Pair(head, base), SIDES)


@pytest.mark.parametrize(("head", "base"), [(ONE, CRASH), (REFUSAL, HANG)])
def test_a_failure_of_the_base_alone_is_a_fix(head, base):
    assert symptom_of(Pair(head, base), SIDES) is None
    assert is_fixed(Pair(head, base), SIDES)


def test_results_of_two_harnesses_are_not_compared():
    assert symptom_of(Pair(ONE, TWO), Sides(layout(), layout(), shares_harness=False)) is None


def test_an_exception_taken_out_of_rejects_is_old():
    pair = Pair(raising("crash", "ValueError"), REFUSAL)
    assert symptom_of(pair, Sides(layout(), layout("ValueError"))).new is False


def test_a_base_on_which_the_harness_itself_fails_is_no_base():
    pair = Pair(CRASH, raising("crash", "AttributeError", "/r/harness.py"))
    assert symptom_of(pair, SIDES).new is None
