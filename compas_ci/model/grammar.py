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


@dataclass(frozen=True, eq=False, slots=True)
class Ref:
    name: str
    key: str
    """The entry of `Grammar.rules` that is meant; see `Rule`."""


@dataclass(frozen=True, eq=False, slots=True)
class Seq:
    items: tuple["Expr", ...]
    shuffled: bool = False
    """A permutation: the items come in any order."""


@dataclass(frozen=True, eq=False, slots=True)
class Alt:
    items: tuple["Expr", ...]


@dataclass(frozen=True, eq=False, slots=True)
class Repeat:
    item: "Expr"
    low: int
    high: int | None
    bounds: tuple[Code, Code] | None = None
    """For a computed repetition: the code that gives the least and the greatest count."""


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
