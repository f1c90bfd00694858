"""A draft of a harness: how it hands the input over, what it calls, and what it makes of the result."""

from dataclasses import dataclass
from enum import Enum

from compas_ci.languages.python.usage import GAP

_HARNESS = '''\
"""Compás CI calls `read` with each input. Return all that was parsed, to be compared."""

{imports}
def read(data: bytes) -> object:
{body}
'''
RESULT = "result"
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
class Draft:
    expression: str
    """With `GAP` where the input goes."""
    modules: tuple[str, ...]
    """Those that it has to import."""
    form: Form = Form.BYTES
    view: str = RESULT
    """What is returned, as an expression of `RESULT`."""

    @property
    def call(self) -> str:
        return self.expression.replace(GAP, self.form.value)

    @property
    def text(self) -> str:
        imports = "import io\n\n" if self.form.is_file else ""
        imports += "".join(f"import {module}\n" for module in self.modules)
        lines = [f"return {self.call}"] if self.view == RESULT else [f"{RESULT} = {self.call}", f"return {self.view}"]
        return _HARNESS.format(imports=f"{imports}\n", body="\n".join(f"    {line}" for line in lines))
