"""How the sanitizers are set up, and what a dying process's last words mean."""

import os
import re

from compas_ci.execution.worker.command import signal_name

STACK_OVERFLOW = "stack-overflow"
_ADDRESS_REPORT = re.compile(r"ERROR: (\w+Sanitizer): (?:attempting )?([\w-]+)")
_SUMMARY = re.compile(r"SUMMARY: \w+Sanitizer: ([\w-]+)")
_ACCESS = re.compile(r"^(?:READ|WRITE) of size \d+|caused by a \w+ memory access|points to the zero page", re.M)
_UNDEFINED = re.compile(r"(?:\S:\d+:\d+|\.\w+:\d+|<unknown>): runtime error: (.*)")
_UNDEFINED_KINDS = {
    "signed-integer-overflow": r"signed integer overflow|negation of|division of .* cannot be represented",
    "integer-divide-by-zero": r"division by zero",
    "invalid-shift": r"shift",
    "index-out-of-bounds": r"index .* out of bounds",
    "invalid-value": r"load of value",
}
"""The names are clang's or near them. gcc gives none."""
_PANIC = re.compile(r"^thread '.*'(?: \(\d+\))? panicked at .*\n?(.*)", re.M)
_ASSERTION = re.compile(r": Assertion [`'](.*)' failed\.")
_UNCAUGHT = re.compile(
    r"(?:after throwing an instance of '|uncaught exception of type )([\w:<>, ]*[\w>])'?(?:\s+what\(\):|:)? *(.*)"
)
_LONGEST_MESSAGE = 200


def run_options(memory: int) -> dict[str, str]:
    """Every report ends in `abort`, where the runtime notes the stack. The user's own options come last, and win."""
    shared = "abort_on_error=1:symbolize=0:handle_abort=0:color=never:disable_coredump=1"
    address = [
        "detect_leaks=0:verify_asan_link_order=0:detect_odr_violation=0:alloc_dealloc_mismatch=0",
        # A size from a damaged header is no fault: `malloc` fails, as it may anywhere.
        f"allocator_may_return_null=1:max_allocation_size_mb={memory}",
        # Memory that is read before it is written gives the same result every time.
        "max_malloc_fill_size=16777216",
        # One input's worth of freed memory is watched, and no time goes to stacks that are not shown.
        "quarantine_size_mb=10:malloc_context_size=0:print_legend=0:fast_unwind_on_fatal=1",
    ]
    options = {"ASAN_OPTIONS": [shared, *address], "UBSAN_OPTIONS": [shared, "halt_on_error=1"]}
    return {name: ":".join(filter(None, [*ours, os.environ.get(name)])) for name, ours in options.items()}


def reported(said: str) -> tuple[str, str] | None:
    """The kind of fault and a message without addresses, if standard error tells."""
    if found := _UNDEFINED.search(said):
        kind = next((kind for kind, words in _UNDEFINED_KINDS.items() if re.search(words, found[1])), None)
        message = found[1].removeprefix("signed integer overflow: ")[:_LONGEST_MESSAGE]
        return kind or "undefined-behavior", f"{message}, reported by UndefinedBehaviorSanitizer"
    if found := _ADDRESS_REPORT.search(said):
        summary = _SUMMARY.search(said, found.end())
        details = [*_ACCESS.findall(said, found.end()), f"reported by {found[1]}"]
        return summary[1] if summary else found[2], ", ".join(details)
    if "has overflowed its stack" in said:
        return STACK_OVERFLOW, ""
    if found := _PANIC.search(said):
        return "panic", found[1][:_LONGEST_MESSAGE]
    if found := _ASSERTION.search(said):
        return "assertion", f"`{found[1][:_LONGEST_MESSAGE]}` failed"
    if found := _UNCAUGHT.search(said):
        return found[1], found[2][:_LONGEST_MESSAGE] or "it was not caught"
    return None


def death(status: int, said: str) -> tuple[str, str]:
    """`status` is as `waitpid` gives it."""
    if found := reported(said):
        return found
    if os.WIFSIGNALED(status):
        return signal_name(os.WTERMSIG(status)), last_line(said) or "the process was killed"
    return "exit", f"the process ended with status {os.WEXITSTATUS(status)}"


def last_line(said: str) -> str:
    return said.strip().rpartition("\n")[2].strip()[:_LONGEST_MESSAGE]
