"""A word of the parser as a value, such as `word=DOCTYPE`."""

WORD = "word"
_LONGEST_WORD = 32
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def word_value(word: bytes) -> str:
    """As the parser's code writes it, with escapes for what cannot stand in a value."""
    text = word.decode("utf-8", "backslashreplace")
    plain = (
        sign if sign.isprintable() and sign not in " =," else _ESCAPES.get(sign) or _escaped(sign) for sign in text
    )
    return f"{WORD}={''.join(plain)}"


def _escaped(sign: str) -> str:
    return f"\\x{ord(sign):02x}" if ord(sign) < 0x100 else sign.encode("unicode_escape").decode()


def is_word_value(value: str) -> bool:
    return value.startswith(f"{WORD}=")


def can_label(word: bytes) -> bool:
    """A lone letter, a number or plain space is in too many inputs by chance."""
    is_plain = word.isdigit() or (len(word) == 1 and (word.isalpha() or word == b"_")) or not word.strip(b" \n")
    return len(word) <= _LONGEST_WORD and not is_plain
