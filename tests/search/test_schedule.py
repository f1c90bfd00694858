"""How many inputs a run gets, in which pieces, and until when."""

import math

import pytest

from compas_ci.findings.symptoms import Candidate, Symptom
from compas_ci.model.enums import Kind
from compas_ci.model.shards import Shard
from compas_ci.search.schedule import UNBOUNDED, Schedule, Standing, pieces

NEW_CRASH, OLD_CRASH = Symptom(Kind.CRASH, True), Symptom(Kind.CRASH, False)


def test_a_set_number_of_inputs_overrules_all_else():
    assert Schedule(inputs=70, fills_budget=True).least(Standing(misses=True, wide_values=900)) == 70


def test_the_least_inputs_follow_what_steering_left():
    least = Schedule().least
    assert least(Standing()) == 2000
    assert least(Standing(wide_values=200)) == 6000
    assert least(Standing(owed=2500)) == 2500
    assert least(Standing(misses=True)) == 12_000


def test_a_change_that_has_shown_a_difference_gets_the_usual_inputs_and_no_more():
    assert Schedule().least(Standing(wide_values=200, differs=True)) == 2000
    assert Schedule(has_spec=False).least(Standing(owed=300)) == 5300
    assert Schedule(has_spec=False).least(Standing(owed=300, differs=True)) == 2300


def test_only_a_run_with_time_to_spare_waits_for_what_is_slow_on_both_sides():
    assert Schedule(began=100, timeout=2).end_of_patience(160) < 100
    assert Schedule(began=100, timeout=2, fills_budget=True).end_of_patience(160) == 148
    assert Schedule(began=100, timeout=2, inputs=50).end_of_patience(math.inf) == math.inf


def test_a_given_budget_is_filled_only_while_there_is_something_to_find():
    least = Schedule(fills_budget=True).least
    assert least(Standing(wide_values=0)) == least(Standing(misses=True)) == UNBOUNDED
    assert least(Standing()) == 2000


def test_a_search_goes_on_while_it_finds_news_but_not_for_ever():
    has_enough = Schedule().has_enough
    assert not has_enough(Standing(inputs=1900, quiet=1900))
    assert has_enough(Standing(inputs=2000, quiet=1500))
    assert not has_enough(Standing(inputs=5000, quiet=1000))
    assert has_enough(Standing(inputs=12_000, quiet=0))
    assert not Schedule(fills_budget=True).has_enough(Standing(inputs=12_000, quiet=1500))


def test_only_what_would_fail_the_check_ends_a_search_early():
    def may_fail(symptom, mutated):
        candidate = Candidate(0, symptom, None, b"", 0, mutated)
        return Schedule(fail_on=("crash", "rejected")).may_fail({symptom: [candidate]})

    assert may_fail(NEW_CRASH, mutated=True)
    assert may_fail(Symptom(Kind.REJECTED, True), mutated=False)
    assert not may_fail(Symptom(Kind.REJECTED, True), mutated=True)
    assert not may_fail(OLD_CRASH, mutated=False)
    assert not may_fail(Symptom(Kind.CHANGED, True), mutated=False)


def test_time_is_kept_for_what_there_is_to_confirm():
    end = Schedule(began=100, deadline=200, timeout=3).end_of_search
    many = [Symptom(Kind.CRASH, True, (str(number),)) for number in range(50)]
    ends = [end(symptoms) for symptoms in ([], [OLD_CRASH], [NEW_CRASH], [Symptom(Kind.HANG, True)], many)]
    assert ends == pytest.approx([198, 198, 170, 167, 150])
    assert Schedule().end_of_search([NEW_CRASH]) == math.inf


def test_each_batch_is_of_exactly_one_shard():
    shards = [Schedule(shard=Shard(part, 3)) for part in (1, 2, 3)]
    assert [[batch for batch in range(7) if one.is_ours(batch)] for one in shards] == [[0, 3, 6], [1, 4], [2, 5]]


def test_the_first_and_the_last_batches_are_cut():
    assert pieces(64, issued=0, end=64) == [(0, 16), (16, 64)]
    assert pieces(250, issued=500, end=2000) == [(0, 250)]
    assert pieces(250, issued=1500, end=2000) == [(0, 125), (125, 250)]


def test_a_failing_finding_ends_a_search_once_little_is_left_to_learn():
    ends = Schedule().has_enough_to_fail
    assert ends(Standing(inputs=192, quiet=128))
    assert not ends(Standing(inputs=400, quiet=100))
    assert ends(Standing(inputs=500))
    assert not ends(Standing(inputs=1000, quiet=1000, misses=True))
    assert not Schedule(inputs=900).has_enough_to_fail(Standing(inputs=800, quiet=800))
