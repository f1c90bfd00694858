"""Real Fandango objects, for a spec whose Python needs more than a `View` offers."""

from typing import Any

from fandango.constraints import predicates
from fandango.language.symbols import NonTerminal, Terminal
from fandango.language.tree import DerivationTree, SliceTree


class _Tree(DerivationTree):  # type: ignore[misc]
    def protocol_msgs(self, reverse: bool = False) -> list[Any]:
        """A list, as in Fandango 1.2: specs for that release slice it, and later ones only loop over it."""
        return list(super().protocol_msgs(reverse))


def build_real(view: Any) -> Any:
    """Gives the view, and each below it, its `DerivationTree`."""
    if view.rule:
        children = [build_real(child) for child in view.children]
        sources = [build_real(source) for source in view.sources]
        ref = view.node.expr
        parties = {"sender": ref.sender or None, "recipient": ref.receiver or None}
        kind = _Tree if view.parser.shape.grammar.party else DerivationTree
        view._real = kind(NonTerminal(f"<{view.rule}>"), children, sources=sources, **parties)
    elif view.node.kids:
        view._real = SliceTree([child.real() for child in view.children])
    else:
        view._real = DerivationTree(Terminal(view.plain()))
    return view._real


def predefined() -> dict[str, Any]:
    """The names that Fandango defines for every spec."""
    return {name: value for name, value in vars(predicates).items() if not name.startswith("__")}
