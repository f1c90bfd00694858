import pytest

from compas_ci.findings.owners import owners_of


@pytest.mark.parametrize(
    ("pattern", "owned", "other"),
    [
        ("*.py", "src/a/b.py", "src/a/b.pyc"),
        ("/src/", "src/a/b.py", "lib/src/b.py"),
        ("apps/", "lib/apps/b.py", "apps"),
        ("docs/*", "docs/a.md", "docs/deep/a.md"),
        ("**/logs", "a/b/logs/today", "a/blogs/today"),
        ("src/**/io.py", "src/io.py", "lib/src/io.py"),
        ("a?.py", "ab.py", "a/.py"),
        (r"my\ files/", "my files/a.py", "my/a.py"),
        ("a+(b).py", "a+(b).py", "aab.py"),
    ],
)
def test_patterns(pattern, owned, other):
    assert (owners_of(f"{pattern} @x", owned), owners_of(f"{pattern} @x", other)) == (("@x",), ())


def test_the_last_match_decides_even_without_an_owner():
    text = "* @all\r\n# src/ @nobody\r\nsrc/ @org/team a@example.com # @late\r\nsrc/free.py\r\n"
    owners = [owners_of(text, path) for path in ("README", "src/a.py", "src/free.py")]
    assert owners == [("@all",), ("@org/team", "a@example.com"), ()]


@pytest.mark.parametrize("owners", ["docs-team", "@docs <b>", "@docs, @more", "@", "@org/team/sub"])
def test_a_line_with_a_malformed_owner_is_skipped(owners):
    assert owners_of(f"* @all\nsrc/ {owners}\n", "src/a.py") == ("@all",)


def test_a_pattern_with_too_many_wildcards_is_skipped():
    assert owners_of("* @all\n" + "*a" * 40 + "b @x", "a" * 200) == ("@all",)
