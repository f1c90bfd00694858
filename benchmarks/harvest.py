"""How long harvesting takes for 10,000 generated test files: `python -m benchmarks.harvest`."""

import json
import tempfile
import time
from pathlib import Path

from compas_ci.samples.harvest import harvest

FILES = 10_000
_IN_A_FOLDER = 100
_CASES = 10


def _test_code(number: int) -> str:
    test = 'def test_{0}_{1}():\n    text = "key{0} = [{1}, 2]\\n"\n    assert parse(text + "x") == {{"key": {1}}}\n\n'
    return "".join(test.format(number, case) for case in range(_CASES))


def _table(number: int) -> str:
    return json.dumps([{"name": f"case {case}", "input": f"key{number} = {case}"} for case in range(_CASES)])


def _sample(number: int) -> str:
    return "".join(f"key{number}_{line} = [{line}, 2]\n" for line in range(40))


def main() -> None:
    for suffix, content in ((".py", _test_code), (".json", _table), (".kv", _sample)):
        with tempfile.TemporaryDirectory() as folder:
            for number in range(FILES):
                file = Path(folder, "tests", f"part{number // _IN_A_FOLDER}", f"test_n{number}{suffix}")
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(content(number))
            began = time.process_time()
            found = harvest(["tests"], Path(folder), "benchmark")
            took = time.process_time() - began
        print(f"{suffix}: {took:.1f} CPU seconds, {len(found.samples):,} samples, skipped {dict(found.skipped)}")


if __name__ == "__main__":
    main()
