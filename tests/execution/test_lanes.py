"""Work in forks of this process."""

import os
from contextlib import nullcontext

import pytest

from compas_ci.errors import CompasError
from compas_ci.execution.lanes import Lanes, beside


class Doubling:
    def do(self, task):
        return 2 * task


@pytest.mark.parametrize(("count", "calls"), [(1, 0), (2, 1)])
def test_only_a_process_that_waits_for_lanes_does_something_meanwhile(count, calls):
    done = []
    with Lanes(count, lambda: nullcontext(Doubling()), Doubling()) as lanes:
        assert list(lanes.map(range(5), lambda: done.append(os.getpid()))) == [0, 2, 4, 6, 8]
    assert done == [os.getpid()] * calls


@pytest.mark.parametrize("has_core", [False, True])
def test_work_beside_gives_its_result_or_its_error(has_core):
    def failing():
        raise CompasError("no")

    with beside(os.getpid, has_core) as awaited:
        assert (awaited() != os.getpid()) == has_core
    with beside(failing, has_core) as awaited, pytest.raises(CompasError, match="no"):
        awaited()
