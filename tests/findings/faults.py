"""Faults to plant in the parser of support.py, each as the text to replace and its replacement."""

LEVEL = "    level = int(digits, 16)\n"
TEXT = "    return body, rest\n"
NUMBER = "    return int(found[0]),"
FLAG = "    return meaning(word),"
LINE = "        value, rest = parse_value(rest)\n"
ERROR_CLASS = "def parse_number(text):"

CRASH = (LEVEL, "    level = 1 // 0\n")
TEXT_CRASH = (TEXT, "    return body[9], rest\n")
HANG = (LEVEL, LEVEL + "    while level < 128:\n        pass\n")
OTHER_HANG = (LEVEL, LEVEL + "    while level >= 128:\n        level += 0\n")
CHANGED = ('"grey"', '"gray"')
OTHER_CHANGED = (LEVEL, "    level = -1 - int(digits, 16)\n")
ALL_CHANGED = ("    return pairs\n", "    return tuple(pairs)\n")
ALL_CHANGED_AGAIN = ("    pairs = []\n", "    pairs = [None]\n")
REJECTED = ("    if not quote:", "    if not quote or not body:")
OTHER_REJECTED = ("    body, quote, rest = text[1:].partition(", "    body, quote, rest = text[1:5].partition(")
ACCEPTED = ('raise KvError("bad colour")', "digits = '0'")

WRAPPER = (
    LINE,
    "        try:\n    " + LINE + "        except KvError:\n            raise\n"
    "        except Exception as error:\n            raise RuntimeError('internal error') from error\n",
)
HELPER = (
    ERROR_CLASS,
    "def fail(why):\n    raise KvError(why)\n\n\ndef unused():\n    fail(1)\n    fail(2)\n\n\n" + ERROR_CLASS,
)
THROUGH_HELPER = [
    (LEVEL, LEVEL + "    fail('no')\n"),
    (TEXT, "    fail('no')\n" + TEXT),
    (FLAG, "    fail('no')\n" + FLAG),
    (NUMBER, "    fail('no')\n" + NUMBER),
]
# Each leaves a list's item unread, so that all end in the same refusal, with the same stack.
LOST_WAY = [("level), text[3:]", "level), text[2:]"), ("text[len(word) :]", "text[1:]")]

# What the base has, what the change plants, and the id that release 1 (commit 9ba95e1) gave for it.
RELEASE_1 = {
    "crash": ([], [CRASH], "339005e2c8"),
    "hang": ([], [HANG], "9879ed26d3"),
    "changed": ([], [CHANGED], "0dcd8ec716"),
    "all changed": ([], [ALL_CHANGED], "e94a68eba1"),
    "rejected": ([], [REJECTED], "da63120c37"),
    "accepted": ([], [ACCEPTED], "8f8f687aa7"),
    "wrapped": ([WRAPPER], [CRASH], "23289e2f59"),
    "helper": ([HELPER], THROUGH_HELPER[:1], "ef6c30e4cd"),
}
