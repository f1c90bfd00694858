"""The bundled protocol specs, against the real servers."""

import pytest

import compas_ci
from compas_ci.spec.load import load
from compas_ci.spec.replies import Referee


@pytest.mark.parametrize("name", ["http", "smtp"])
def test_the_server_answers_as_the_spec_says(name):
    referee = Referee(load(f"builtin:{name}"), "Client")
    talk = compas_ci.bundled_harness(name)
    for sample in compas_ci.generate(f"builtin:{name}", count=20):
        verdict = referee.judge(sample.messages, b"".join(talk(sample.messages)))
        assert (verdict.breach, verdict.sent) == ("", len(sample.messages)), sample.messages


def test_a_damaged_form_of_a_chunks_size_is_no_format():
    names = {}
    exec(load("builtin:http").python, names)
    assert names["framed"](b"%999x %x", b"", b"a") == b"%999x 1\r\na\r\n"
