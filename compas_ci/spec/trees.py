"""Real Fandango objects, for a spec whose Python needs more than a `View` offers."""

from typing import Any

from fandango.constraints import predicates
from fandango.language.symbols import NonTerminal, Terminal
from fandango.language.tree import DerivationTree, SliceTree


def build_real(view: Any) -> Any:
    """Gives the view, and each below it, its `DerivationTree`."""
    if view.rule:
        children = [build_real(child) for child in view.children]
        sources = [build_real(source) for source in view.sources]
        view._real = DerivationTree(NonTerminal(f"<{view.rule}>"), children, sources=sources)
    elif view.node.kids:
        view._real = SliceTree([child.real() for child in view.children])
    else:
        view._real = DerivationTree(Terminal(view.plain()))
    return view._real


def predefined() -> dict[str, Any]:
    """The names that Fandango defines for every spec."""
    return {name: value for name, value in vars(predicates).items() if not name.startswith("__")}
