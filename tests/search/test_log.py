"""What `--verbose` and the progress lines tell of a run. They also show that the campaign steers."""

from compas_ci.cli import watching


def test_the_log_tells_the_rounds_the_steering_and_the_stop(repo):
    repo.edit("    level = int(digits, 16)\n", "    level = int(digits, 16)\n    if level > 999:\n        level = 0\n")
    result = repo.run("--verbose", status=0, inputs=700)
    for words in ("round 3:", "so added every value", "so added pairs", "stopped after 700 inputs: as many ran as"):
        assert words in repo.output
    assert ["value=number"] in [run["slice"] for run in result["ran"]]
    repo.run(status=0, inputs=20)
    assert "round 1" not in repo.output


def test_the_log_keeps_an_old_crash_to_itself(repo):
    repo.edit("    return body, rest", "    raise OSError('secret')")
    repo.commit()
    repo.edit("int(found[0])", "int(found[0], 10)")
    repo.run("--verbose", status=0)
    assert "confirming symptom 1 of 1: crash" in repo.output
    assert not any(word in repo.output for word in ("secret", "OSError", "parse_text"))


def test_long_work_prints_lines_without_a_terminal(repo, monkeypatch):
    assert "Mapping kv" not in repo.compas("generate", "kv", "-d", "corpus").output
    monkeypatch.setattr(watching, "_BETWEEN_LINES", 0)
    assert "Mapping kv: 60 of " in repo.compas("map", "build", "--inputs", 100, "-j", 1).output
