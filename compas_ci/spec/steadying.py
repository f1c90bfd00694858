"""Making a spec's Python repeat: the same seed must give the same input in every process.

Sets get an order that no hash decides, and the standard library's other sources of chance draw
from `random`, which is seeded. The spec alone sees these stand-ins.
"""

import ast
import builtins
import copy
import hashlib
import random
from base64 import urlsafe_b64encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import ModuleType
from typing import Any

from compas_ci.spec.views import View

_IN_ORDER = "_compas_in_order"
_ORDERED_SET = "_compas_set"
_CHANCE = frozenset("Random SystemRandom seed urandom getrandom uuid4 secrets hash".split())
"""Names that have, or lead to, a stand-in."""
_NAME_FIELDS: dict[type, str] = {ast.Name: "id", ast.Attribute: "attr", ast.alias: "name", ast.ImportFrom: "module"}
_BLIND_TO_ORDER = ("sorted", "len")
_ABOUT_SETS = frozenset({ast.Compare, ast.Call, ast.BinOp, ast.Set, ast.SetComp})
_SET_OPERATORS = (ast.BitAnd, ast.BitOr, ast.BitXor, ast.Sub)
_SET_MAKERS = (
    "copy union intersection difference symmetric_difference "
    "__and__ __or__ __sub__ __xor__ __rand__ __ror__ __rsub__ __rxor__"
).split()
_TOKEN_BYTES = 32
"""What `secrets` gives by default."""


def _hashes_alike(item: object) -> bool:
    """Whether every process gives it the same hash."""
    return all(map(_hashes_alike, item)) if isinstance(item, tuple) else isinstance(item, int | float)


def _spelling(item: object) -> str:
    if isinstance(item, tuple):
        return repr([_spelling(part) for part in item])
    if isinstance(item, frozenset):
        return repr(sorted(map(_spelling, item)))
    return repr((item.rule, item.node.data) if isinstance(item, View) else item)


def _ordered(items: Iterable[Any]) -> Iterator[Any]:
    found = list(items)
    return iter(found if all(map(_hashes_alike, found)) else sorted(found, key=_spelling))


def _hash(item: object) -> int:
    native = hash(item)
    if _hashes_alike(item):
        return native
    return int.from_bytes(hashlib.blake2b(_spelling(item).encode(), digest_size=8).digest(), signed=True)


class _Set(set[Any]):
    def __iter__(self) -> Iterator[Any]:
        return _ordered(super().__iter__())

    def __repr__(self) -> str:
        return f"{{{repr(list(self))[1:-1]}}}" if self else "set()"

    def pop(self) -> Any:
        for item in self:
            self.remove(item)
            return item
        return super().pop()


class _FrozenSet(frozenset[Any]):
    def __iter__(self) -> Iterator[Any]:
        return _ordered(super().__iter__())

    def __repr__(self) -> str:
        return f"frozenset({_Set(self)!r})" if self else "frozenset()"


def _in_order(value: Any) -> Any:
    if type(value) is set:
        return _Set(value)
    return _FrozenSet(value) if type(value) is frozenset else value


def _keeping_order(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *arguments: _in_order(method(*arguments))


for _name in _SET_MAKERS:
    setattr(_Set, _name, _keeping_order(getattr(set, _name)))
    setattr(_FrozenSet, _name, _keeping_order(getattr(frozenset, _name)))


def _called(node: ast.AST) -> str:
    """The last name of what a call calls."""
    function = node.func if isinstance(node, ast.Call) else None
    return str(getattr(function, "id", None) or getattr(function, "attr", ""))


def _makes_set(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, _SET_OPERATORS):
        return any(_called(side) in ("keys", "items") for side in (node.left, node.right))
    return isinstance(node, ast.Set | ast.SetComp) or _called(node) in ("set", "frozenset", "defaultdict")


class _SetOrder(ast.NodeTransformer):
    def visit(self, node: ast.AST) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node, ast.Call) and _called(node) == "defaultdict":
            if node.args and ast.unparse(node.args[0]) == "set":
                node.args[0] = ast.Name(_ORDERED_SET, ast.Load())
        elif isinstance(node, ast.expr) and _makes_set(node):
            return ast.copy_location(ast.Call(ast.Name(_IN_ORDER, ast.Load()), [node], []), node)
        return node


def order_matters(nodes: Iterable[ast.AST]) -> bool:
    """Whether code makes a set that it does more with than sort it, count it or look into it."""
    harmless: set[ast.AST] = set()
    for node in nodes:  # Wholes come before their parts.
        if type(node) not in _ABOUT_SETS:
            continue
        if isinstance(node, ast.Compare):
            harmless.update(node.comparators)
        elif isinstance(node, ast.Call) and _called(node) in _BLIND_TO_ORDER and not node.keywords:
            harmless.update(node.args)
        elif _makes_set(node) and node not in harmless:
            return True
    return False


def needs_steadying(nodes: Sequence[ast.AST]) -> bool:
    """Most specs do not, and run as they are written."""
    names = {getattr(node, field) for node in nodes if (field := _NAME_FIELDS.get(type(node)))}
    return not _CHANCE.isdisjoint(names) or order_matters(nodes)


def with_ordered_sets(tree: Any) -> Any:
    """A copy of the code, to be run with `Steadier.builtins`."""
    return ast.fix_missing_locations(_SetOrder().visit(copy.deepcopy(tree)))


class _Random(random.Random):
    """Takes from `random` what it would take from the system."""

    def seed(self, a: Any = None, version: int = 2) -> None:
        super().seed(random.getrandbits(64) if a is None else a, version)


def _seed(a: Any = None, version: int = 2) -> None:
    if a is not None:
        random.seed(a, version)


def _token(nbytes: int | None = None) -> bytes:
    return random.randbytes(_TOKEN_BYTES if nbytes is None else nbytes)


def _uuid4() -> Any:
    import uuid

    return uuid.UUID(int=random.getrandbits(128), version=4)


class Steadier:
    """The stand-ins for one run of a spec's module code."""

    def __init__(self) -> None:
        self._lasting: list[random.Random] = []
        self._is_starting = True
        self._modules: dict[str, ModuleType] = {}
        own = self._random_class()
        self._replaced: dict[str, dict[str, Any]] = {
            "random": {"Random": own, "SystemRandom": own, "seed": _seed},
            "os": {"urandom": random.randbytes, "getrandom": lambda size, flags=0: random.randbytes(size)},
            "uuid": {"uuid4": _uuid4},
            "secrets": {
                "SystemRandom": own,
                "choice": random.choice,
                "randbelow": random.randrange,
                "randbits": random.getrandbits,
                "token_bytes": _token,
                "token_hex": lambda nbytes=None: _token(nbytes).hex(),
                "token_urlsafe": lambda nbytes=None: urlsafe_b64encode(_token(nbytes)).rstrip(b"=").decode(),
            },
        }
        self.builtins = vars(builtins) | {
            "__import__": self._import,
            "hash": _hash,
            _IN_ORDER: _in_order,
            _ORDERED_SET: _Set,
        }

    def _random_class(self) -> type[random.Random]:
        steadier = self

        class Random(_Random):
            def __init__(self, x: Any = None) -> None:
                super().__init__(x)
                if steadier._is_starting:
                    steadier._lasting.append(self)

            def __deepcopy__(self, _memo: object) -> random.Random:
                """Resetting shared state must leave the one that `reseed` knows."""
                return self if self in steadier._lasting else copy.copy(self)

        return Random

    def _import(self, name: str, *arguments: Any, **keywords: Any) -> ModuleType:
        module: ModuleType = builtins.__import__(name, *arguments, **keywords)
        if module.__name__ not in self._replaced:
            return module
        if module.__name__ not in self._modules:
            stand_in = self._modules[module.__name__] = ModuleType(module.__name__)
            vars(stand_in).update(vars(module) | self._replaced[module.__name__])
        return self._modules[module.__name__]

    def started(self) -> None:
        self._is_starting = False

    def reseed(self, seed: int) -> None:
        """A `Random` that the module code made would carry its state from one input to the next."""
        for at, own in enumerate(self._lasting):
            own.seed(f"{seed} {at}")
