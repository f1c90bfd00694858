"""Fandango's own solver, for clauses that repair cannot satisfy.

It runs in a process of its own, because a seed only reproduces with a fixed `PYTHONHASHSEED` and
because it changes global limits as it goes. What it returns is not to be trusted: it lets some
invalid inputs pass.
"""

import contextlib
import io
import json
import logging
import os
import subprocess
import sys
from itertools import islice

SOLUTIONS = 8
GENERATIONS = 30
TIME_LIMIT = 30
"""Seconds. Unlike the other two limits this one depends on the machine, so reaching it is an error."""


class Unfinished(Exception):
    """The solver failed or ran out of time. The message says which."""


def solve(text: str, file: str, seed: int) -> list[bytes]:
    """Up to `SOLUTIONS` inputs of a spec's text. Its Python sees `file` as its own."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            input=json.dumps([text, file, seed]).encode(),
            capture_output=True,
            timeout=TIME_LIMIT,
            env={**os.environ, "PYTHONHASHSEED": "0"},
        )
    except subprocess.TimeoutExpired:
        raise Unfinished(f"did not finish within {TIME_LIMIT} seconds") from None
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise Unfinished(f"failed with {last:.200}")
    return [bytes.fromhex(line) for line in json.loads(done.stdout.splitlines()[-1])]


def _serve() -> None:
    from fandango import Fandango

    text, file, seed = json.load(sys.stdin)
    source = io.StringIO(text)
    source.name = file
    with contextlib.redirect_stdout(io.StringIO()):
        solver = Fandango(source, use_cache=False, logging_level=logging.CRITICAL)
        solver.init_population(random_seed=seed, population_size=50)
        found = [tree.to_bytes().hex() for tree in islice(solver.generate_solutions(GENERATIONS), SOLUTIONS)]
    print(f"\n{json.dumps(found)}")


if __name__ == "__main__":
    _serve()
