"""Lark's grammars. Lark itself reads them and resolves their imports; its terminals are regular expressions."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, cast

import regex
from lark.exceptions import LarkError, UnexpectedInput
from lark.load_grammar import PrepareLiterals, TerminalTreeToPattern, load_grammar, nr_deepcopy_tree, stdlib_loader

from compas_ci.errors import CompasError, SpecError
from compas_ci.model.grammar import Alt, Expr, Repeat
from compas_ci.spec.notations.charsets import without_properties
from compas_ci.spec.notations.draft import (
    START,
    Draft,
    check_nesting,
    check_rule_count,
    either,
    ref,
    sequence,
    symbol,
)
from compas_ci.spec.notations.kinds import lark_files
from compas_ci.spec.notations.lexing import Token, labelled_forms
from compas_ci.spec.notations.spacing import place_tokens
from compas_ci.spec.patterns import spelled, width

TERMINAL_LIMIT = 50_000
"""Parts of one terminal, with those that it names written out."""
_COUNTS = {"?": (0, 1), "*": (0, None), "+": (1, None)}
_HEAD = re.compile(r"[ \t]*(?:%(?:override|extend)\s+)?[?!]*(\w+)(?:\{.*?\})?(?:\.-?\d+)?[ \t]*:")
_QUOTED = re.compile(r'"(?:\\.|[^"\\])*"|/(?:\\.|[^/\\])+/|(?://|#).*')
_GROUPING = re.compile(r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]|\(\?<?[=!]|[()]", re.DOTALL)
_IMPORTED = re.compile(r"^(_?)[^_].*__(?=.)")
_LONGEST_NAME = 60
_MOST_IMPORTS = 200

Arguments = dict[str, tuple[Any, "Arguments"]]
"""For each parameter of a template: the tree that was passed, with the arguments that hold in it."""


def _drawable(source: str) -> str:
    """Without the lookarounds at its ends that ask for text outside the token."""
    opened: list[re.Match[str]] = []
    for found in _GROUPING.finditer(source):
        if found[0].startswith("("):
            opened.append(found)
        elif found[0] == ")" and opened:
            first = opened.pop()
            is_last = first[0] == "(?=" and re.fullmatch(r"\)*(\|.*)?", source[found.end() :], re.DOTALL)
            is_first = first[0] == "(?<=" and re.fullmatch(r"(\(\?\w*:|\()*", source[: first.start()])
            if is_last or is_first:
                return _drawable(source[: first.start()] + source[found.end() :])
    return source


def _size(tree: Any, known: dict[int, int]) -> int:
    if id(tree) not in known:
        known[id(tree)] = 1 + sum(_size(child, known) for child in getattr(tree, "children", ()))
    return known[id(tree)]


def _short_names(names: Sequence[str], written: Collection[str]) -> dict[str, str]:
    """Lark calls an imported file's `point` `wkt__point`. It gets its own name back, unless another has that too."""
    short = {name: name if name in written else _IMPORTED.sub(r"\1", name) for name in names}
    counts = Counter(short.values())
    return {name: own for name, own in short.items() if counts[own] == 1}


def _larks_own(base: Any, name: str) -> tuple[Any, str] | None:
    try:
        return cast(tuple[Any, str], stdlib_loader(base, name))
    except OSError:
        return None


class _Reader:
    def __init__(self, draft: Draft, path: Path) -> None:
        self._draft = draft
        self._path = path
        self._lines: dict[str, str] = {}
        self._texts: list[tuple[str, str]] = []
        self.file = ""
        grammar = self._load()
        self._rules = {str(name): (params, tree) for name, params, tree, _ in grammar.rule_defs}
        self._terminals = {str(name): found for name, found in grammar.term_defs}
        self._named = {id(tree): name for name, (tree, _) in self._terminals.items()}
        self._ignored = set(map(str, grammar.ignore))
        self._short = _short_names([*self._rules, *self._terminals], self._lines)
        self.tokens: dict[str, Token] = {}
        self._by_source: dict[str, str] = {}
        self._instances: dict[str, str] = {}
        self._waiting: list[tuple[str, str, Arguments]] = []

    def _read(self, path: Path) -> str:
        file, text = self._draft.read(path)
        self.file = self.file or file
        self._texts.append((file, text))
        for number, line in enumerate(text.split("\n"), 1):
            check_nesting(_QUOTED.sub("", line), f"{file}:{number}")
            if head := _HEAD.match(line):
                self._lines.setdefault(head[1], f"{file}:{number}")
                self._draft.note_head(symbol(head[1]), f"{file}:{number}")
            elif line.startswith("%"):
                self._draft.note_head("", f"{file}:{number}")
                for name in re.findall(r"\w+", _QUOTED.sub("", line))[1:] if line.startswith("%declare") else ():
                    self._lines.setdefault(name, f"{file}:{number}")
        check_rule_count(len(self._lines), file)
        return text

    def _import(self, base: Any, name: str) -> tuple[Any, str]:
        """Beside the importing file, else among Lark's own, else above. It never falls back on the working folder."""
        if len(self._texts) > _MOST_IMPORTS:
            raise SpecError(
                f"{self._mention('import')}: the imports lead in a circle, or are more than {_MOST_IMPORTS}."
            )
        paths = lark_files(Path(base or self._path.parent), name) if base is None or isinstance(base, str) else []
        found = self._first_of(paths[:1]) or _larks_own(base, name) or self._first_of(paths[1:])
        if not found:
            place = self._mention(re.escape(Path(name).stem))
            raise SpecError(f"{place}: the imported {name} is not beside this file or above it, nor one of Lark's.")
        return found

    def _first_of(self, paths: list[Path]) -> tuple[str, str] | None:
        for path in paths:
            try:
                return str(path), self._read(path)
            except CompasError:
                if path.is_file():
                    raise
        return None

    def _mention(self, word: str) -> str:
        for file, text in self._texts:
            for number, line in enumerate(text.split("\n"), 1):
                if re.search(rf"\b{word}\b", _QUOTED.sub("", line)):
                    return f"{file}:{number}"
        return f"{self.file}:1"

    def _load(self) -> Any:
        text = self._read(self._path)
        try:
            return load_grammar(text, str(self._path), [self._import], False)[0]
        except (LarkError, AssertionError) as error:
            message = str(error).strip().partition("\n")[0].rstrip(".: ")[:200]
            line = error.line if isinstance(error, UnexpectedInput) else "".join(re.findall(r"line (\d+)", message)[:1])
            name = re.search(r"'(\w+)'|defined: (\w+)|$", message)
            word = name and (name[1] or name[2])
            place = f"{self._texts[-1][0]}:{line}" if line else self._mention(word) if word else f"{self.file}:1"
            raise SpecError(f"{place}: not valid Lark: {message}.") from None

    def _symbol(self, name: str) -> str:
        return symbol(self._short.get(name, name))

    def _place(self, name: str) -> str:
        own = name.rpartition("__")[2]
        return self._lines.get(name) or self._lines.get(own) or self._lines.get(f"_{own}") or self._mention(own)

    def _source(self, tree: Any, place: str) -> str:
        if _size(tree, {}) > TERMINAL_LIMIT:
            raise SpecError(f"{place}: written out, this terminal has more parts than the limit of {TERMINAL_LIMIT:,}.")
        try:
            pattern = (PrepareLiterals() * TerminalTreeToPattern()).transform(nr_deepcopy_tree(tree))
            source = without_properties(pattern.to_regexp())
            re.compile(source)
        except (LarkError, re.error, regex.error, OverflowError) as error:
            cause = str(getattr(error, "orig_exc", error)).partition("\n")[0][:200]
            raise SpecError(f"{place}: a terminal is wrong: {cause}.") from None
        return source

    def _label(self, branch: Any) -> str:
        """The terminal that a branch consists of. Lark has put that one's own tree in its place."""
        while id(branch) not in self._named and len(getattr(branch, "children", ())) == 1:
            branch = branch.children[0]
        return self._named.get(id(branch), "").rpartition("__")[2]

    def read_terminals(self) -> None:
        for name, (tree, priority) in self._terminals.items():
            place = self._place(name)
            if tree is None:
                self._draft.lack(self._symbol(name), place, f"only code makes the token `{name}`")
                continue
            source = self._source(tree, place)
            branches = tree.children if len(tree.children) > 1 else []
            forms = [(self._label(branch), _drawable(self._source(branch, place))) for branch in branches]
            own = f"/{source}/" if name.startswith("__IGNORE") else self._symbol(name)
            self._draft.places[own] = place
            self._by_source.setdefault(source, own)
            self.tokens[own] = Token(
                own,
                _drawable(source),
                labelled_forms(forms, _drawable(source)),
                is_skipped=name in self._ignored,
                stops_early=True,
                priority=priority,
            )

    def read_rules(self) -> list[str]:
        plain = [name for name, (params, _) in self._rules.items() if not params]
        self._draft.places |= {self._symbol(name): self._place(name) for name in plain}
        self._waiting += [(self._symbol(name), name, {}) for name in plain]
        for own, name, arguments in self._waiting:
            place = self._place(name)
            self._draft.define(own, self._expr(self._rules[name][1], arguments, place), place)
        return [self._symbol(name) for name in plain]

    def _expr(self, tree: Any, arguments: Arguments, place: str) -> Expr:
        if not hasattr(tree, "data"):
            is_argument = tree.name in arguments
            return (
                self._expr(*arguments[tree.name], place)
                if is_argument
                else self._draft.use(self._symbol(tree.name), place)
            )
        first = tree.children[0] if tree.children else None
        match tree.data:
            case "expansions":
                return self._choice(tree, arguments, place)
            case "expansion":
                return sequence(self._expr(child, arguments, place) for child in tree.children)
            case "maybe":
                return Repeat(self._expr(first, arguments, place), 0, 1)
            case "expr":
                sign, *counts = tree.children[1:]
                low, high = _COUNTS.get(str(sign)) or (int(counts[0]), int(counts[-1]))
                if low < 0 or (high is not None and high < low):
                    raise SpecError(f"{place}: `~ {low}..{high}` is no range of counts.")
                return Repeat(self._expr(first, arguments, place), low, high)
            case "literal" | "range":
                return self._spelt(tree, place)
            case "template_usage":
                return self._instance(tree, arguments, place)
        return self._expr(first, arguments, place)

    def _choice(self, tree: Any, arguments: Arguments, place: str) -> Expr:
        """`%extend` puts a whole choice in as one branch. An alias becomes a rule, as a label does in ANTLR."""
        written = [
            one for child in tree.children for one in (child.children if child.data == "expansions" else [child])
        ]
        branches: list[Expr] = []
        labels = [child.children[1].name.rpartition("__")[2] if child.data == "alias" else "" for child in written]
        for child, label in zip(written, labels, strict=True):
            body = self._expr(child, arguments, place)
            if label and len(written) > 1:
                own = self._draft.fresh(symbol(label))
                self._draft.define(own, body, place)
                body = ref(own)
            branches.append(body)
        return Alt(tuple(branches), labels=tuple(labels)) if len(branches) > 1 else either(branches)

    def _spelt(self, tree: Any, place: str) -> Expr:
        source = self._source(tree, place)
        name = self._by_source.setdefault(source, f"/{source}/")
        if name not in self.tokens:
            self.tokens[name] = Token(name, _drawable(source), [("", _drawable(source))], stops_early=True)
        return self._draft.use(name, place)

    def _key(self, tree: Any, arguments: Arguments) -> str:
        """The text of a template's use, with the parameters in it replaced."""
        if isinstance(tree, str):
            return str(tree)
        if not hasattr(tree, "data"):
            return self._key(*arguments[tree.name]) if tree.name in arguments else str(tree.name)
        inner = " ".join(self._key(child, arguments) for child in tree.children)
        return f"{{{inner}}}" if tree.data == "template_usage" else inner

    def _instance(self, tree: Any, arguments: Arguments, place: str) -> Expr:
        key = self._key(tree, arguments)
        if len(key) > _LONGEST_NAME * 20:
            raise SpecError(f"{place}: a template keeps using itself with longer arguments.")
        if key not in self._instances:
            template = self._key(tree.children[0], arguments)
            params = self._rules.get(template, ((), None))[0]
            if len(params) != len(tree.children) - 1:
                raise SpecError(f"{place}: `{template}` is no template with so many parameters.")
            wish = "_".join(re.findall(r"\w+", key))[:_LONGEST_NAME]
            self._instances[key] = self._draft.fresh(symbol(wish))
            passed = {param: (child, arguments) for param, child in zip(params, tree.children[1:], strict=True)}
            self._waiting.append((self._instances[key], template, passed))
        return ref(self._instances[key])


def read_lark(draft: Draft, path: Path, start: str) -> None:
    reader = _Reader(draft, path)
    reader.read_terminals()
    names = reader.read_rules()
    draft.begin_at(start, [START] if START in names else names, reader.file)
    used = set(draft.reached(draft.rules))
    tokens = [token for token in reader.tokens.values() if token.is_skipped or token.name in used]
    tokens.sort(key=lambda one: (-one.priority, spelled(one.source) is None, -width(one.source)[1], -len(one.source)))
    place_tokens(draft, tokens, knows_context=True)
