"""What a file in C, C++ or Rust is for, as far as a look at its text tells."""

import re

_FUZZ_TARGET = re.compile(rb"\bLLVMFuzzerTestOneInput\s*\([^;{}]*\{|\bfuzz_target!")
_MAIN = re.compile(rb"(?m)^(?:int\s+|void\s+)?main\s*\([^;{}]*\{")
_INCLUDE = re.compile(rb'(?m)^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)')


def is_fuzz_target(data: bytes) -> bool:
    """Whether it defines the function that libFuzzer calls. A driver only declares that."""
    return bool(_FUZZ_TARGET.search(data))


def is_program(data: bytes) -> bool:
    return bool(_MAIN.search(data))


def includes(data: bytes) -> list[str]:
    return [name.decode("utf-8", "replace") for name in _INCLUDE.findall(data)]
