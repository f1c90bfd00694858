"""What a spec's Python does, read from its text: hidden choices, shared state, use of Fandango.

A hidden choice is `random.choice` over a few constants. Each such call is rewritten to go
through us, so that it can be labelled and forced like a choice in the grammar.
"""

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from compas_ci.model.clauses import codes
from compas_ci.model.grammar import Call, Grammar, Repeat
from compas_ci.model.shape import Shape

CHOOSE = "_compas_choose"
MOST_OPTIONS = 16
_MUTATORS = frozenset(
    "append appendleft add clear discard extend insert pop popleft popitem remove reverse "
    "setdefault sort update write".split()
)
_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class HiddenChoice:
    scope: str
    """The function, or the rule whose generator holds the call."""
    target: str
    """The variable, key or argument that receives the result, if any."""
    options: tuple[object, ...]
    """The constants; a named one is an `ast.Name`."""
    function: str
    """`random.choice` or `choice`, as the spec calls it."""


@lru_cache(maxsize=4096)
def _walk(tree: ast.AST) -> Sequence[ast.AST]:
    """As `ast.walk` without the contexts, and remembered: every run asks many questions of the same code."""
    nodes = [tree]
    for node in nodes:
        for name in node._fields:
            value = getattr(node, name, None)
            if type(value) is list:
                nodes += [item for item in value if isinstance(item, ast.AST)]
            elif name != "ctx" and isinstance(value, ast.AST):
                nodes.append(value)
    return nodes


def _names(tree: ast.AST) -> set[str]:
    found = {node.id for node in _walk(tree) if isinstance(node, ast.Name)}
    return found | {node.attr for node in _walk(tree) if isinstance(node, ast.Attribute)}


def _root(node: ast.expr) -> str | None:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else None


def _written(tree: ast.AST) -> Iterator[str | None]:
    """The names whose objects the code changes, or that it declares global."""
    for node in _walk(tree):
        if isinstance(node, ast.Global):
            yield from node.names
        elif (isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)) or (
            isinstance(node, ast.Attribute) and node.attr in _MUTATORS
        ):
            yield _root(node)
        elif isinstance(node, ast.Call) and _root(node.func) in ("next", "setattr") and node.args:
            yield _root(node.args[0])


def _bindings(body: Iterable[ast.AST]) -> dict[str, ast.expr | None]:
    """What each name is assigned; None if more than one thing."""
    found: dict[str, ast.expr | None] = {}
    for node in body:
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                values: dict[ast.expr, ast.expr | None] = {target: node.value}
                if isinstance(target, ast.Tuple) and isinstance(node.value, ast.Tuple):
                    values = dict(zip(target.elts, node.value.elts, strict=False))
                for name in (n for n in _walk(target) if isinstance(n, ast.Name)):
                    if isinstance(name.ctx, ast.Store):
                        found[name.id] = None if name.id in found else values.get(name)
    return found


def _distinct(body: list[ast.stmt], grammar: Grammar) -> Iterable[ast.stmt]:
    """A file that is included twice binds its names twice, but to the same."""
    if len(set(grammar.statements)) == len(grammar.statements):
        return body
    return {ast.dump(statement): statement for statement in body}.values()


def _target(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> str:
    while (parent := parents.get(node)) is not None:
        if isinstance(parent, ast.keyword) and parent.arg:
            return parent.arg
        if isinstance(parent, ast.Dict) and node in parent.values:
            if isinstance(key := parent.keys[parent.values.index(node)], ast.Constant):
                return str(key.value)
        elif isinstance(parent, ast.Assign | ast.AnnAssign):
            target = parent.targets[0] if isinstance(parent, ast.Assign) else parent.target
            if isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Constant):
                return str(target.slice.value)
            return target.attr if isinstance(target, ast.Attribute) else ast.unparse(target)
        elif isinstance(parent, ast.stmt):
            break
        node = parent
    return ""


def _is_only_compared(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> bool:
    """Whether a tree's symbol is just tested or looked up, rather than taken apart or kept."""
    parent = parents.get(node)
    if isinstance(parent, ast.Attribute):
        if parent.attr in ("name", "format_as_spec"):
            return _is_only_compared(parents[parent], parents)
        return parent.attr.startswith("is_")
    if isinstance(parent, ast.Call) and ast.unparse(parent.func) == "str":
        return _is_only_compared(parent, parents)
    return isinstance(parent, ast.Compare) or (isinstance(parent, ast.Subscript) and parent.slice is node)


class SpecPython:
    def __init__(self, shape: Shape) -> None:
        grammar = shape.grammar
        self.module = ast.parse(grammar.python)
        self.generators = {call: ast.parse(call.code.text, mode="eval") for call in shape.calls}
        """Each generator's expression, rewritten like the module."""
        self.choices: list[HiddenChoice] = []
        self.call_choices: dict[Call, set[int]] = {}
        """The hidden choices that each generator can get to, as indices into `choices`."""

        texts = [code.text for clause in grammar.clauses if not clause.soft for code in codes(clause.formula)]
        texts += [code.text for e in shape.order if isinstance(e, Repeat) for code in e.bounds or ()]
        self._trees = [self.module, *self.generators.values(), *(ast.parse(t, mode="eval") for t in texts)]
        self._functions = [node for node in _walk(self.module) if isinstance(node, _Function)]
        self._constants = _bindings(_distinct(self.module.body, grammar))
        self.shared = self._shared_names()
        """The module's names through which one generator call can affect a later one."""
        self._rewrite()

    def _shared_names(self) -> set[str]:
        classes = {node.name for node in self.module.body if isinstance(node, ast.ClassDef)}
        module_names = {*self._constants, *classes, *(function.name for function in self._functions)}
        shared: set[str | None] = set()
        for tree in (*self._functions, *self._trees[1:]):
            declared = {n for node in _walk(tree) if isinstance(node, ast.Global) for n in node.names}
            local = {node.arg for node in _walk(tree) if isinstance(node, ast.arg)}
            local.update(_bindings(_walk(tree)))
            shared |= declared | (set(_written(tree)) & (module_names - local))
        for name, value in self._constants.items():
            # An instance, or an empty container that is handed around, is there to be changed.
            made = isinstance(value, ast.Call) and _root(value.func) in {*classes, "Faker"}
            is_small = value and len(_walk(value)) <= 2
            if made or (value and is_small and ast.unparse(value) in ("[]", "{}", "set()", "dict()", "list()")):
                shared.add(name)
        return {name for name in shared if name}

    def undefined_names(self) -> set[str]:
        """Names that the spec uses and never binds; Fandango predefines some."""
        used, bound = set[str](), set(dir(builtins))
        for node in (node for tree in self._trees for node in _walk(tree)):
            if isinstance(node, ast.Name):
                (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
            elif isinstance(node, ast.alias):
                bound.add(node.asname or node.name.partition(".")[0])
            elif isinstance(node, ast.arg):
                bound.add(node.arg)
            elif isinstance(node, _Function | ast.ClassDef | ast.ExceptHandler):
                bound.add(node.name or "")
        return {name for name in used - bound if not name.startswith("_")}

    def imports(self) -> set[str]:
        """The top-level packages that the spec imports."""
        found: set[str] = set()
        for node in _walk(self.module):
            if isinstance(node, ast.Import):
                found.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                found.add(node.module or "")
        return {name.partition(".")[0] for name in found}

    def nodes(self) -> list[ast.AST]:
        """Of all the spec's code, wholes before their parts."""
        return [node for tree in self._trees for node in _walk(tree)]

    def mentions(self, *attributes: str) -> bool:
        nodes = (node for tree in self._trees for node in _walk(tree))
        return any(isinstance(node, ast.Attribute) and node.attr in attributes for node in nodes)

    def named_symbols(self, symbols: Collection[str]) -> set[str]:
        """The symbols that the code might tell by their names: all, if it computes with names."""
        nodes = [node for tree in self._trees for node in _walk(tree)]
        parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
        reads = [n for n in nodes if isinstance(n, ast.Attribute) and n.attr in ("symbol", "nonterminal")]
        if not all(_is_only_compared(node, parents) for node in reads):
            return set(symbols)
        texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
        return {
            name
            for text in texts
            if "<" in text or ">" in text or reads
            for name in symbols
            if f"<{name}>" in text or (reads and len(text) > 2 and text in f"<{name}>")
        }

    def functions_behind(self, tree: ast.AST) -> list[_Function]:
        """The spec's functions that the code can call, directly or not."""
        names, reached = _names(tree), list[_Function]()
        pending = list(names)
        for name in pending:
            found: list[ast.AST] = [value] if (value := self._constants.get(name)) else []
            found += [n for n in self.module.body if isinstance(n, ast.ClassDef) and n.name == name]
            functions = [function for function in self._functions if function.name == name]
            functions += [n for c in found for n in _walk(c) if isinstance(n, _Function)]
            reached += functions
            for node in (*found, *functions):
                pending += _names(node) - names
                names |= _names(node)
        return reached

    def is_pure(self, text: str) -> bool:
        """Whether an expression's value depends on its trees alone, as far as the text shows."""
        tree = ast.parse(text, mode="eval")
        names = set[str]().union(*map(_names, [tree, *self.functions_behind(tree)]))
        around = {"parent", "get_root", "get_path", "random", "choice", "randint", "randrange", "open", "time"}
        return names.isdisjoint({*around, *self.shared, CHOOSE})

    def _rewrite(self) -> None:
        # Inner functions come later in a walk, and are to claim their own calls.
        owned = {id(f): self._rewrite_in(f, f.name) for f in reversed(self._functions)}
        for call, tree in self.generators.items():
            self.call_choices[call] = self._rewrite_in(tree, call.rule)
            if self.choices:
                self.call_choices[call].update(*(owned[id(f)] for f in self.functions_behind(tree)))

    def _rewrite_in(self, tree: ast.AST, scope: str) -> set[int]:
        calls = [
            node
            for node in _walk(tree)
            if isinstance(node, ast.Call) and len(node.args) == 1 and not node.keywords
            if "choice" in (getattr(node.func, "id", ""), getattr(node.func, "attr", ""))
            if ast.unparse(node.func) in ("random.choice", "choice")
        ]
        if not calls:
            return set()
        parents = {child: node for node in _walk(tree) for child in ast.iter_child_nodes(node)}
        arguments = dict.fromkeys(node.arg for node in _walk(tree) if isinstance(node, ast.arg))
        known = self._constants | arguments | _bindings(_walk(tree))
        changed = self.shared | set(_written(tree))
        known = {name: value for name, value in known.items() if name not in changed}
        first = len(self.choices)
        for node in calls:
            if options := _options(node.args[0], known):
                target = _target(node, parents) or (node.args[0].id if isinstance(node.args[0], ast.Name) else "")
                node.args.insert(0, ast.copy_location(ast.Constant(len(self.choices)), node))
                self.choices.append(HiddenChoice(scope, target, options, ast.unparse(node.func)))
                node.func = ast.copy_location(ast.Name(CHOOSE, ast.Load()), node)
        if len(self.choices) > first:
            _walk.cache_clear()
        return set(range(first, len(self.choices)))


def _options(node: ast.expr | None, known: dict[str, ast.expr | None]) -> tuple[object, ...]:
    """The constants of a written-out list, if it has a few different ones."""
    if isinstance(node, ast.Name):
        node = known.get(node.id)
    if not isinstance(node, ast.List | ast.Tuple):
        return ()
    options: list[object] = []
    for item in node.elts:
        if isinstance(item, ast.Name) and (known.get(item.id) or item.id not in known):
            options.append(item)
            continue
        try:
            options.append(ast.literal_eval(item))
        except (ValueError, TypeError):
            return ()
    different = {ast.unparse(item) for item in node.elts}
    return tuple(options) if 2 <= len(different) <= MOST_OPTIONS else ()
