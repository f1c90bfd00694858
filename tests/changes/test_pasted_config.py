"""A config as it arrives from a web page or a template."""

from pathlib import Path

from compas_ci.config import parse_config
from tests.support import CONFIG


def test_no_break_spaces_and_quoted_numbers():
    plain = CONFIG + "    timeout: 1.5\ninputs: 100\n"
    pasted = plain.replace(" ", "\xa0").replace("1.5", '"1.5"').replace("100", "'100'")
    config = parse_config(pasted, Path("compas.yml"))
    assert config == parse_config(plain, Path("compas.yml"))
    assert (config.inputs, config.subjects["kv"].timeout) == (100, 1.5)
