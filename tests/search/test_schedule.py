"""How many inputs a run gets, in which pieces, and until when."""

import math

import pytest

from compas_ci.findings.symptoms import Symptom
from compas_ci.model.enums import Kind, Stop
from compas_ci.model.shards import Shard
from compas_ci.search.schedule import Schedule, pieces

NEW_CRASH, OLD_CRASH = Symptom(Kind.CRASH, True), Symptom(Kind.CRASH, False)


def goal(schedule, symptoms=(), misses=False, wide_values=None, least=0):
    found = schedule.goal(symptoms, misses=misses, wide_values=wide_values, least=least)
    return found.inputs, found.stop


def test_a_set_number_of_inputs_overrules_all_else():
    assert goal(Schedule(inputs=70, fills_budget=True), misses=True, wide_values=900) == (70, Stop.INPUTS)


def test_the_goal_follows_what_steering_left():
    assert goal(Schedule()) == (2000, Stop.REACHED)
    assert goal(Schedule(), wide_values=200) == (6000, Stop.REACHED)
    assert goal(Schedule(), least=2500) == (2500, Stop.REACHED)
    assert goal(Schedule(), misses=True) == (12_000, Stop.GAVE_UP)


def test_a_given_budget_is_filled_only_while_there_is_something_to_find():
    given = Schedule(fills_budget=True)
    assert goal(given, wide_values=0)[1] == goal(given, [OLD_CRASH], misses=True)[1] == Stop.BUDGET
    assert goal(given) == goal(given, [NEW_CRASH], wide_values=5) == (2000, Stop.REACHED)


def test_time_is_kept_for_what_there_is_to_confirm():
    end = Schedule(began=100, deadline=200, timeout=3).end_of_search
    many = [Symptom(Kind.CRASH, True, (str(number),)) for number in range(50)]
    ends = [end(symptoms) for symptoms in ([], [OLD_CRASH], [NEW_CRASH], [Symptom(Kind.HANG, True)], many)]
    assert ends == pytest.approx([198, 190, 170, 167, 150])
    assert Schedule().end_of_search([NEW_CRASH]) == math.inf


def test_each_batch_is_of_exactly_one_shard():
    shards = [Schedule(shard=Shard(part, 3)) for part in (1, 2, 3)]
    assert [[batch for batch in range(7) if one.is_ours(batch)] for one in shards] == [[0, 3, 6], [1, 4], [2, 5]]


def test_the_first_and_the_last_batches_are_cut():
    assert pieces(64, issued=0, end=64) == [(0, 16), (16, 64)]
    assert pieces(250, issued=500, end=2000) == [(0, 250)]
    assert pieces(250, issued=1500, end=2000) == [(0, 125), (125, 250)]
