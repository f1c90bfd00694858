"""Scratch repositories that hold a bundled subject's real source, as its maintainers' would."""

import importlib.util
import os
import shutil
import subprocess
from pathlib import Path

import yaml

from compas_ci.config import Config, load_config

ROOT = Path(__file__).resolve().parent.parent
NAMES = ("gif", "jpeg", "png", "tiff", "mp3", "zip", "pdf", "elf", "toml", "html")
PROTOCOLS = ("http", "smtp")


def git(folder: Path, *arguments: str) -> str:
    settings = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *settings, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def _installed(name: str, site: Path | None) -> Path:
    if site:
        return site / name if (site / name).is_dir() else site / f"{name}.py"
    spec = importlib.util.find_spec(name)
    assert spec and spec.origin, f"{name} is not installed"
    return Path(spec.origin).parent if spec.submodule_search_locations else Path(spec.origin)


def scratch(name: str, folder: Path, site: Path | None = None) -> Config:
    """Copies the library to `folder/src` and commits it with a config and this repository's map.

    `site` is a folder that holds another release of the library.
    """
    entry = yaml.safe_load((ROOT / "compas.yml").read_text(encoding="utf-8"))["subjects"][name]
    source = folder / "src"
    source.mkdir(parents=True)
    for top in dict.fromkeys(module.partition(".")[0] for module in entry["sources"]):
        origin = _installed(top, site)
        if origin.is_dir():
            shutil.copytree(origin, source / top, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(origin, source)
        if top == "PIL" and (libraries := origin.parent / "pillow.libs").is_dir():
            os.symlink(libraries, source / libraries.name)
    entry |= {"spec": f"builtin:{name}", "harness": f"builtin:{name}", "pythonpath": ["src"]}
    entry.pop("rewrite", None)
    entry.pop("feed", None)
    (folder / "compas.yml").write_text(yaml.safe_dump({"subjects": {name: entry}}))
    (folder / ".gitignore").write_text("*.so\ncompas-out/\n")
    if (ROOT / "maps" / f"{name}.json").exists():
        (folder / "maps").mkdir()
        shutil.copy(ROOT / "maps" / f"{name}.json", folder / "maps")
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "-m", "base")
    return load_config(folder)
