"""A draft of a harness: how it hands the input over, what it calls, and what it makes of the result."""

from dataclasses import dataclass, replace
from enum import Enum

from compas_ci.languages.python.usage import GAP

_HARNESS = '''\
"""Compás CI calls `read` with each input. Return all that was parsed, to be compared."""

{imports}
def read(data: bytes) -> object:
{body}
'''
_PUBLIC = '''
def public(value: object, seen: set[int]) -> object:
    """An object as its class and its public fields, the first time that it is met."""
    if isinstance(value, list | tuple):
        return [public(item, seen) for item in value]
    if isinstance(value, dict):
        return [public(pair, seen) for pair in value.items()]
    slots = [name for kind in type(value).__mro__ for name in getattr(kind, "__slots__", ())]
    names = sorted(name for name in {*getattr(value, "__dict__", ()), *slots} if not name.startswith("_"))
    if not names or callable(value) or isinstance(value, str | bytes | int | float):
        return value
    if id(value) in seen:
        return type(value).__name__
    seen.add(id(value))
    return type(value).__name__, {name: public(getattr(value, name, None), seen) for name in names}

'''
_REWRITE = '''

def rewrite(data: bytes) -> bytes | str:
    """What this writes must be read as the same result."""
{body}
'''
RESULT, OUTPUT = "result", "output"
PUBLIC_FIELDS = f"public({RESULT}, set())"
BLANK = _HARNESS.format(
    imports="", body='    raise NotImplementedError("call your parser here, and return its result")'
)


class Form(Enum):
    """Where several do equally well, the first is taken."""

    BYTES = "data"
    TEXT = "data.decode()"
    BINARY_FILE = "io.BytesIO(data)"
    TEXT_FILE = "io.StringIO(data.decode())"

    @property
    def decodes(self) -> bool:
        return self in (Form.TEXT, Form.TEXT_FILE)

    @property
    def is_file(self) -> bool:
        return self in (Form.BINARY_FILE, Form.TEXT_FILE)


@dataclass(frozen=True)
class Writing:
    call: str
    """An expression of `RESULT`, and of `OUTPUT` if there is a file."""
    module: str = ""
    file: str = ""
    """The expression that makes it."""

    @property
    def lines(self) -> list[str]:
        if not self.file:
            return [f"return {self.call}"]
        return [f"{OUTPUT} = {self.file}", self.call, f"return {OUTPUT}.getvalue()"]


def _indented(lines: list[str]) -> str:
    return "\n".join(f"    {line}" for line in lines)


@dataclass(frozen=True)
class Draft:
    expression: str
    """With `GAP` where the input goes."""
    modules: tuple[str, ...]
    """Those that it has to import."""
    form: Form = Form.BYTES
    view: str = RESULT
    """What is returned, as an expression of `RESULT`."""
    writing: Writing | None = None

    def writing_by(self, writing: Writing) -> "Draft":
        modules = tuple(dict.fromkeys(filter(None, (*self.modules, writing.module))))
        return replace(self, modules=modules, writing=writing)

    @property
    def call(self) -> str:
        return self.expression.replace(GAP, self.form.value)

    @property
    def text(self) -> str:
        imports = "import io\n\n" if self.form.is_file or (self.writing and self.writing.file) else ""
        imports += "".join(f"import {module}\n" for module in self.modules)
        lines = [f"return {self.call}"] if self.view == RESULT else [f"{RESULT} = {self.call}", f"return {self.view}"]
        helper = _PUBLIC if self.view == PUBLIC_FIELDS else ""
        text = _HARNESS.format(imports=f"{imports}\n{helper}", body=_indented(lines))
        if not self.writing:
            return text
        return text + _REWRITE.format(body=_indented([f"{RESULT} = {self.call}", *self.writing.lines]))
