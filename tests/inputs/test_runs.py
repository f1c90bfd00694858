"""A run with no spec to go by."""

import json
import zlib

import pytest

from tests.support import FILE, SPEC

COLOUR = "    level = int(digits, 16)\n"


def shown(repo, finding):
    return (repo.root / "compas-out" / finding["input"]).read_bytes()


def test_a_sample_that_the_base_accepts_is_valid(sampled):
    sampled.edit('"[0-9a-f]{2}"', '"[0-9]{2}"')
    result = sampled.run(status=1)
    finding = result["findings"][0]
    assert (finding["kind"], finding["origin"], finding["features"]) == ("rejected", "valid", ["word=$"])
    assert len(shown(sampled, finding)) <= len("plain\n=$1f")
    assert result["plan"]["features"] == ["word=$"]
    assert f"- `word=$` from `{FILE}:" in sampled.comment


def test_refusing_only_edited_inputs_fails_nothing(sampled):
    sampled.edit(
        "        value, rest =", "        if not key:\n            raise KvError('no key')\n        value, rest ="
    )
    findings = sampled.run(status=0, inputs=1500)["findings"]
    assert [(one["kind"], one["origin"]) for one in findings] == [("rejected", "mutated")]


def test_a_deleted_guard_counts_as_reached_and_has_one_id(sampled):
    guard = "    if digits == '1f' and len(text) > 9:\n        raise KvError('too long')\n"
    sampled.edit(COLOUR, f"{guard}{COLOUR}    assert digits != '1f' or len(text) <= 9\n")
    sampled.write("tests/test_more.py", r'f("plain\nc=$1f\non=yes\n"); f("loud\nl=[$1f;1;2;3;]\n")')
    sampled.commit()
    sampled.edit(guard, "")
    (finding,) = sampled.run(status=1, inputs=100)["findings"]
    assert "Not reached" not in sampled.comment
    sampled.write("compas.yml", sampled.read("compas.yml") + f"accept: ['{finding['id']}']\n")
    sampled.run("--seed", 1, status=0, inputs=100)


def test_a_harmless_change_has_no_finding(sampled):
    """Also where most literals of the tests are no inputs."""
    sampled.write("tests/test_a.py", "".join(f"f('no input {number}')\n" for number in range(100)))
    sampled.commit()
    sampled.edit(COLOUR, "    level = int('0x' + digits, 0)\n")
    result = sampled.run(status=0, inputs=1000)
    assert (result["inputs"], result["findings"], result["changed"][0]["reached"]) == (1000, [], True)
    assert "✅" in sampled.comment


def test_feedback_gets_through_conditions_that_no_sample_meets(sampled):
    nested = ["key.startswith('@@')", "key.endswith('%')", "'TOP' in key", "'~' in rest"]
    lines = [f"        {'    ' * depth}if {condition}:\n" for depth, condition in enumerate(nested)]
    sampled.edit(
        "        value, rest =", f"{''.join(lines)}                        raise OSError\n        value, rest ="
    )
    finding = sampled.run(status=1, inputs=9000)["findings"][0]
    assert finding["kind"] == "crash" and "word=TOP" in finding["features"]
    assert len(shown(sampled, finding)) <= len("plain\n@@TOP%=~")


def test_the_pull_requests_own_test_runs_first(sampled):
    secret = f"__import__('zlib').crc32(text.encode()) == {zlib.crc32(b'$ab then more')}"
    sampled.edit(COLOUR, f"{COLOUR}    if {secret}:\n        raise OSError\n")
    sampled.write("tests/test_new.py", 'def test_new():\n    check("plain\\nk=$ab then more\\n")\n')
    assert sampled.run(status=1, inputs=2)["findings"][0]["order"] == 0


def test_deleting_a_test_does_not_hide_what_it_showed(sampled):
    sampled.edit('"[0-9a-f]{2}"', '"[0-9]{2}"')
    sampled.write("tests/test_kv.py", sampled.read("tests/test_kv.py").replace("$1f", "$11").replace("$ee", "$99"))
    assert sampled.run(status=1, inputs=60)["findings"][0]["origin"] == "valid"


def test_options_are_features_too(sampled):
    sampled.configure("    options:\n      strict: [false, true]\n")
    sampled.edit("rest = rest.strip()", "rest = rest[0]")
    finding = sampled.run(status=1, inputs=400)["findings"][0]
    assert finding["options"] == {"strict": True} and "strict=true" in finding["features"]


def test_a_dictionary_beside_the_seeds_is_read(sampled):
    sampled.write("seeds/one.kv", "plain\na=1\n")
    sampled.write("seeds/kv.dict", 'magic="xyzzy"\n')
    sampled.configure("    seeds: [seeds]\n")
    sampled.edit("    pairs = []\n", "    pairs = [1 / 0 for word in body.split('=') if sum(word.encode()) == 606]\n")
    assert sampled.run(status=1, inputs=4000)["findings"][0]["head"].startswith("ZeroDivisionError")


def test_a_spec_and_tests_serve_one_search(sampled):
    sampled.write("kv.fan", SPEC.replace(" | <colour>", ""))
    sampled.configure("    spec: kv.fan\n")
    sampled.edit(COLOUR, "    level = 1 / 0\n")
    sampled.edit("    return body, rest", "    return body[9], rest")
    findings = sampled.run(status=1, inputs=300)["findings"]
    assert sorted((one["head"].split(":")[0], one["origin"]) for one in findings) == [
        ("IndexError", "valid"),
        ("ZeroDivisionError", "valid"),
    ]


def test_any_number_of_workers_and_shards_give_one_result(sampled):
    sampled.edit(COLOUR, f"{COLOUR}    if text.endswith('  '):\n        raise OSError\n    level = min(level, 240)\n")
    for jobs in (1, 2):
        assert sampled.compas("run", "--base", "HEAD", "--inputs", 2500, "-j", jobs, "--out", f"o{jobs}").status == 1
    for part in (1, 2, 3):
        sampled.compas("run", "--base", "HEAD", "--inputs", 2500, "--shard", f"{part}/3", "--out", f"parts/{part}")
    assert sampled.compas("merge", "parts", "--out", "o3").status == 1
    results = [json.loads(sampled.read(f"o{way}/result.json")) for way in (1, 2, 3)]
    assert {one["kind"] for one in results[0]["subjects"][0]["findings"]} >= {"crash"}
    assert results[0] == results[1] == results[2]
    for finding in results[0]["subjects"][0]["findings"]:
        facts = finding["input"].removesuffix("input") + "finding.json"
        assert sampled.read(f"o3/{facts}") == sampled.read(f"o1/{facts}")


@pytest.mark.parametrize(
    ("tests", "complaint"),
    [("def test():\n    pass\n", "no sample file and no string literal"), ("check('a=1')", "accepted none of")],
)
def test_tests_without_a_usable_input_are_an_error(sampled, tests, complaint):
    sampled.write("tests/test_kv.py", tests)
    (sampled.root / "maps/kv.corpus").unlink()
    sampled.commit()
    sampled.edit(COLOUR, "    level = 0\n")
    sampled.run(status=2)
    assert complaint in sampled.output


def test_a_large_sample_is_trimmed_to_the_lines_that_reach_the_change(sampled):
    lines = [f"key={number}\n" for number in range(900)]
    sampled.write("tests/large.kv", "".join(["plain\n", *lines[:600], "rare=987654\n", *lines[600:]]))
    sampled.edit(
        "    return int(found[0])",
        "    if len(set(text)) == 6 == len(text):\n        return 0, ''\n    return int(found[0])",
    )
    sampled.commit()
    sampled.edit("return 0, ''", "return 0, text[:0]")
    sampled.run("--verbose", status=0, inputs=1200)
    assert "trimming inputs of" in sampled.output
