"""A spec as plain data, so that only loading it needs Fandango.

Expressions compare by identity: each one is a *site*, a place in the grammar.
"""

from dataclasses import dataclass

from compas_ci.model.clauses import Clause, Code


@dataclass(frozen=True, eq=False, slots=True)
class Literal:
    value: str | bytes


@dataclass(frozen=True, eq=False, slots=True)
class Bit:
    value: int


@dataclass(frozen=True, eq=False, slots=True)
class Pattern:
    source: str | bytes
    unless: str = ""
    """A text that begins with a match of this is never drawn, as a keyword is not for a name."""


@dataclass(frozen=True, eq=False, slots=True)
class Ref:
    name: str
    key: str
    """The entry of `Grammar.rules` that is meant; see `Rule`."""
    sender: str = ""
    """In a protocol spec: the party that sends this as one message."""
    receiver: str = ""


@dataclass(frozen=True, eq=False, slots=True)
class Seq:
    items: tuple["Expr", ...]
    shuffled: bool = False
    """A permutation: the items come in any order."""


@dataclass(frozen=True, eq=False, slots=True)
class Alt:
    items: tuple["Expr", ...]
    name: str = ""
    """Of the feature, where the notation has one."""
    labels: tuple[str, ...] = ()
    """Likewise for the branches. An empty one is left to the branch's own words."""
    weights: tuple[float, ...] = ()
    """How often each branch is drawn, if not equally."""


@dataclass(frozen=True, eq=False, slots=True)
class Repeat:
    item: "Expr"
    low: int
    high: int | None
    bounds: tuple[Code, Code] | None = None
    """For a computed repetition: the code that gives the least and the greatest count."""
    is_data: bool = False
    """Never a feature."""


@dataclass(frozen=True, eq=False, slots=True)
class Call:
    """A generator: Python turns the drawn `args` into a text that must parse as `output`."""

    rule: str
    code: Code
    args: tuple[Ref, ...]
    output: "Expr"


Expr = Literal | Bit | Pattern | Ref | Seq | Alt | Repeat | Call


@dataclass(frozen=True, slots=True)
class Rule:
    """One symbol in one context.

    Fandango does not call a generator below another one's output, nor below one of its own
    arguments. Each such context gets its own copy of the rule, under a key of its own, so that
    nothing after loading has to look at the path.
    """

    name: str
    body: Expr
    standard: bool = False
    """From Fandango's standard library."""
    observed: bool = False
    """Below a generator's output, where choices can be seen but not steered."""
    generator: Code | None = None
    """The symbol's generator, whether or not this context calls it."""


@dataclass(frozen=True, slots=True)
class Grammar:
    name: str
    start: Ref
    rules: dict[str, Rule]
    clauses: tuple[Clause, ...] = ()
    python: str = ""
    files: tuple[tuple[str, str], ...] = ()
    """The path and digest of the spec's file, then of each included one."""
    statements: tuple[tuple[str, str], ...] = ()
    """Each statement of `python` as it stands there, and as the spec has it, with its comments."""
    warnings: tuple[str, ...] = ()
    """What reading the spec found doubtful. Each is a sentence that starts with its place."""
    is_borrowed: bool = False
    """Some rules were written for a parser, in another notation. They allow more than anyone wants generated."""
    schemas: tuple[tuple[str, str], ...] = ()
    """Where rules cannot say all that a JSON Schema does: the schema to check by, then each document by its address."""
    party: str = ""
    """If this is a protocol spec cut down to what one party sends: that party."""
    heads: tuple[tuple[str, str, int], ...] = ()
    """Each rule that is written out, used or not, with the path of its file and the line where it begins."""


def parts(expr: Expr) -> tuple[Expr, ...]:
    """The expressions written directly inside this one."""
    if isinstance(expr, Seq | Alt):
        return expr.items
    if isinstance(expr, Repeat):
        return (expr.item,)
    if isinstance(expr, Call):
        return (*expr.args, expr.output)
    return ()


def sites(expr: Expr) -> list[Expr]:
    """This expression and all that are written inside it, in reading order."""
    found = [expr]
    for part in parts(expr):
        found += sites(part)
    return found
