import pytest

from compas_ci.config import load_config
from compas_ci.errors import CompasError
from tests.support import CONFIG


def load(tmp_path, content):
    (tmp_path / "compas.yml").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_config(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_config_as_people_save_it(tmp_path, encoding, newline):
    text = "# Compás\n" + CONFIG.replace("[src/kv]", "src\\análisis léxico")
    subject = load(tmp_path, text.replace("\n", newline).encode(encoding)).subjects["kv"]
    assert (subject.sources, subject.rejects) == (("src/análisis léxico",), ("kv.KvError",))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (CONFIG.replace("rejects", "reject"), r"compas.yml:7: unknown key `reject`.*Did you mean `rejects`"),
        (CONFIG + "fail-on: [crush]\n", r"compas.yml:8: `crush` is not a kind.*Did you mean `crash`"),
        (CONFIG + "    spec: other.fan\n", r"compas.yml:8: `spec` is given twice"),
        (CONFIG + "    timeout: soon\n", r"compas.yml:8: `timeout` must be a number"),
        (CONFIG + "    options: {strict: true}\n", r"compas.yml:8: the option `strict` needs a list"),
        (CONFIG + "    command: [x]\n", r"either `harness` or `command`"),
        (CONFIG.replace("    sources: [src/kv]\n", ""), r"compas.yml:3: the subject `kv` needs `sources`"),
        (CONFIG.replace(".py:read", ".py"), r"compas.yml:4: `harness` must be"),
        (CONFIG.replace("  kv:", "  ../kv:"), r"`../kv` cannot name a subject"),
        (CONFIG.replace("    spec", "\tspec"), r"compas.yml:3: .*spaces, not tabs"),
        *((CONFIG + f"maps: {to}\n", r"compas.yml:8: `maps` must be a folder") for to in ("/a", "a/../..", ".")),
        ("- a\n", r"compas.yml:1: the config must be a mapping"),
        ("# Nothing.\n", r"compas.yml is empty"),
        ("subjects: " + "[" * 100_000, r"compas.yml: the YAML is nested too deeply"),
        ("#" * 2_000_000, r"larger than the limit of 1 MB"),
    ],
    ids=lambda value: value[-24:].replace("\n", " "),
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, said):
    with pytest.raises(CompasError, match=said):
        load(tmp_path, text)


def test_subjects_can_share_settings_by_anchor(tmp_path):
    config = load(tmp_path, CONFIG.replace("  kv:", "  kv: &shared") + "  other:\n    <<: *shared\n    spec: b.fan\n")
    assert (config.subjects["other"].spec, config.subjects["other"].sources) == ("b.fan", ("src/kv",))


def test_an_id_that_looks_like_a_number_stays_text(tmp_path):
    assert load(tmp_path, CONFIG + "accept: [0012345678, 12e3456789]\n").accept == ("0012345678", "12e3456789")
