"""The stand-in for Atheris, beside the real one where that is installed."""

import sys

import pytest

from compas_ci.execution.worker.atheris import FuzzedDataProvider

DOCUMENT = "key = 'é'\n".encode() * 9
QUESTIONS = {
    "ConsumeBytes": (5,),
    "ConsumeUnicode": (5,),
    "ConsumeUnicodeNoSurrogates": (5,),
    "ConsumeString": (5,),
    "ConsumeInt": (2,),
    "ConsumeUInt": (2,),
    "ConsumeIntInRange": (3, 9),
    "ConsumeIntList": (3, 2),
    "ConsumeIntListInRange": (3, 3, 9),
    "ConsumeFloat": (),
    "ConsumeRegularFloat": (),
    "ConsumeProbability": (),
    "ConsumeFloatInRange": (3, 9),
    "ConsumeFloatList": (3,),
    "ConsumeRegularFloatList": (3,),
    "ConsumeProbabilityList": (3,),
    "ConsumeFloatListInRange": (3, 3, 9),
    "ConsumeBool": (),
    "PickValueInList": (["a", "b"],),
}


def shape(answer):
    return [type(item) for item in answer] if isinstance(answer, list) else type(answer)


@pytest.mark.parametrize("data", [DOCUMENT, b""])
def test_each_method_answers_with_the_type_that_atheris_does(data):
    real = pytest.importorskip("atheris").FuzzedDataProvider
    assert {name for name in dir(real) if not name.startswith("_")} == {*QUESTIONS, "buffer", "remaining_bytes"}
    for name, arguments in (QUESTIONS | {"buffer": (), "remaining_bytes": ()}).items():
        ours, theirs = (getattr(provider(data), name)(*arguments) for provider in (FuzzedDataProvider, real))
        assert shape(ours) == shape(theirs), name
    for provider in (FuzzedDataProvider, real):
        with pytest.raises(RuntimeError):
            provider(data).ConsumeIntInRange(2, 1)


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_loop_over_any_method_uses_the_input_up(name):
    provider = FuzzedDataProvider(DOCUMENT)
    answers = []
    while provider.remaining_bytes():
        answers.append(getattr(provider, name)(*QUESTIONS[name]))
        assert len(answers) <= len(DOCUMENT)
    if name == "ConsumeBytes":
        assert b"".join(answers) == DOCUMENT
    if name == "ConsumeUnicode":
        assert "".join(answers) == DOCUMENT.decode()


def test_earlier_fields_leave_the_document_whole():
    provider = FuzzedDataProvider(DOCUMENT)
    provider.ConsumeUnicodeNoSurrogates(40)
    assert type(provider.ConsumeFloat()) is float
    assert provider.ConsumeString(sys.maxsize) == DOCUMENT.decode()
    assert provider.ConsumeBytes(provider.ConsumeIntInRange(0, 4096)) == DOCUMENT
    assert provider.ConsumeBytes(provider.remaining_bytes()) == DOCUMENT


def test_a_harness_that_never_takes_the_whole_input_is_named(repo):
    taken = "atheris.FuzzedDataProvider(data).ConsumeString(6)"
    repo.write("fuzz/harness.py", f"import atheris, kv\n\ndef read(data):\n    return kv.loads({taken}[:5].strip())\n")
    repo.commit()
    repo.edit("pairs = []", "pairs = list()")
    repo.run(status=0, inputs=20)
    assert "took the whole input" in repo.comment
