"""Who owns a file, by GitHub's rules for CODEOWNERS: the last pattern that matches decides."""

import re

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_OWNER = re.compile(r"@[\w.-]+(/[\w.-]+)?|[\w.+-]+@[\w.-]+")
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def _matches(pattern: str, path: str) -> bool:
    if pattern.count("*") > 12:  # No real pattern has so many, and matching them can take for ever.
        return False
    body = "".join(_WILDCARDS.get(part) or re.escape(part) for part in re.findall(r"\*\*/|\*\*|.", pattern.strip("/")))
    start = "" if "/" in pattern.rstrip("/") else "(?:.*/)?"
    end = "/.*" if pattern.endswith("/") else "" if pattern.endswith("/*") else "(?:/.*)?"
    return bool(re.fullmatch(start + body + end, path))


def owners_of(codeowners: str, path: str) -> tuple[str, ...]:
    for line in reversed(codeowners.split("\n")):
        words = re.findall(r"(?:\\.|[^\s\\])+", re.sub(r"(^|\s)#.*", "", line))
        if words and _matches(re.sub(r"\\(.)", r"\1", words[0]), path):
            return tuple(word for word in words[1:] if _OWNER.fullmatch(word))
    return ()
