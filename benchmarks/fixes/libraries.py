"""The libraries: where their code and tests lie, and how they refuse an input."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Library:
    name: str
    """That of its clone."""
    package: str
    rejects: tuple[str, ...]
    homes: tuple[str, ...]
    """Where the package has lain. At each commit, the first of these that exists is taken."""
    inner_tests: tuple[str, ...] = ()
    """Tests that once lay inside the package, as patterns of its entries."""
    submodules: dict[str, str] = field(default_factory=dict)
    """For each submodule among the tests, the name of its clone."""
    tests: str = "tests"
    is_compiled: bool = False
    """Its compiled modules are those of the next release, which is installed beside the clones as `name-version`."""

    @property
    def preamble(self) -> str:
        """What makes a bundled harness run on old commits."""
        path = Path(__file__).parent / "harnesses" / f"older_{self.package}.py"
        return path.read_text(encoding="utf-8") if path.exists() else ""

    @property
    def harness(self) -> Path:
        return Path(__file__).parent / "harnesses" / f"read_{self.package}.py"


_NOT_TEXT = "UnicodeDecodeError"
LIBRARIES = {
    library.name: library
    for library in (
        Library("cbor2", "cbor2", ("cbor2.CBORDecodeError",), homes=("cbor2",)),
        Library("dnspython", "dns", ("dns.exception.DNSException", _NOT_TEXT), homes=("dns",)),
        Library("markdown-it-py", "markdown_it", (_NOT_TEXT,), homes=("markdown_it",)),
        Library("pyyaml", "yaml", ("yaml.YAMLError",), homes=("lib3/yaml", "lib/yaml")),
        Library("mistune", "mistune", (_NOT_TEXT,), homes=("src/mistune",)),
        Library("sqlparse", "sqlparse", ("sqlparse.exceptions.SQLParseError", _NOT_TEXT), homes=("sqlparse",)),
        Library("pypdf", "pypdf", (), homes=("pypdf",)),
        Library("pillow", "PIL", (), homes=("src/PIL",), tests="Tests", is_compiled=True),
        Library("mutagen", "mutagen", (), homes=("mutagen",)),
        Library("pyelftools", "elftools", (), homes=("elftools",), tests="test"),
        Library(
            "tinycss2",
            "tinycss2",
            (_NOT_TEXT,),
            homes=("tinycss2",),
            inner_tests=("test*.py", "css-parsing-tests"),
            submodules={"tests/css-parsing-tests": "css-parsing-tests"},
        ),
    )
}
