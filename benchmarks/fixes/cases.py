"""The commits, which were chosen before any tool ran on them. The choice and the patterns are model-labelled.

Fixes: the seven newest of each library, going back from the last commit whose pure Python runs on 3.11.
A commit counts if it corrects how a construct that the library already had is read, and if some input then
gives the library's harness another outcome, which is no crash. Each was confirmed by such an input in plain
Python. Left out are new types and options, changed limits, upgrades to a new edition of a standard, fixes of
writers and of slowness, and commits whose message cites a fuzzer or a security advisory.

Harmless commits: the three newest of each library, none older than its oldest fix.
A commit counts if it is a refactoring, typing or a clean-up, changes a statement of a function in a module that
reads, and by its diff changes no behaviour but the wording of an error.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    library: str
    commit: str
    title: str
    construct: str = ""
    """Set if the whole fix lies in the handler of one construct."""
    patterns: tuple[str, ...] = ()
    """Regular expressions. A feature names the construct if one is found in its value, in lower case."""
    is_fix: bool = True
    """Whether it is taken back."""
    subject: str = ""
    """The bundled one that supplies spec, harness and map. Without one, the library's tests give the inputs."""
    writes: bool = False
    """The subject gets its harness's `rewrite`."""

    @property
    def name(self) -> str:
        return f"{self.library}@{self.commit}"

    @property
    def parent(self) -> str:
        return f"{self.commit}^"

    @property
    def base(self) -> str:
        """A fix is taken back; a harmless commit runs forwards."""
        return self.commit if self.is_fix else self.parent

    @property
    def head(self) -> str:
        return self.parent if self.is_fix else self.commit

    def is_named_by(self, features: Sequence[str]) -> bool:
        values = [feature.partition("=")[2].lower() for feature in features]
        return any(re.search(pattern, value) for pattern in self.patterns for value in values)


def _tag(number: int) -> str:
    """A CBOR tag above 23, by its number or its bytes."""
    return rf"^({number}|(0x)?(d8 ?)?{number:x}|\\xd8\\x{number:x})$"


_EPOCH = ("epoch", "datetime", "timestamp", r"^(0x|\\x)?c1$")
_QUOTE = ("quote", "^>")
_IDENTIFIER = ("ident", "^--?$")
_DOUBLE_QUOTED = ("double.?quote", "escape", r'^["\\]', "^/$")

# Each library's newest comes first.
FIXES = (
    Case("cbor2", "403c2ce", "shared arrays in arrays", "array", ("array", "shar", "cyclic", _tag(28), _tag(29))),
    Case("cbor2", "7c6e647", "a year out of range", "epoch time", _EPOCH),
    Case("cbor2", "4ef178b", "a time that overflows", "epoch time", _EPOCH),
    Case("cbor2", "98bdde3", "bad patterns, MIME messages and UUIDs"),
    Case("cbor2", "70aae50", "a zero denominator", "rational", ("rational", "fraction", _tag(30))),
    Case("cbor2", "8b46c76", "bad UTF-8 and bad fractions"),
    Case(
        "cbor2",
        "2a40853",
        "the minutes of a negative offset",
        "date and time",
        ("datetime", "timezone", r"^(0x|\\x)?c0$"),
    ),
    Case("dnspython", "40ff5265", "digits that are not decimal"),
    Case("dnspython", "7cc53f6b", "such digits in a TTL", "TTL", ("ttl",)),
    Case("dnspython", "9b1050da", "the scheme of DSYNC", "DSYNC", ("dsync", "notify")),
    Case("dnspython", "cbb39a95", "addresses in canonical form", "address", ("aaaa", "^a$", "ipv[46]", "address")),
    Case("dnspython", "faa18c2f", "the class before the TTL"),
    Case("dnspython", "bf8deda6", "base32 without padding", "NSEC3", ("nsec3",)),
    Case("dnspython", "4c702689", "a missing last field"),
    Case("markdown-it-py", "84dcefe", "a tab before a nested item", "list", ("list", "bullet", r"^([-+*]|\d+[.)])$")),
    Case("markdown-it-py", "2a67873", "blank lines after a quote in a list", "block quote", _QUOTE),
    Case("markdown-it-py", "448ea83", "an empty quoted line at the end", "block quote", _QUOTE),
    Case("markdown-it-py", "22a65b3", "indented code at the end", "indented code", ("code", "indent", r"^( {4}|\t)$")),
    Case("markdown-it-py", "7d44103", "HTML before headings"),
    Case("markdown-it-py", "ed48ece", "a list that looks like a table", "table", ("table", r"\|")),
    Case("markdown-it-py", "edb0143", "what ends a link's target", "link", ("link", "image", r"^!?[\[\]()<>]+$")),
    Case("pyyaml", "8f27932", "a dot without digits", "float", ("float", r"^\.(inf|nan)?$")),
    Case("pyyaml", "96d65f3", "the zone of a time", "timestamp", ("timestamp", "datetime", "timezone")),
    Case("pyyaml", "f6049c8", "an escaped slash", "double-quoted scalar", _DOUBLE_QUOTED),
    Case("pyyaml", "cf1c86c", "characters beyond 16 bits"),
    Case(
        "pyyaml",
        "c5b135f",
        "a colon in a flow scalar",
        "plain scalar in a flow",
        ("plain", "flow", "colon", r"^[\[\]{}:]$"),
    ),
    Case("pyyaml", "a0c9902", "an assertion on simple keys", "simple key", ("key", "^:$")),
    Case("pyyaml", "335c344", "an open key at the end"),
    Case("tinycss2", "7128970", "surrogates in units and functions"),
    Case("tinycss2", "305cac7", "a block inside a declaration", "declaration", ("declaration", "^[{}:;]$")),
    Case("tinycss2", "fbda0a1", "rules among declarations", "declaration", ("declaration", "^[{}:;]$")),
    Case("tinycss2", "d0fea52", "escapes in URLs", "URL", ("url",)),
    Case("tinycss2", "f3a7f4e", "strings and URLs left open"),
    Case("tinycss2", "2e79e39", "surrogates in names and at-keywords"),
    Case("tinycss2", "7db1de0", "two dashes as a name", "identifier", _IDENTIFIER),
)

HARMLESS = (
    Case("cbor2", "9ff48e3", "f-strings", is_fix=False),
    Case("cbor2", "dba7265", "more f-strings", is_fix=False),
    Case("cbor2", "b02fbd7", "f-strings for format", is_fix=False),
    Case("dnspython", "24a6731b", "modern annotations", is_fix=False),
    Case("dnspython", "8517b50c", "names without their module", is_fix=False),
    Case("dnspython", "9224e4a0", "for another type checker", is_fix=False),
    Case("markdown-it-py", "87b16e2", "simpler flanking", is_fix=False),
    Case("markdown-it-py", "a479316", "a condition returned", is_fix=False),
    Case("markdown-it-py", "c10312e", "a look-up with a default", is_fix=False),
    Case("pyyaml", "141afdd", "spelling in errors", is_fix=False),
    Case("pyyaml", "de11e43", "not in", is_fix=False),
    Case("pyyaml", "a02d17a", "a needless test", is_fix=False),
    Case("tinycss2", "b3c8ac1", "a simpler test for URLs", is_fix=False),
    Case("tinycss2", "50e3d85", "f-strings", is_fix=False),
    Case("tinycss2", "ba187d1", "no Python 2", is_fix=False),
)


def oldest_fix(library: str) -> Case:
    return [case for case in FIXES if case.library == library][-1]
