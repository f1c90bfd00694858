"""A source file in any language: its statements, the plain facts about each, and what a language must provide."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, Protocol

from compas_ci.languages.written import Constant, Quoted

SOURCE_LIMIT_MB = 16
BODY = "body"
"""The arm that runs when a branch's condition holds."""
OTHERWISE = "orelse"
"""The arm that runs when it does not."""
EVERY_NAME = "*"
"""What an import binds if it takes all that a module has."""
ANY_PART = "*"
"""In `Statement.uses`, the unknown start or end of a name that a macro puts together."""


def member(name: str) -> str:
    """How `Statement.uses` spells a name that is taken from an object or from another file."""
    return "." + name


class Role(StrEnum):
    FUNCTION = "function"
    COROUTINE = "coroutine"
    CLASS = "class"
    BRANCH = "branch"
    CASE = "case"
    """One of the ways on from its parent. It counts as reached when it is taken."""
    EXIT = "exit"
    """It leaves its block on purpose, as `return` and `break` do."""
    IMPORT = "import"
    DECLARATION = "declaration"
    """It has no code."""
    OTHER = "other"


class Reads(StrEnum):
    """Which docstrings a statement may read."""

    NONE = "none"
    OWN = "own"
    """That of its module or class."""
    ANY = "any"


class Import(NamedTuple):
    """Names that a statement takes from a module."""

    origin: str
    names: frozenset[tuple[str, str | None]]
    """Each with its alias, if it has one."""
    loads_only_origin: bool
    """False if the names are likely to be modules themselves."""
    is_for_types: bool
    """The origin is always loaded anyway, and serves annotations."""


Position = tuple[str, str, bool, int, int, str]
"""A statement's `scope`, `opens`, `at_import`, `line`, `end` and `arm`. Plain, since a large file has thousands."""


class Statement(ABC):
    """A simple statement, or the head of a compound one. Docstrings do not count.

    A language supplies the abstract facts. All are plain data, and most are asked of few statements.
    """

    scope: str
    """The qualified name of the function or class that it is in; empty in a module."""
    opens: str
    """The scope that it defines, if any. The second of one name ends in `#2`."""
    at_import: bool
    line: int
    end: int
    arm: str
    """The parent's block that holds it: `BODY`, `OTHERWISE`, or one of the language's own."""

    def __init__(self, number: int, parent: "Statement | None", position: Position) -> None:
        self.number = number
        self.parent = parent
        self.scope, self.opens, self.at_import, self.line, self.end, self.arm = position
        self.inside: list[Statement] = []
        """The statements directly in its blocks."""
        if parent:
            parent.inside.append(self)

    @property
    @abstractmethod
    def role(self) -> Role: ...

    @property
    @abstractmethod
    def form(self) -> str:
        """The language's own word for this sort of statement. An edit usually keeps it."""

    @property
    @abstractmethod
    def fingerprint(self) -> str:
        """What maps and findings know it by. No layout or comment changes it, nor do a few edits."""

    @property
    @abstractmethod
    def code(self) -> str:
        """Equal only for statements that the language treats alike. It holds within one run."""

    @property
    @abstractmethod
    def untyped_code(self) -> str:
        """The same without the annotations that do nothing."""

    @property
    @abstractmethod
    def binds(self) -> set[str]:
        """The names that it defines, assigns, imports or fills."""

    @property
    @abstractmethod
    def uses(self) -> set[str]:
        """The names that it reads, some of them as a `member`."""

    @property
    @abstractmethod
    def imports(self) -> Import | None:
        """None also for an import of whole modules."""

    @property
    @abstractmethod
    def packages(self) -> set[str]:
        """The top-level modules that it imports by their full names."""

    @property
    @abstractmethod
    def docstrings_read(self) -> Reads: ...

    @property
    @abstractmethod
    def is_decorated(self) -> bool:
        """Whether it is a definition that is handed to other code, which may register or replace it."""

    @property
    @abstractmethod
    def is_called_unnamed(self) -> bool:
        """Whether it defines a method that the language itself calls, such as a constructor."""

    @property
    def settings(self) -> set[str]:
        """The parameters with a default of the function that it defines."""
        return set()

    @property
    def is_branch(self) -> bool:
        return self.role is Role.BRANCH

    @property
    def is_definition(self) -> bool:
        return bool(self.opens)

    @property
    def is_silent(self) -> bool:
        """Whether it has no code, so that no trace ever shows it."""
        return self.role is Role.DECLARATION

    @property
    def enclosing(self) -> "Statement | None":
        """The parent, if that is in the same function."""
        return self.parent if self.parent and not self.parent.opens else None

    def block(self, arm: str) -> list["Statement"]:
        return [statement for statement in self.inside if statement.arm == arm]

    def descendants(self) -> Iterator["Statement"]:
        for statement in self.inside:
            yield statement
            yield from statement.descendants()


class Source:
    wording = ""
    """A digest of all tokens in order, for a language in which statements alone do not settle the meaning."""

    def __init__(
        self,
        language: "Language",
        text: str,
        statements: Sequence[Statement],
        docstrings: Mapping[str, tuple[int, str]],
    ) -> None:
        self.language = language
        self.docstrings = docstrings
        """By scope: the line and the text."""
        self.lines = text.split("\n")
        self.statements = list(statements)
        self.scopes: dict[str, list[Statement]] = {"": []}
        """The statements of each function and class, and (under "") of the module, in order."""
        self.definitions: dict[str, Statement] = {}
        for statement in statements:
            self.scopes[statement.scope].append(statement)
            if statement.opens:
                self.scopes[statement.opens] = []
                self.definitions[statement.opens] = statement

    @cached_property
    def functions(self) -> dict[str, list[Statement]]:
        """The scopes that run after import."""
        return {name: found for name, found in self.scopes.items() if found and not found[0].at_import}

    @cached_property
    def users(self) -> dict[str, list[Statement]]:
        """The statements that use each name."""
        table: dict[str, list[Statement]] = {}
        for statement in self.statements:
            for name in statement.uses:
                table.setdefault(name, []).append(statement)
        return table

    @cached_property
    def _by_line(self) -> dict[int, list[Statement]]:
        table: dict[int, list[Statement]] = {}
        for statement in self.statements:
            for line in range(statement.line, statement.end + 1):
                table.setdefault(line, []).append(statement)
        return table

    def at(self, line: int) -> list[Statement]:
        return self._by_line.get(line, [])

    def text(self, line: int) -> str:
        return self.lines[line - 1].strip() if 0 < line <= len(self.lines) else ""

    def skipped(self, start: int, end: int) -> Iterator[Statement]:
        """The branches whose condition was false, if a trace steps from one line to the other."""
        for branch in self.at(start):
            body = branch.block(BODY) if branch.is_branch else []
            if body and not branch.line <= end <= max(body[0].end, branch.end):
                inner = (statement for top in body for statement in (top, *top.descendants()))
                if not any(statement.line <= end <= statement.end for statement in inner):
                    yield branch


class Language(Protocol):
    is_compiled: bool
    """Then a name means the same in all files, and nothing outside a function runs."""

    def run_by(self, interpreter: str) -> "Language":
        """The language with the syntax that this program accepts."""

    def owns(self, path: str) -> bool:
        """Whether the file is a source in this language."""

    def is_side_file(self, path: str) -> bool:
        """Whether the file comes with sources but changes nothing that they do, as a stub or a cache."""

    def passes_imports_on(self, path: str) -> bool:
        """Whether other files take from this one the names that it imports."""

    def decode(self, data: bytes) -> str:
        """A file's text, with plain line ends, to show or search. It is empty if the file names no usable encoding."""

    def encode(self, text: str, like: bytes) -> bytes:
        """A file in the encoding of another, which has some text."""

    def parse(self, data: bytes) -> Source:
        """Raises `SyntaxError`."""

    def check(self, data: bytes) -> None:
        """Raises `SyntaxError` also for a file that parses but does not compile."""

    def constants(self, data: bytes) -> Sequence[Constant]:
        """Of a parser's file; none if it does not parse."""

    def literals(self, data: bytes) -> Sequence[Quoted] | None:
        """Of a file of test code; None if it does not parse."""

    # A patch that fits no file at hand has only its lines to go by.

    def line_is_code(self, line: str) -> bool:
        """Whether it is neither blank nor a comment that does nothing."""

    def line_runs_at_import(self, line: str) -> bool:
        """Whether a line of code is outside every definition."""

    def line_fingerprint(self, line: str) -> str | None:
        """Of the statement that the line holds or begins, if it stands by itself."""

    def line_defines(self, line: str) -> str | None:
        """The name of the function or class that the line begins."""
