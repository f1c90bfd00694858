"""Small functions whose feasible paths can be listed: a run takes each of them."""

import pytest

from tests.support import Repo

CONFIG = "subjects:\n  small:\n    harness: small.py:read\n    sources: [small.py]\n    seeds: [seeds]\n"
BINARY, TEXT = bytes([7, 1, 0, 200, 19, 0, 3, 88, 0, 0, 41, 9]), b"width 17 height 40 name box"
FUNCTIONS = {
    "a magic number": (
        BINARY,
        2,
        """
    if int.from_bytes(data[4:8], "big") == 0xC0DEFA11:
        return 1
""",
    ),
    "a sum of two fields": (
        BINARY,
        2,
        """
    first = int.from_bytes(data[2:4], "little")
    second = int.from_bytes(data[6:8], "little")
    if first + second == 101_234:
        return 1
""",
    ),
    "a narrow range": (
        BINARY,
        3,
        """
    size = int.from_bytes(data[4:8], "little")
    if size > 71_000_000 and size < 71_000_003:
        return 1
""",
    ),
    "two flags, of which the second depends on the first": (
        BINARY,
        3,
        """
    version = int.from_bytes(data[2:4], "big")
    if version == 0x4D21:
        version += 1
    if version == 0x4D22:
        return 1
""",
    ),
    "keywords in a row": (
        TEXT,
        4,
        """
    words = [*data.split(), b"", b"", b"", b"", b"", b""]
    if words[0] == b"radius" and words[2].startswith(b"angle") and words[5] in (b"sector", b"wedge"):
        return 1
""",
    ),
    "a loop of none, one and more rounds, each either way": (
        BINARY,
        1 + 2 + 4,
        """
    for at in range(min(len(data) // 6, 2)):
        if data[6 * at : 6 * at + 4] == b"LIST":
            pass
""",
    ),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_feasible_path_is_taken(tmp_path, name):
    sample, paths, body = FUNCTIONS[name]
    repo = Repo.create(tmp_path / "repo")
    repo.write("compas.yml", CONFIG)
    repo.write("seeds/one", sample)
    repo.write("small.py", "def read(data):\n    return 0\n")
    repo.commit()
    repo.write("small.py", f"def read(data):{body}    return 0\n")
    result = repo.run(status=0, inputs=2500)
    assert [(one["function"], one["paths"], one["one_sided"]) for one in result["functions"]] == [("read", paths, [])]
    assert f"They took {paths} paths through 1 changed function." in repo.comment
