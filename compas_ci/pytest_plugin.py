"""Command-line options for tests that use `for_inputs`. Every pytest run loads this, so it imports nothing."""

from typing import Any

overrides: dict[str, int | None] = {"inputs": None, "seed": None}


def pytest_addoption(parser: Any) -> None:
    group = parser.getgroup("compas")
    group.addoption("--compas-inputs", type=int, metavar="N", help="inputs for each test that uses for_inputs")
    group.addoption("--compas-seed", type=int, metavar="S", help="the seed of those inputs")


def pytest_configure(config: Any) -> None:
    for name, least in (("inputs", 1), ("seed", 0)):
        given = overrides[name] = config.getoption(f"--compas-{name}")
        if given is not None and given < least:
            import pytest

            raise pytest.UsageError(f"--compas-{name} must be {least} or more.")
