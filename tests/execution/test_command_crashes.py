"""What counts as a crash of a program, by its exit status and what it says."""

import pytest

from compas_ci.execution.worker.command import Died, Refused, command_harness

ADDRESS = "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x60\n"
UNDEFINED = "read.c:4:12: runtime error: signed integer overflow\n"
NOISE = "warning: odd chunk\n" * 9000


def run(tmp_path, said, status):
    """The input is what the program writes to standard error."""
    return command_harness(["sh", "-c", f"cat >&2; exit {status}"], str(tmp_path))(said.encode())


CRASHES = {
    "gcc's UndefinedBehaviorSanitizer goes on": (UNDEFINED, 0, "undefined-behavior"),
    "or stops": (UNDEFINED, 1, "undefined-behavior"),
    "a late report": (NOISE + ADDRESS, 1, "heap-buffer-overflow"),
    "an early report": (ADDRESS + NOISE, 1, "heap-buffer-overflow"),
    "Rust": ("\nthread 'main' panicked at src/main.rs:2:5:\nindex out of bounds\n", 101, "panic"),
    "newer Rust": ("thread 'main' (41) panicked at src/main.rs:2:5:\noverflow\n", 101, "panic"),
    "Go": ("panic: runtime error: index out of range\n\ngoroutine 1 [running]:\n", 2, "panic"),
    "Java": ('Exception in thread "main" java.lang.NullPointerException\n', 1, "NullPointerException"),
    "a shell's program": ("", 139, "SIGSEGV"),
}


@pytest.mark.parametrize("case", CRASHES)
def test_a_crash_is_no_refusal_and_no_pass(tmp_path, case):
    said, status, name = CRASHES[case]
    with pytest.raises(Died) as raised:
        run(tmp_path, said, status)
    assert raised.value.args[0] == name


@pytest.mark.parametrize(
    ("said", "status"),
    [("bad header\n", 101), ("panic: no such key\n", 2), ("runtime error: bad input\n", 1), (NOISE[:99], 255)],
)
def test_a_refusal_is_no_crash(tmp_path, said, status):
    with pytest.raises(Refused):
        run(tmp_path, said, status)
