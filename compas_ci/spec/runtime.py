"""Running a spec's Python: its module code, its generators and the code in its clauses."""

import ast
import contextlib
import copy
import inspect
import math
import random
import re
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

from compas_ci.errors import SpecError
from compas_ci.model.clauses import Code, has_index, mentioned
from compas_ci.model.derivation import BITS, BYTES, KINDS, Marks, Node
from compas_ci.model.grammar import Call, Expr, Pattern, Ref, Repeat
from compas_ci.model.shape import Shape
from compas_ci.spec.parsing import Parser, TooHard
from compas_ci.spec.python import CHOOSE, SpecPython
from compas_ci.spec.steadying import Steadier, needs_steadying, with_ordered_sets
from compas_ci.spec.views import View

TIME_LIMIT = 10
"""Seconds for the spec's Python to start, and to make one input."""
_FILE = "<spec>"


class Discard(Exception):
    """This attempt at an input failed; another one may not. The message says why."""


class Overdue(BaseException):
    """Not an `Exception`, so that the spec's own handlers let it pass."""


Replay = tuple[int, int, int]
"""What makes a generator draw the same again: its seed, and the hidden values that it must and must not have."""


class _Generator(NamedTuple):
    """What each call of a generator needs."""

    code: CodeType
    title: str
    variables: list[tuple[str, int]]
    """The name under which the code knows each argument, and the argument's position."""
    opaque: Callable[[bytes], Node | None] | None


def _compile(tree: ast.Module | ast.Expression, is_steadied: bool) -> CodeType:
    mode = "exec" if isinstance(tree, ast.Module) else "eval"
    code: CodeType = compile(with_ordered_sets(tree) if is_steadied else tree, _FILE, mode)
    return code


@cache
def _compiled(text: str, is_steadied: bool) -> CodeType:
    return _compile(ast.parse(text, mode="eval"), is_steadied)


class Runtime:
    def __init__(self, shape: Shape, python: SpecPython, marks: Marks, hidden: Sequence[Sequence[int]]) -> None:
        """`hidden` has the value mask of each option of each hidden choice."""
        self.shape, self.python, self._hidden = shape, python, hidden
        grammar = shape.grammar
        self.computed = [e for e in shape.order if isinstance(e, Repeat) and e.bounds]
        watched = {name for clause in grammar.clauses if not clause.soft for name in mentioned(clause.formula)}
        watched.update(n for e in self.computed for c in e.bounds or () for _, s in c.searches for n in s.names())
        mask = sum(shape.symbol_bit.get(name, 0) for name in watched)
        self.parser = Parser(shape, marks, self._static_bounds, self._announced, mask, _indexed_rules(shape))
        self.stateful = bool(python.shared)
        self.running = "its Python"
        """What to blame if time runs out."""
        self.is_guarded, self.began = False, 0.0
        """`began` is when work on the current input did."""
        self._first_tick = (0.0, 0.0)
        """`began`, and the processor time at the timer's first tick after it."""
        imports = python.imports()
        self._borrowed = python.undefined_names()
        self._real_trees = "fandango" in imports or "NonTerminal" in self._borrowed
        self._is_steadied = needs_steadying(python.nodes())
        self._steadier: Steadier | None = None
        self._random = bool(
            self._borrowed or self._is_steadied or "random" in imports or imports - sys.stdlib_module_names
        )
        self._calls: dict[Call, _Generator] = {}
        self._replay: Replay = (0, 0, 0)
        self._chosen = 0
        self._globals: dict[str, Any] | None = None
        self._pristine: dict[str, Any] | None = None
        self._parse_output = lru_cache(maxsize=512)(self.parser.parse)
        self.has_code = bool(python.generators or grammar.clauses or self.computed)

    def _check_time(self, _signal: int, _frame: FrameType | None) -> None:
        """Code that is merely kept waiting by a busy machine gets up to five times as long."""
        if self._first_tick[0] != self.began:
            self._first_tick = (self.began, time.process_time())
        passed, worked = time.monotonic() - self.began, time.process_time() - self._first_tick[1]
        is_starved = 0.02 * TIME_LIMIT < worked < 0.8 * TIME_LIMIT
        if passed > TIME_LIMIT * (5 if is_starved else 1):
            raise Overdue

    @contextlib.contextmanager
    def guarded(self) -> Iterator[None]:
        """Limits the time of the spec's code, and keeps what it prints out of our output."""
        is_stopped = self.began == math.inf
        self.began = time.monotonic()
        if self.is_guarded:
            try:
                yield
            finally:
                self.began = math.inf if is_stopped else time.monotonic()
            return
        self.is_guarded = True
        timed = threading.current_thread() is threading.main_thread()
        if timed:
            handler = signal.signal(signal.SIGALRM, self._check_time)
            timer = signal.setitimer(signal.ITIMER_REAL, 0.5, 0.5)
        stdout, sys.stdout = sys.stdout, None
        try:
            yield
        except Overdue:
            raise SpecError(
                f"{self.shape.grammar.name}: {self.running} did not finish within {TIME_LIMIT} seconds."
            ) from None
        finally:
            sys.stdout, self.is_guarded = stdout, False
            if timed:
                signal.setitimer(signal.ITIMER_REAL, *timer)
                signal.signal(signal.SIGALRM, handler)

    @contextlib.contextmanager
    def unhurried(self) -> Iterator[None]:
        """Stops the clock, for work that is not the spec's."""
        self.began = math.inf
        try:
            yield
        finally:
            self.began = time.monotonic()

    @property
    def namespace(self) -> dict[str, Any]:
        if self._globals is None:
            self._globals = self._start()
            self._pristine = self._snapshot(self._globals)
        return self._globals

    def _start(self) -> dict[str, Any]:
        grammar = self.shape.grammar
        namespace: dict[str, Any] = {}
        if self._borrowed:
            from compas_ci.spec.trees import predefined

            namespace = predefined()
            self._real_trees |= "DerivationTree" in self._borrowed and "isinstance" in grammar.python
        file = grammar.files[0][0] if grammar.files else grammar.name
        namespace |= {"__name__": "__main__", "__file__": file, CHOOSE: self._choose}
        if (folder := str(Path(file).parent)) not in sys.path:
            sys.path.append(folder)
        if self._is_steadied:
            self._steadier = Steadier()
            namespace["__builtins__"] = self._steadier.builtins
        random.seed(0)
        try:
            exec(self._module, namespace)
        except (Exception, SystemExit) as error:
            raise SpecError(f"{grammar.name}: its Python raised {describe(error)}") from None
        if self._steadier:
            self._steadier.started()
        return namespace

    @cached_property
    def _module(self) -> CodeType:
        return _compile(self.python.module, self._is_steadied)

    def _reseed(self, seed: int) -> None:
        random.seed(seed)
        if faker := sys.modules.get("faker.generator"):
            faker.random.seed(seed)
        if self._steadier:
            self._steadier.reseed(seed)

    def seed_clauses(self, seed: int) -> None:
        """Clauses and computed counts can draw too. A generator gets a seed with each call."""
        if self._random and (self.computed or self.shape.grammar.clauses):
            _ = self.namespace  # Its start seeds as well, so it comes first.
            self._reseed(seed)

    def _snapshot(self, namespace: Mapping[str, Any]) -> dict[str, Any] | None:
        """A copy of the shared state, unless it sits where only running the code again resets it."""
        state = {name: namespace[name] for name in self.python.shared if name in namespace}
        if any(inspect.isclass(value) or inspect.isfunction(value) for value in state.values()):
            return None
        try:
            return copy.deepcopy({k: v for k, v in state.items() if type(v).__name__ != "Faker"})
        except Exception:
            return None

    def reset(self) -> None:
        """Puts shared state back as it was, so that no input depends on the one before."""
        if self.stateful and self._globals is not None:
            if self._pristine is None:
                self._globals = self._start()
            else:
                for name in self.python.shared - self._pristine.keys():
                    if type(self._globals.get(name)).__name__ != "Faker":
                        self._globals.pop(name, None)
                self._globals.update(copy.deepcopy(self._pristine))

    def evaluate(self, code: Code, variables: Mapping[str, Any]) -> Any:
        return self._evaluate(_compiled(code.text, self._is_steadied), variables)

    def _evaluate(self, code: CodeType, variables: Mapping[str, Any]) -> Any:
        namespace = self.namespace
        if self._real_trees:
            variables = {name: _real(value) for name, value in variables.items()}
        namespace.update(variables)  # As locals, they would not be seen inside a comprehension.
        return eval(code, namespace)

    def _static_bounds(self, expr: Repeat) -> tuple[int, int | None]:
        """The bounds of a repetition as far as they are known without a tree."""
        if not expr.bounds or self.stateful or any(code.searches for code in expr.bounds):
            return expr.low, expr.high
        low, high = expr.bounds
        try:
            return int(self.evaluate(low, {})), int(self.evaluate(high, {}))
        except SpecError:
            raise
        except Exception as error:
            raise Discard(f"the count `{low.text}` raised {describe(error)}") from None

    @cached_property
    def _purely_counted(self) -> set[Repeat]:
        return {one for one in self.computed if all(self.python.is_pure(code.text) for code in one.bounds or ())}

    def _announced(self, expr: Repeat, field: Node) -> tuple[int, int] | None:
        if not expr.bounds or expr not in self._purely_counted:
            return None
        view = View(self.parser, field)
        try:
            low, high = (int(self.evaluate(code, dict.fromkeys(dict(code.searches), view))) for code in expr.bounds)
        except SpecError:
            raise
        except Exception:
            return None
        return max(low, 0), max(high, 0)

    def _choose(self, site: int, options: Sequence[Any]) -> Any:
        masks, (_, required, forbidden) = self._hidden[site], self._replay
        at = random.randrange(len(options))
        if len(masks) == len(options):
            wanted = [n for n, mask in enumerate(masks) if mask & required & ~self._chosen]
            allowed = wanted or [n for n, mask in enumerate(masks) if not mask & forbidden]
            if allowed and at not in allowed:
                at = allowed[at % len(allowed)]
            self._chosen |= masks[at]
        return options[at]

    def _prepare(self, expr: Call) -> _Generator:
        position = {ref.name: at for at, ref in enumerate(expr.args)}
        found = self._calls[expr] = _Generator(
            _compile(self.python.generators[expr], self._is_steadied),
            f"the generator of <{expr.rule}>",
            [(name, position[search.name]) for name, search in expr.code.searches],
            _opaque_output(self.shape, expr.output),
        )
        return found

    def call(self, expr: Call, args: Sequence[Node], replay: Replay) -> Node:
        """Runs a generator on these arguments, and parses what it returns into its rule."""
        namespace = self._globals or self.namespace
        code, self.running, variables, opaque = self._calls.get(expr) or self._prepare(expr)
        if self._random:
            self._reseed(replay[0])
        self._replay, self._chosen = replay, 0
        try:
            for name, at in variables:
                view = View(self.parser, args[at])
                namespace[name] = view.real() if self._real_trees else view
            value = eval(code, namespace)
        except (Exception, SystemExit) as error:
            raise Discard(f"the generator of <{expr.rule}> raised {describe(error)}") from None
        mask = self._chosen
        output = opaque(value) if opaque and type(value) is bytes else self.parse_value(expr.output, value)
        if output is None:
            raise Discard(f"the generator of <{expr.rule}> returned {value!r:.60}, which does not fit its rule")
        for arg in args:
            mask |= arg.mask
        return Node(expr, (*args, output), output.data, mask & ~KINDS | output.mask, replay)

    def parse_value(self, expr: Expr, value: Any) -> Node | None:
        """What Python computed, as a derivation of the expression."""
        data: bytes | str
        if isinstance(value, bytes | bytearray):
            data = bytes(value)
        elif isinstance(value, View):
            data = value.node.data
        elif isinstance(value, str | int):
            data = str(value).encode("utf-8", "surrogatepass")
        elif hasattr(value, "to_bytes"):
            data = value.to_bytes()
        else:
            return None
        try:
            if isinstance(value, int) and self.parser.kinds[expr] == BITS:
                return self._parse_output(expr, f"{value:0{int(self._bit_counts[expr])}b}")
            return self._parse_output(expr, data)
        except TooHard:
            return None

    @cached_property
    def _bit_counts(self) -> Mapping[Expr, float]:
        """The least number of bits of each expression that is made of bits alone."""
        return self.shape.sizes(overhead=0)


def _opaque_output(shape: Shape, expr: Expr) -> Callable[[bytes], Node | None] | None:
    """Most generators' rules only name a pattern of bytes, and need no parser."""
    chain = [expr]
    while isinstance(chain[-1], Ref) and len(chain) < 8:
        chain.append(shape.below[chain[-1]][0])
    if not isinstance(pattern := chain.pop(), Pattern) or not isinstance(pattern.source, bytes):
        return None
    matches = None if pattern.source == rb"[\x00-\xff]*" else re.compile(pattern.source).fullmatch
    chain.reverse()

    def leaf(data: bytes) -> Node | None:
        if matches and not matches(data):
            return None
        node = Node(pattern, (), data, BYTES)
        for ref in chain:
            node = Node(ref, (node,), data, BYTES)
        return node

    return leaf


def _indexed_rules(shape: Shape) -> int:
    """The symbols whose children a clause may pick by position, as in `<a>[2]`."""
    formulas = (clause.formula for clause in shape.grammar.clauses if not clause.soft)
    names = {name for formula in formulas if has_index(formula) for name in mentioned(formula)}
    mask = 0
    for expr in shape.order:
        if isinstance(expr, Ref) and expr.name in names:
            mask |= shape.symbols[expr]
    return mask


def _real(value: Any) -> Any:
    if isinstance(value, list):
        return [_real(item) for item in value]
    return value.real() if isinstance(value, View) else value


def describe(error: BaseException) -> str:
    """An exception of the spec's Python, with the spec's function in which it came up."""
    where, trace = "", error.__traceback__
    while trace:
        code = trace.tb_frame.f_code
        if code.co_filename == _FILE and not code.co_name.startswith("<"):
            where = f" in {code.co_name}()"
        trace = trace.tb_next
    return f"{type(error).__name__}{where}: {error!s:.200}"
