"""What a finding is said to need, where there is no spec."""

from tests.support import Repo

CONFIG = """\
subjects:
  weeks:
    tests: [seeds]
    harness: weeks:read
    sources: [weeks.py]
    rejects: [ValueError]
"""
PARSER = """\
import re

WEEKS = re.compile(b"-?P[0-9]+W")


def read(data):
    if WEEKS.fullmatch(data):
        return data.startswith(b"-"), len(data)
    if data.startswith(b"P"):
        raise ValueError("no date")
    raise ValueError("no period")
"""


def test_a_word_that_another_input_of_the_finding_lacks_is_not_named(tmp_path):
    repo = Repo.create(tmp_path / "repo")
    repo.write("compas.yml", CONFIG)
    repo.write("weeks.py", PARSER)
    for number, sample in enumerate(("-P22W", "P333W", "P1W")):
        repo.write(f"seeds/{number}", sample)
    repo.commit()
    repo.edit("[0-9]+W", "[0-9]W", "weeks.py")
    (finding,) = repo.run(status=1, inputs=100)["findings"]
    assert "word=-" not in finding["features"]
