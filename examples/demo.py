"""`make demo`: a scratch repository of Python's own TOML parser, a planted fault, and the comment for it."""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

CONFIG = """\
subjects:
  toml:
    spec: builtin:toml
    harness: builtin:toml
    pythonpath: [src]
    sources: [src/tomllib]
    rejects: [tomllib.TOMLDecodeError, UnicodeDecodeError]
"""
# A tempting shortcut in the handler of inline tables. It forgets that `{a.b = 1}` must create `a`.
BEFORE = "nest = nested_dict.get_or_create_nest(key_parent, access_lists=False)"
AFTER = "nest = nested_dict.dict[key_parent[0]] if key_parent else nested_dict.dict"


def step(folder: Path, *command: str, expect: int = 0) -> None:
    print(f"\n$ {' '.join(command)}", flush=True)
    program = [sys.executable, "-m", "compas_ci"] if command[0] == "compas" else ["git", "--no-pager"]
    if (status := subprocess.run([*program, *command[1:]], cwd=folder).returncode) != expect:
        sys.exit(f"The demo expected exit status {expect}, not {status}.")


def commit(folder: Path, message: str) -> None:
    settings = ["-c", "user.name=Demo", "-c", "user.email=demo@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (["init", "--quiet"], ["add", "--all"], ["commit", "--quiet", "--no-verify", "-m", message]):
        subprocess.run(["git", *settings, *arguments], cwd=folder, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="compas-demo-") as scratch:
        folder = Path(scratch)
        package = folder / "src" / "tomllib"
        shutil.copytree(Path(tomllib.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
        (folder / "compas.yml").write_text(CONFIG)
        step(folder, "compas", "map", "build")
        commit(folder, "Add the parser and its map")

        parser = package / "_parser.py"
        parser.write_text(parser.read_text(encoding="utf-8").replace(BEFORE, AFTER), encoding="utf-8")
        commit(folder, "Speed up inline tables")
        step(folder, "git", "show", "--format=%s", "--unified=2")
        step(folder, "compas", "run", "--base", "HEAD~1", expect=1)
        print("\nThe comment on the pull request:\n")
        print((folder / "compas-out" / "comment.md").read_text(encoding="utf-8"))


if __name__ == "__main__":
    main()
