"""Installs Compás CI for the action, in an environment of its own: the job's Python and PATH stay as they are.

`name` says where that is and under which key it is cached. `install` makes it, unless the cache had it.
Only the pinned dependencies are installed. Our own code is run from the action's checkout.
"""

import hashlib
import os
import platform
import secrets
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
REQUIREMENTS = CHECKOUT / "action" / "requirements.txt"
# The job's index and proxy settings hold for us too, but not what it says about its own packages.
NOT_OURS = ("PIP_CONSTRAINT", "PIP_REQUIREMENT", "PIP_REQUIRE_HASHES", "PIP_TARGET", "PIP_PREFIX", "PIP_ROOT")


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def set_outputs(**outputs: object) -> None:
    append("GITHUB_OUTPUT", "".join(f"{name}={value}\n" for name, value in outputs.items()))


def cache_key() -> str:
    machine = (os.path.realpath(sys.executable), sys.version, platform.machine(), platform.libc_ver())
    digest = hashlib.sha256(repr(machine).encode() + REQUIREMENTS.read_bytes() + Path(__file__).read_bytes())
    return f"compas-ci-{sys.platform}-{digest.hexdigest()[:20]}"


def install_dependencies(folder: Path) -> bool:
    venv.create(folder, clear=True, symlinks=True, with_pip=True)
    environment = {name: value for name, value in os.environ.items() if name not in NOT_OURS}
    options = ["--quiet", "--no-deps", "--no-user", "--no-input", "--disable-pip-version-check"]
    command = [str(folder / "bin" / "python"), "-I", "-m", "pip", "install", *options, "-r", str(REQUIREMENTS)]
    word = secrets.token_hex(16)
    print(f"::stop-commands::{word}", flush=True)
    status = subprocess.call(command, env=environment, cwd=folder)
    print(f"::{word}::", flush=True)
    return status == 0


def advice() -> str:
    """What to do after pip has failed."""
    compiler = (os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc").split()[0]
    if not shutil.which(compiler):
        lacking = f"the C compiler `{compiler}`"
    elif not Path(sysconfig.get_path("include"), "Python.h").exists():
        lacking = "Python's header files"
    else:
        return "The log above says why."
    return (
        f"The job lacks {lacking}, and `accumulation-tree`, which Fandango needs, has no wheel."
        " Install what is lacking in an earlier step (on Debian: gcc, libc6-dev and python3-dev)."
    )


def point_at_checkout(folder: Path) -> None:
    """The file is replaced, never rewritten: a cache that restores by hard links shares it with other jobs."""
    pointer = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}), "compas_ci.pth")
    pointer.unlink(missing_ok=True)
    pointer.write_bytes(os.fsencode(CHECKOUT) + b"\n")


def main(task: str) -> int:
    folder = Path(os.environ["RUNNER_TEMP"], key := cache_key())
    stamp = folder / "complete"
    if task == "name":
        set_outputs(key=key, folder=folder, present=str(stamp.exists()).lower())
        return 0
    if fresh := not stamp.exists():
        if not install_dependencies(folder):
            message = f"pip could not install the action's dependencies for Python {platform.python_version()}."
            message += f" {advice()}"
            print(f"::error title=Compás CI::{message}")
            append("GITHUB_STEP_SUMMARY", f"### ⚠️ Compás CI: No verdict, the job could not be done\n\n{message}\n")
            return 2
        stamp.touch()
    point_at_checkout(folder)
    set_outputs(python=folder / "bin" / "python", fresh=str(fresh).lower())
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
