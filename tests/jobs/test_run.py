"""Planted faults come out as the right kind, and nothing else comes out at all."""

import json
import os
import time

import pytest

from tests.support import FILE

LEVEL = "    level = int(digits, 16)\n"


def only(subject):
    (finding,) = subject["findings"]
    return finding


def test_a_crash_is_one_reduced_finding_that_names_its_feature(repo):
    repo.edit(LEVEL, "    level = int(digits, 16) // 0\n")
    subject = repo.run(status=1, inputs=400)
    finding = only(subject)
    assert (finding["kind"], finding["new"], finding["origin"]) == ("crash", True, "valid")
    assert finding["features"] == ["value=colour"]
    assert finding["count"] > 100
    assert len(repo.read(f"compas-out/{finding['input']}")) == len("loud\na=$00\n")
    assert finding["place"] == {"file": FILE, "line": repo.line("// 0"), "function": "parse_colour"}
    assert subject["inputs"] == 400
    assert repo.comment.startswith("### ❌ Compás CI: Failed: 1 new finding")
    assert f"`value=colour` from `{FILE}:{repo.line('// 0')}`" in repo.comment
    assert "reached 1 of 1 changed line" in repo.comment
    assert "ZeroDivisionError" in repo.comment


def test_a_hang(repo):
    repo.configure("    timeout: 0.3\n")
    repo.edit(LEVEL, LEVEL + "    while level < 128:\n        parse_number('1')\n")
    finding = only(repo.run(status=1, inputs=40))
    assert (finding["kind"], finding["features"]) == ("hang", ["value=colour"])
    assert finding["place"]["function"] == "parse_colour"


def test_a_refused_valid_file(repo):
    repo.edit("    if not quote:", "    if not quote or not body:")
    finding = only(repo.run(status=1))
    assert (finding["kind"], finding["origin"], finding["features"]) == ("rejected", "valid", ["value=text"])


def test_a_wrong_result_is_shown_where_it_differs_and_fails_only_if_asked(repo):
    repo.edit('("grey", level)', '("grey", float(level))')
    finding = only(repo.run(status=0))
    assert (finding["kind"], finding["features"]) == ("changed", ["value=colour"])
    assert finding["difference"] == "result[0][1][1]"
    assert finding["head"] == finding["base"] + ".0"
    assert "1 difference to look at" in repo.comment
    repo.git("stash")
    repo.configure("fail-on: [changed]\n")
    repo.git("stash", "pop")
    repo.run(status=1)


def test_an_interaction_names_both_features(repo):
    repo.edit("            key = key.upper()\n", "            key = key.upper() + (1 if value is False else '')\n")
    assert only(repo.run(status=1))["features"] == ["flag=no", "mode=loud"]


def test_a_refactoring_gives_no_finding(repo):
    repo.edit(LEVEL + '    return ("grey", level), text[3:]', '    return ("grey", bytes.fromhex(digits)[0]), text[3:]')
    subject = repo.run(status=0)
    assert subject["findings"] == subject["flaky"] == []
    assert repo.comment.startswith("### ✅ Compás CI: Passed\n")


def test_three_faults_give_three_findings(repo):
    repo.edit(LEVEL, "    level = int(digits, 16) // 0\n")
    repo.edit("    return body, rest", "    return body.upper(), rest")
    repo.edit("    return int(found[0]),", "    return abs(int(found[0])),")
    found = {(f["kind"], *f["features"]) for f in repo.run(status=1, inputs=400)["findings"]}
    assert found == {
        ("crash", "value=colour"),
        ("changed", "value=text"),
        ("changed", "number.minus=present", "value=number"),
    }


def test_an_old_crash_fails_nothing_and_is_published_nowhere(repo):
    repo.edit(LEVEL, "    level = {}['secret' + digits]\n")
    repo.commit()
    repo.edit("    digits = text[1:3]\n", "    # Moves the crash down.\n\n    digits = text[1:][:2]\n")
    finding = only(repo.run(status=0))
    assert (finding["kind"], finding["new"], finding["input"], finding["features"]) == ("crash", False, None, [])
    written = [path.read_text() for path in (repo.root / "compas-out").rglob("*") if path.is_file()]
    assert not any("secret" in text or "KeyError" in text for text in [*written, repo.output])
    assert "1 failure that the base also has" in repo.comment
    assert "secret" in only(repo.run("--disclose", status=0))["head"]


def test_an_old_crash_stays_old_when_its_function_is_renamed(repo):
    repo.edit(LEVEL, "    level = [][0]\n")
    repo.commit()
    repo.write(FILE, repo.read(FILE).replace("parse_colour", "read_colour"))
    assert only(repo.run(status=0))["new"] is False


def test_the_same_input_crashing_differently_is_new(repo):
    repo.edit(LEVEL, "    level = [][0]\n")
    repo.commit()
    repo.edit("    digits = text[1:3]\n", "    digits = text[1:3] + [][0]\n")
    assert only(repo.run(status=1))["new"] is True


def test_an_id_survives_moved_lines_and_can_be_accepted(repo):
    repo.edit(LEVEL, "    level = 1 // 0\n")
    name = only(repo.run(status=1))["id"]
    repo.edit("import re\n", "import re\n\n\n")
    assert only(repo.run("--seed", 5, "--out", "compas-out", status=1))["id"] == name
    repo.write("compas.yml", repo.read("compas.yml") + f"accept: [{name}]\n")
    assert only(repo.run(status=0))["accepted"]
    assert "adds to `accept`" in repo.comment


@pytest.mark.parametrize(
    "line",
    ["    level = 1 // (os.urandom(1)[0] % 3)\n", "    level = os.urandom(8)\n", "    level = SALT\n"],
    ids=["fails at random", "varies by call", "varies by process"],
)
def test_a_flaky_failure_fails_nothing(repo, line):
    repo.configure("fail-on: [crash, changed]\n")
    repo.edit("import re\n", "import os\nimport re\n\nSALT = os.urandom(8)\n")
    if "SALT" in line:
        repo.edit(LEVEL, line)
        repo.commit()
        repo.edit("text[1:3]", "text[1:][:2]")
    else:
        repo.edit(LEVEL, line)
    subject = repo.run(status=0)
    assert not [finding for finding in subject["findings"] if finding["kind"] in ("crash", "changed")]
    assert subject["flaky"]
    assert "flaky" in repo.comment
    assert ("`ZeroDivisionError` in `src/kv/parser.py::parse_colour`" in repo.comment) == ("//" in line)


def test_a_fault_in_an_error_path_is_found(repo):
    repo.edit('raise KvError("bad colour")', 'raise KvError("bad colour " + len(digits))')
    finding = only(repo.run(status=1))
    assert (finding["kind"], finding["origin"]) == ("crash", "mutated")
    assert finding["size"] <= len("loud\n=$")


def test_refusing_more_malformed_input_passes(repo):
    repo.edit("        if strict:\n", "        if not key:\n            raise KvError('no key')\n        if strict:\n")
    subject = repo.run(status=0, inputs=1500)
    assert {(f["kind"], f["origin"], f["fails"]) for f in subject["findings"]} == {("rejected", "mutated", False)}


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("__import__('ctypes').string_at(0)", "SIGSEGV"),
        ("__import__('os')._exit(0)", "status 0"),
        ("__import__('sys').exit(3)", "SystemExit"),
        ("bytearray(150 << 20)", "MemoryError"),
    ],
)
def test_a_death_costs_one_input(repo, fault, said):
    repo.write("compas.yml", repo.read("compas.yml") + "    memory: 50\n")
    repo.commit()
    repo.edit(LEVEL, f"    level = int(digits, 16)\n    level < 200 or {fault}\n")
    subject = repo.run(status=1, inputs=60)
    assert subject["inputs"] == 60
    assert said in only(subject)["head"]


def test_a_noisy_harness_that_starts_processes_leaves_none(repo):
    pids = repo.root.parent / "pids"
    repo.edit(
        "    return kv.loads",
        "    import os, subprocess\n"
        "    print('::error::noise'); os.write(1, b'x' * 99999); os.write(2, b'y')\n"
        "    child = subprocess.Popen(['sleep', '60'], start_new_session=True)\n"
        f"    print(child.pid, file=open({str(pids)!r}, 'a'))\n"
        "    return kv.loads",
        "fuzz/harness.py",
    )
    done = repo.process("run", "--base", "HEAD", "--inputs", "10")
    assert done.status == 0
    assert "noise" not in done.output
    for pid in map(int, pids.read_text().split()):
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_one_worker_or_two_give_the_same_result(repo):
    repo.edit("    return body, rest", "    return body[0], rest")
    repo.edit('raise KvError("bad colour")', 'raise KvError("no colour")')
    texts = []
    for jobs, out in ((1, "one"), (2, "two")):
        done = repo.process(
            "run", "--base", "HEAD", "--inputs", 900, "--seed", 3, "-j", jobs, "--out", repo.root.parent / out
        )
        assert done.status == 1
        texts.append((repo.root.parent / out / "result.json").read_text())
    assert texts[0] == texts[1]


def test_an_unreached_line_is_named_with_its_nearest_feature(repo):
    repo.edit(LEVEL, LEVEL + "    if level > 300:\n        level = 300\n")
    subject = repo.run(status=0, inputs=500)
    missed = [line for line in subject["changed"] if not line["reached"]]
    assert [(line["line"], line["nearest"]) for line in missed] == [(repo.line("level = 300"), ["value=colour"])]
    assert repo.comment.startswith("### ⚠️ Compás CI: Passed, with 1 changed line not reached: add a test")
    assert not subject["left_out"]


def test_the_run_stops_by_itself_once_the_change_is_exercised(repo):
    repo.edit("text[1:3]", "text[1:][:2]")
    subject = repo.run(status=0, inputs=None)
    assert subject["stopped"] == "exercised" and 2000 <= subject["inputs"] < 4000
    assert subject["ran"][0]["slice"] == ["value=colour"]
    assert subject["depth"] > 3


def test_a_docs_change_runs_nothing(repo):
    repo.write("README.md", "More.\n")
    subject = repo.run(status=0)
    assert (subject["plan"]["mode"], subject["inputs"]) == ("none", 0)
    assert json.loads(repo.read("compas-out/result.json"))["verdict"] == "skip"


def test_a_file_that_no_longer_parses_fails(repo):
    repo.edit("def parse_colour(text):", "def parse_colour(text:")
    finding = only(repo.run(status=1))
    assert finding["head"].startswith("SyntaxError")
    assert finding["place"]["file"] == FILE


def test_refusing_everything_is_a_finding_if_the_base_did_not(repo):
    repo.edit('if mode not in ("plain", "loud"):', "if mode:")
    assert only(repo.run(status=1))["kind"] == "rejected"


@pytest.mark.parametrize(
    ("harness", "said"),
    [
        ("import kv\ndef read(data):\n    raise kv.KvError('no')\n", "accepted none"),
        ("import kv\ndef read():\n    pass\n", "accepted none"),
        ("import kv\ndef read(data):\n    return len(data)\n", "ran no Python code in `sources`"),
        ("import missing_module\n", "does not load: ModuleNotFoundError"),
    ],
)
def test_a_useless_harness_is_an_error_and_leaves_no_verdict(repo, harness, said):
    repo.write("compas-out/result.json", '{"format": 1, "verdict": "pass", "subjects": []}')
    repo.write("fuzz/harness.py", harness)
    repo.commit()
    repo.edit("text[1:3]", "text[1:][:2]")
    repo.run(status=2)
    assert said in repo.output
    assert not (repo.root / "compas-out/result.json").exists()
    assert said in repo.compas("map", "build").output


def test_a_change_cannot_deselect_itself(repo):
    repo.edit(LEVEL, "    level = 1 // 0\n")
    repo.write("maps/kv.json", repo.read("maps/kv.json").replace("value=colour", "value=text"))
    repo.write("compas.yml", repo.read("compas.yml") + "fail-on: []\n")
    assert repo.run(status=1)["plan"]["features"] == ["value=colour"]
    assert "the base's map was used" in repo.comment
    assert "edits `fail-on`" in repo.comment


def test_the_checkout_is_left_alone(repo):
    repo.edit(LEVEL, "    level = 1 // 0\n")
    before = {path: path.stat().st_mtime_ns for path in repo.root.rglob("*") if path.is_file()}
    time.sleep(0.01)
    assert repo.compas("run", "--base", "HEAD", "--inputs", 50, "--out", repo.root.parent / "out").status == 1
    assert {path: path.stat().st_mtime_ns for path in repo.root.rglob("*") if path.is_file()} == before


def test_an_owner_is_named_but_mentioned_only_if_asked(repo):
    repo.write(".github/CODEOWNERS", "* @all\n/src/kv/ @org/parsers # comment\n/docs/ @writers\n")
    repo.commit()
    repo.edit(LEVEL, "    level = 1 // 0\n")
    assert only(repo.run(status=1))["owners"] == ["@org/parsers"]
    assert "owner `@org/parsers`" in repo.comment
    repo.write("compas.yml", repo.read("compas.yml") + "mention-owners: true\n")
    repo.run(status=1)
    assert "owner @org/parsers" in repo.comment


def test_seed_files_are_replayed(repo):
    repo.write("samples/long one.kv", "plain\nUPPERCASE=1\n")
    repo.configure("    seeds: [samples]\n")
    repo.edit(
        "        pairs.append((key, value))", "        assert key != 'UPPERCASE'\n        pairs.append((key, value))"
    )
    finding = only(repo.run(status=1))
    assert finding["origin"] == "valid"
    assert "UPPERCASE=1" in repo.read(f"compas-out/{finding['input']}")


def test_an_atheris_harness_works(repo):
    repo.write(
        "fuzz/harness.py",
        "import sys\nimport atheris\nwith atheris.instrument_imports():\n    import kv\n"
        "@atheris.instrument_func\ndef read(data):\n    fdp = atheris.FuzzedDataProvider(data)\n"
        "    try:\n        kv.loads(fdp.ConsumeUnicodeNoSurrogates(sys.maxsize))\n"
        "    except kv.KvError:\n        pass\n"
        "atheris.Setup(sys.argv, read)\natheris.Fuzz()\n",
    )
    repo.commit()
    repo.edit(LEVEL, "    level = 1 // 0\n")
    assert only(repo.run(status=1))["features"] == ["value=colour"]


def test_an_option_is_a_feature(repo):
    repo.configure("    options:\n      strict: [false, true]\n")
    assert repo.compas("map", "build", "--inputs", 400).status == 0
    repo.commit()
    assert "Exclusive to strict=true" in repo.compas("why", f"{FILE}:{repo.line('rest.strip()')}").output
    repo.edit("rest.strip()", "rest.stirp()")
    subject = repo.run(status=1)
    assert subject["plan"]["slices"] == [["strict=true"]]
    assert (only(subject)["features"], only(subject)["options"]) == (["strict=true"], {"strict": True})


def test_a_command_with_a_build_is_a_subject(repo):
    repo.write("tool/check.in", '#!/bin/sh\ngrep -c "=" "$1"\n')
    repo.write(".gitignore", "check\n")
    repo.write(
        "compas.yml",
        "subjects:\n  tool:\n    spec: fuzz/kv.fan\n    command: [./check, '{file}']\n    sources: [tool]\n"
        "    build: cp tool/check.in check && chmod +x check\n",
    )
    repo.commit()
    repo.edit("grep -c", "grep -q '=\\$' \"$1\" && kill -SEGV $$\ngrep -c", "tool/check.in")
    subject = repo.run(status=1, inputs=30)
    assert subject["plan"]["mode"] == "all"
    assert (only(subject)["head"], only(subject)["features"]) == ("SIGSEGV", ["value=colour"])
    assert "a command's lines cannot be traced" in repo.comment


def test_a_complaint_on_standard_output_is_shown(repo):
    repo.write("check", "#!/bin/sh\nexit 0\n")
    (repo.root / "check").chmod(0o755)
    repo.write("compas.yml", "subjects:\n  tool: {spec: fuzz/kv.fan, command: [./check], sources: [check]}\n")
    repo.commit()
    repo.edit("exit 0", "grep -q loud || exit 0\necho too loud\nexit 3", "check")
    repo.run(status=1, inputs=10)
    assert "exit status 3, after printing: too loud" in repo.comment


def test_a_broken_config_leaves_no_earlier_verdict(repo):
    repo.run(status=0)
    repo.write("compas.yml", "subjekts: 1\n")
    repo.run(status=2)
    assert not [path for path in (repo.root / "compas-out").iterdir() if path.name != ".gitignore"]


def test_a_path_in_the_config_that_matches_nothing_is_named(repo):
    repo.edit("[src]", "[src, scr]", "compas.yml")
    repo.configure("    watch: [fuzz, '**/*.md', 'src/**/*.py', 'src/*.csv']\n")
    notes = repo.run(status=0)["notes"]
    assert [note.partition(" matches")[0] for note in notes] == ["`src/*.csv` in `watch`", "`scr` in `pythonpath`"]


def test_a_finding_is_known_by_its_folders_name_too(repo):
    repo.edit(LEVEL, "    level = 1 // 0\n")
    name, config = f"kv-{only(repo.run(status=1))['id']}", repo.read("compas.yml")
    assert repo.compas("replay", name).status == 1
    assert "nor the id of one" in repo.compas("replay", "0123456789").output
    repo.write("compas.yml", f"{config}accept: [{name}]\n")
    assert only(repo.run(status=0))["accepted"]
    repo.write("compas.yml", f"{config}accept: [{name[:-1]}]\n")
    repo.run(status=2)
    assert "compas.yml:8" in repo.output and "not the id of a finding" in repo.output


def test_one_cause_of_refusals_at_many_places_is_one_finding(repo):
    repo.edit(LEVEL, LEVEL + "    (parse_number if level % 2 else parse_text)('x')\n")
    finding = only(repo.run(status=1))
    assert (finding["kind"], finding["features"]) == ("rejected", ["value=colour"])


def test_refusals_by_other_changed_code_stay_apart(repo):
    repo.edit(LEVEL, LEVEL + "    parse_text('x')\n")
    repo.edit("key.upper()", "parse_number(key)")
    findings = repo.run(status=1)["findings"]
    assert sorted(finding["features"] for finding in findings) == [["mode=loud"], ["value=colour"]]
