"""What a run says of its own: the features that it saw, and why a line stayed unreached."""

from tests.support import FILE

COLOUR = "    level = int(digits, 16)\n"


def test_a_function_that_the_harness_never_calls_gets_its_public_caller(repo):
    repo.write(FILE, repo.read(FILE) + "\n\ndef _quoted(key):\n    return repr(key)\n")
    repo.edit('f"{key}={value}"', 'f"{_quoted(key)}={value}"')
    repo.commit()
    repo.edit("return repr(key)", "return ascii(key)")
    (line,) = repo.run(status=0)["changed"]
    assert (line["obstacle"]["uncalled"], line["obstacle"]["caller"]) == ("_quoted", "dumps")
    assert "not reached: have the harness call `dumps`" in repo.comment.splitlines()[0]
    assert "(the harness never calls `_quoted`)" in repo.comment


def test_a_line_behind_an_option_names_it(repo):
    repo.edit("rest = rest.strip()", "rest = rest.lstrip()")
    (line,) = repo.run(status=0)["changed"]
    assert line["obstacle"]["option"] == "strict"
    assert "have the harness vary `strict`" in repo.comment.splitlines()[0]


def test_a_condition_that_was_never_true_says_what_it_compared(repo):
    repo.edit(COLOUR, f"{COLOUR}    if level > 255:\n        level = 255\n")
    result = repo.run(status=0, inputs=1500)
    condition = result["changed"][1]["obstacle"]["condition"]
    assert (condition["line"], condition["text"], condition["never"]) == (repo.line("> 255"), "level > 255", True)
    assert "255" in condition["compared"]
    assert "(`level > 255` was never true; it compared `" in repo.comment
    assert "one way only" not in repo.comment


def test_a_changed_condition_that_went_one_way_is_named(repo):
    repo.edit(COLOUR, f"{COLOUR}    if level < 256:\n        level += 0\n")
    (function,) = repo.run(status=0, inputs=800)["functions"]
    assert [(one["text"], one["never"]) for one in function["one_sided"]] == [("level < 256", False)]
    assert "Tested one way only: `level < 256` was never false at" in repo.comment


def test_a_new_keyword_that_the_spec_lacks_is_reached(repo):
    repo.edit(
        "    return parse_number(text)",
        "    if text.startswith('void'):\n        raise OSError\n    return parse_number(text)",
    )
    (finding,) = repo.run(status=1, inputs=1500)["findings"]
    assert b"void" in (repo.root / "compas-out" / finding["input"]).read_bytes()


def test_the_inputs_that_differ_name_a_line_that_all_pass(repo):
    repo.edit("key, _, rest = line.partition", "key, _, rest = line.replace('$', '$ ').partition")
    result = repo.run(status=1, inputs=600)
    assert (result["plan"]["mode"], result["plan"]["features"]) == ("cover", [])
    assert result["observed"][0]["slices"] == [["value=colour"]]
    assert "\n- `value=colour`" in repo.comment


def test_an_unreached_line_leaves_a_precise_plan_as_it_is(repo):
    repo.edit(COLOUR, "    level = int('0x' + digits, 0)\n")
    repo.edit('"".join(f"', '" ".join(f"')
    plan = repo.plan()
    assert (plan["mode"], plan["features"]) == ("slices", ["value=colour"])
    assert "which no known input reaches" in repo.compas("select", "--base", "HEAD").output


def test_a_new_entry_of_a_table_names_the_inputs_that_use_it(repo):
    repo.edit('mode not in ("plain", "loud")', "mode not in MODES or not MODES[mode]")
    repo.edit("FLAGS = ", 'MODES = {\n    "plain": 1,\n    "loud": 2,\n}\nFLAGS = ')
    assert repo.compas("map", "build", "--inputs", 600, "-j", 1).status == 0
    repo.commit()
    repo.edit('"loud": 2', '"loud": 3')
    assert repo.run(status=0, inputs=600)["observed"][0]["slices"] == [["mode=loud"]]


def test_an_option_that_a_private_function_is_handed_is_named(repo):
    helper = "def _finished(value, hook):\n    if hook:\n        return hook(value)\n    return value\n"
    repo.write(
        FILE, f"{repo.read(FILE)}\n\n{helper}\n\ndef finish(value, hook=None):\n    return _finished(value, hook)\n"
    )
    repo.edit(COLOUR, "    level = finish(int(digits, 16))\n")
    repo.commit()
    repo.edit("return hook(value)", "return hook(value) or 0")
    assert repo.run(status=0)["changed"][0]["obstacle"]["option"] == "hook"


def test_an_option_is_not_blamed_for_another_part_of_its_condition(repo):
    helper = "def finish(value, clamps=True):\n    if clamps and str(value) == 'never':\n        return 0\n"
    repo.write(FILE, f"{repo.read(FILE)}\n\n{helper}    return value\n")
    repo.edit(COLOUR, "    level = finish(int(digits, 16))\n")
    repo.commit()
    repo.edit("'never':\n        return 0", "'never':\n        return 1")
    obstacle = repo.run(status=0, inputs=600)["changed"][0]["obstacle"]
    assert not obstacle.get("option") and obstacle["condition"]["text"] == "str(value) == 'never'"
