"""`compas.yml`: read from YAML nodes, so that every complaint has its line."""

import json
import math
import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import NoReturn

import yaml

from compas_ci.errors import CompasError, did_you_mean
from compas_ci.files import read_text
from compas_ci.model.enums import Gap, Kind

FILE_NAME = "compas.yml"
KINDS = (*Kind, *Gap)
DEFAULT_FAIL_ON = (Kind.CRASH, Kind.HANG, Kind.REJECTED)
DEFAULT_WATCH = (
    "pyproject.toml", "setup.py", "setup.cfg", "requirements*.txt", "requirements/*.txt", "constraints*.txt",
    "uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock*.toml",
)  # fmt: skip
FUZZER_WATCH = (
    ".clusterfuzzlite/*", "**/Makefile", "**/Makefile.am", "**/Makefile.in", "*.mk", "**/CMakeLists.txt", "*.cmake",
    "**/configure", "**/configure.ac", "**/meson.build", "*.h.in", "**/Cargo.toml", "**/Cargo.lock", "**/build.rs",
)  # fmt: skip
SANITIZERS = ("address", "undefined")
_DEEPEST = 100

Scalar = str | int | float | bool | None


@dataclass(frozen=True)
class FeatureRules:
    """Where the config overrules what counts as a feature, and what it is called."""

    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    rename: Mapping[str, str] = field(default_factory=dict)
    place: str = field(default="", compare=False)


@dataclass(frozen=True)
class Subject:
    name: str
    spec: str = ""
    harness: str = ""
    command: tuple[str, ...] = ()
    fuzzer: str = ""
    sanitizers: tuple[str, ...] | None = None
    """None stands for all that its language has."""
    pythonpath: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    rejects: tuple[str, ...] = ()
    seeds: tuple[str, ...] = ()
    tests: tuple[str, ...] = ()
    watch: tuple[str, ...] = DEFAULT_WATCH
    build: str = ""
    timeout: float = 2
    memory: int = 1024
    features: FeatureRules = FeatureRules()
    options: Mapping[str, Mapping[str, Scalar]] = field(default_factory=dict)
    """For each option, its settings by the name of their value: `{"strict": {"true": True}}`."""
    rewrite: str = ""
    party: str = ""
    """Of a protocol spec: the one whose messages are the inputs."""
    feed: str = ""
    """A second entry point, which takes an input in pieces."""
    place: str = field(default=FILE_NAME, compare=False)

    @property
    def companions(self) -> dict[str, str]:
        """The functions beside the harness, by their keys."""
        functions = {"rewrite": self.rewrite, "feed": self.feed}
        return {key: function for key, function in functions.items() if function}

    @property
    def has_samples(self) -> bool:
        """A fuzzer's build may leave some."""
        return bool(self.tests or self.seeds or self.fuzzer)

    @property
    def has_map(self) -> bool:
        """Whether its code can be traced, and so mapped. The map need not have been built yet."""
        return not self.command

    @property
    def why_no_map(self) -> str:
        return f"{self.name} is a command, which has no line map. Its changes run every value."


@dataclass(frozen=True)
class Config:
    path: Path
    subjects: Mapping[str, Subject]
    fail_on: tuple[str, ...] = DEFAULT_FAIL_ON
    accept: tuple[str, ...] = ()
    disclose: bool = False
    mention_owners: bool = False
    python: str = ""
    inputs: int | None = None
    budget: float | None = None
    seed: int = 0
    loop_rounds: int = 2
    """Paths through a changed function count as different up to so many rounds of a loop."""
    maps: str = "maps"
    """The folder of the maps and of the files beside them, from `root`."""

    @staticmethod
    def empty(folder: Path) -> "Config":
        """For a command that can do without one."""
        return Config(folder / FILE_NAME, {})

    @property
    def root(self) -> Path:
        return self.path.parent

    def map_path(self, subject: Subject) -> Path:
        return self.root / self.maps / f"{subject.name}.json"

    def stores(self, path: str) -> bool:
        """Whether a path from `root` is a map, or what is kept beside one: `<maps>/<subject>.*`."""
        return any(path.startswith(f"{self.maps}/{name}.") for name in self.subjects)

    def pick(self, names: Sequence[str]) -> list[Subject]:
        """The named subjects, or all of them."""
        for name in names:
            if name not in self.subjects:
                raise CompasError(
                    f"{self.path.name} has no subject `{name}`.{did_you_mean(name, self.subjects)}"
                    f" It has: {', '.join(self.subjects)}."
                )
        return [self.subjects[name] for name in dict.fromkeys(names or self.subjects)]

    def only(self, names: Sequence[str]) -> Subject:
        """The one subject that is named, or that there is."""
        if len(picked := self.pick(names)) != 1:
            raise CompasError(f"Name one subject of {self.path.name}: {', '.join(self.subjects)}.")
        return picked[0]

    def mapped(self, names: Sequence[str]) -> list[Subject]:
        """The named subjects, or all that can have a map: a command has none."""
        picked = self.pick(names)
        for subject in picked:
            if names and not subject.has_map:
                raise CompasError(subject.why_no_map)
        return [subject for subject in picked if subject.has_map]


class _Reader:
    def __init__(self, file: str, loader: yaml.SafeLoader) -> None:
        self.file, self.loader = file, loader

    def place(self, node: yaml.Node) -> str:
        return f"{self.file}:{node.start_mark.line + 1}"

    def fail(self, node: yaml.Node, message: str) -> NoReturn:
        raise CompasError(f"{self.place(node)}: {message}")

    def mapping(self, node: yaml.Node, what: str, known: Collection[str] = ()) -> dict[str, yaml.Node]:
        if not isinstance(node, yaml.MappingNode):
            self.fail(node, f"{what} must be a mapping of `key: value` lines.")
        written = [key for key, _ in node.value if key.value != "<<"]
        for at, key in enumerate(written):
            if any(key.value == earlier.value for earlier in written[:at]):
                self.fail(key, f"`{key.value}` is given twice in {what}.")
        self.loader.flatten_mapping(node)
        node.value = list({self.text(key, "a key"): (key, value) for key, value in node.value}.values())
        for key, _ in node.value:
            if known and key.value not in known:
                hint = did_you_mean(key.value, known) or f" The keys are: {', '.join(known)}."
                self.fail(key, f"unknown key `{key.value}` in {what}.{hint}")
        return {key.value: value for key, value in node.value}

    def fields(
        self, node: yaml.Node, what: str, readers: Mapping[str, Callable[[yaml.Node, str], object]]
    ) -> dict[str, object]:
        """The keyword arguments for a dataclass. A key without a value counts as not given."""
        given = self.mapping(node, what, readers)
        filled = {key: value for key, value in given.items() if not value.tag.endswith(":null")}
        return {key.replace("-", "_"): readers[key](value, f"`{key}`") for key, value in filled.items()}

    def scalar(self, node: yaml.Node, what: str) -> Scalar:
        text = self.text(node, what)
        if node.tag.rpartition(":")[2] not in ("bool", "int", "float", "null"):
            return text
        try:
            value: Scalar = self.loader.construct_object(node)
        except (ValueError, KeyError):
            self.fail(node, f"{what} cannot be `{text:.40}`.")
        return value

    def text(self, node: yaml.Node, what: str) -> str:
        if not isinstance(node, yaml.ScalarNode) or "\0" in node.value:
            self.fail(node, f"{what} must be a single value.")
        return str(node.value)

    def items(self, node: yaml.Node) -> list[yaml.Node]:
        return list(node.value) if isinstance(node, yaml.SequenceNode) else [node]

    def texts(self, node: yaml.Node, what: str) -> tuple[str, ...]:
        return tuple(self.text(item, f"each entry of {what}") for item in self.items(node))

    def path(self, node: yaml.Node, what: str) -> str:
        return self.text(node, what).strip().replace("\\", "/")

    def paths(self, node: yaml.Node, what: str) -> tuple[str, ...]:
        return tuple(self.path(item, f"each entry of {what}") for item in self.items(node))

    def folder(self, node: yaml.Node, what: str) -> str:
        path = posixpath.normpath(self.path(node, what))
        parts = path.split("/")
        if parts[0] in ("", ".", "..") or ".git" in parts:
            self.fail(node, f"{what} must be a folder below that of {self.file}, such as `.compas/maps`.")
        return path

    def flag(self, node: yaml.Node, what: str) -> bool:
        if not isinstance(value := self.scalar(node, what), bool):
            self.fail(node, f"{what} must be `true` or `false`.")
        return value

    def number(self, node: yaml.Node, what: str) -> Scalar:
        if isinstance(value := self.scalar(node, what), str) and re.fullmatch(r"\d{1,20}(\.\d+)?", value):
            return float(value) if "." in value else int(value)  # It was written in quotes.
        return value

    def whole(self, node: yaml.Node, what: str, least: int = 1) -> int:
        if type(value := self.number(node, what)) is not int or not least <= value < 2**40:
            self.fail(node, f"{what} must be a whole number, {least} or more.")
        return value

    def seconds(self, node: yaml.Node, what: str) -> float:
        value = self.number(node, what)
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < math.inf:
            self.fail(node, f"{what} must be a number of seconds above 0.")
        return min(value, 10**6)

    def kinds(self, node: yaml.Node, what: str) -> tuple[str, ...]:
        for item in self.items(node):
            if (kind := self.text(item, what)) not in KINDS:
                hint = did_you_mean(kind, KINDS) or f" The kinds are: {', '.join(KINDS)}."
                self.fail(item, f"`{kind}` is not a kind of finding.{hint}")
        return self.texts(node, what)

    def sanitizers(self, node: yaml.Node, what: str) -> tuple[str, ...]:
        for item in self.items(node):
            if (name := self.text(item, what)) not in SANITIZERS:
                self.fail(item, f"`{name}` is not among the sanitizers, which are: {', '.join(SANITIZERS)}.")
        return tuple(name for name in SANITIZERS if name in self.texts(node, what))

    def fuzzer(self, node: yaml.Node, what: str) -> str:
        name = re.sub(r"^\$(OUT|\{OUT\})/", "", self.path(node, what))
        if not re.fullmatch(r"\w[\w.+-]*", name):
            self.fail(node, f"{what} must be the name of the program that `build` leaves in $OUT.")
        return name

    def check_native(self, node: yaml.Node, what: str, subject: Subject) -> None:
        keys = self.mapping(node, what)
        if subject.fuzzer and not subject.build:
            self.fail(keys["fuzzer"], "`fuzzer` needs `build`, the command that leaves it in $OUT.")
        for key in ("options", "rejects", "pythonpath"):
            if subject.fuzzer and getattr(subject, key):
                self.fail(keys[key], f"a `fuzzer` takes no `{key}`.")
        if subject.sanitizers and (subject.command or not subject.build):
            self.fail(keys["sanitizers"], "`sanitizers` is for a `fuzzer`, or for a `harness` with `build`.")

    def ids(self, node: yaml.Node, what: str) -> tuple[str, ...]:
        """A finding's folder has its subject's name before the id."""
        for item in self.items(node):
            if not re.fullmatch(r"(.+-)?[0-9a-f]{10}", text := self.text(item, what)):
                self.fail(item, f"`{text}` is not the id of a finding, which has ten hexadecimal digits.")
        return tuple(text[-10:] for text in self.texts(node, what))

    def name(self, node: yaml.Node, name: str, what: str) -> str:
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            self.fail(node, f"`{name}` cannot name {what}: use letters, digits, `_`, `-` and `.`.")
        return name

    def renames(self, node: yaml.Node, what: str) -> dict[str, str]:
        return {
            old: self.name(new, self.text(new, what).rpartition("=")[2], "a feature or value")
            for old, new in self.mapping(node, what).items()
        }

    def features(self, node: yaml.Node, what: str) -> FeatureRules:
        given = self.fields(node, what, {"ignore": self.texts, "keep": self.texts, "rename": self.renames})
        return FeatureRules(**given, place=self.place(node))  # type: ignore[arg-type]

    def options(self, node: yaml.Node, what: str) -> dict[str, dict[str, Scalar]]:
        options = {}
        for name, values in self.mapping(node, what).items():
            settings = [self.scalar(item, f"each setting of `{name}`") for item in self.items(values)]
            words = (s if isinstance(s, str) else json.dumps(s) for s in settings)
            labels = [re.sub(r"[^\w.-]+", "_", word).strip("_").removeprefix("--") or "none" for word in words]
            if len(settings) < 2 or len(set(labels)) < len(labels):
                self.fail(values, f"the option `{name}` needs a list of two or more different settings.")
            options[self.name(values, name, "an option")] = dict(zip(labels, settings, strict=True))
        return options

    def subject(self, name: str, node: yaml.Node) -> Subject:
        readers: dict[str, Callable[[yaml.Node, str], object]] = {
            "spec": self.path, "harness": self.path, "command": self.texts, "pythonpath": self.paths,
            "sources": self.paths, "rejects": self.texts, "seeds": self.paths, "watch": self.paths,
            "build": self.text, "timeout": self.seconds, "memory": self.whole, "features": self.features,
            "options": self.options, "tests": self.paths, "fuzzer": self.fuzzer, "sanitizers": self.sanitizers,
            "rewrite": self.path, "party": self.text, "feed": self.path,
        }  # fmt: skip
        what = f"the subject `{self.name(node, name, 'a subject')}`"
        given = self.fields(node, what, readers)
        if not any(given.get(key) for key in ("tests", "seeds", "spec", "fuzzer")):
            self.fail(node, f"{what} needs `spec`, or else `tests` or `seeds` to take its inputs from.")
        if not given.get("sources"):
            self.fail(node, f"{what} needs `sources`.")
        if given.get("features") and not given.get("spec"):
            self.fail(self.mapping(node, what)["features"], "`features` overrules a spec, and there is no `spec`.")
        if sum(bool(given.get(key)) for key in ("harness", "command", "fuzzer")) != 1:
            self.fail(node, f"{what} needs either `harness` or `command` or `fuzzer`.")
        if given.get("fuzzer"):
            given.setdefault("watch", FUZZER_WATCH)
        subject = Subject(name, **given, place=self.place(node))  # type: ignore[arg-type]
        self.check_native(node, what, subject)
        if subject.harness and not re.fullmatch(r".+:[\w.]+", subject.harness):
            self.fail(self.mapping(node, what)["harness"], "`harness` must be `file.py:function` or `module:function`.")
        if subject.rewrite and not (subject.harness and re.fullmatch(r".+:[\w.]+", subject.rewrite)):
            problem = "must be `file.py:function` or `module:function`" if subject.harness else "needs a `harness`"
            self.fail(self.mapping(node, what)["rewrite"], f"`rewrite` {problem}.")
        self.check_sequences(subject, self.mapping(node, what))
        for option in subject.options if subject.command else ():
            if not any(f"{{{option}}}" in word for word in subject.command):
                self.fail(self.mapping(node, what)["command"], f"`command` has no `{{{option}}}` for that option.")
        return subject

    def check_sequences(self, subject: Subject, nodes: Mapping[str, yaml.Node]) -> None:
        if subject.party and not (subject.spec and subject.harness):
            self.fail(nodes["party"], "`party` needs a protocol `spec`, and a `harness` that takes a list of messages.")
        if subject.party and subject.rewrite:
            self.fail(nodes["rewrite"], "`rewrite` writes one input as bytes, so it does not go with `party`.")
        if subject.feed and not subject.harness:
            self.fail(nodes["feed"], "`feed` needs a `harness`, with whose result its own is compared.")
        if subject.feed and not re.fullmatch(r".+:[\w.]+", subject.feed):
            self.fail(nodes["feed"], "`feed` must be `file.py:function` or `module:function`.")

    def subjects(self, node: yaml.Node, what: str) -> dict[str, Subject]:
        return {name: self.subject(name, value) for name, value in self.mapping(node, what).items()}

    def config(self, node: yaml.Node, path: Path) -> Config:
        readers: dict[str, Callable[[yaml.Node, str], object]] = {
            "subjects": self.subjects, "fail-on": self.kinds, "accept": self.ids, "disclose": self.flag,
            "mention-owners": self.flag, "python": self.path, "inputs": self.whole, "budget": self.seconds,
            "seed": lambda value, what: self.whole(value, what, 0), "maps": self.folder,
            "loop-rounds": lambda value, what: self.whole(value, what, 1),
        }  # fmt: skip
        given = self.fields(node, "the config", readers)
        if not given.get("subjects"):
            self.fail(node, "the config needs `subjects`, with at least one.")
        return Config(path, **given)  # type: ignore[arg-type]


def parse_config(text: str, path: Path) -> Config:
    # Text copied from a web page has no-break spaces, which YAML takes for letters.
    text = re.sub(r"(?m)(^|[:,-])[ \xa0]+", lambda found: found[0].replace("\xa0", " "), text)
    if max(accumulate(1 if bracket in "[{" else -1 for bracket in re.findall(r"[][{}]", text)), default=0) > _DEEPEST:
        raise CompasError(f"{path.name}: the YAML is nested too deeply; the limit is {_DEEPEST} brackets.")
    try:
        loader = yaml.SafeLoader(text)
        if (node := loader.get_single_node()) is None:
            raise CompasError(f"{path.name} is empty. `compas init` writes one to start from.")
        return _Reader(path.name, loader).config(node, path)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        problem = "YAML is indented with spaces, not tabs" if "'\\t'" in str(error.problem) else error.problem
        raise CompasError(f"{path.name}:{mark.line + 1 if mark else 1}: not valid YAML: {problem}.") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise CompasError(f"{path.name}:{line}: not valid YAML: it has a control character.") from None
    except RecursionError:
        raise CompasError(f"{path.name}: the YAML is nested too deeply.") from None


def find_config(start: Path) -> Path | None:
    """The nearest `compas.yml` from `start` upwards, within one repository."""
    for folder in (start, *start.parents):
        if (folder / FILE_NAME).is_file():
            return folder / FILE_NAME
        if (folder / ".git").exists():
            break
    return None


def nearest_config(*folders: Path) -> Config | None:
    """The config of the first of these folders that has one, in it or above."""
    path = next(filter(None, map(find_config, folders)), None)
    return load_config(path) if path else None


def load_config(path: Path | None = None) -> Config:
    path = path or find_config(Path.cwd())
    if path is None:
        raise CompasError(f"There is no {FILE_NAME} here or above. `compas init` writes one.")
    path = path / FILE_NAME if path.is_dir() else path
    return parse_config(read_text(path, "config", 1), path.parent.resolve() / path.name)
