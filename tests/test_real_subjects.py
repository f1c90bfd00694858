"""The committed maps at work on the real libraries, whose release and paths differ from the maps' own."""

import json
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from benchmarks.subjects import ROOT, scratch
from compas_ci.execution.layout import locate_head
from compas_ci.featuremap.anchor import Anchors
from compas_ci.featuremap.store import read_map
from tests.support import Repo

PNG, TOML = "src/PIL/PngImagePlugin.py", "src/tomllib/_parser.py"


def test_pillow(tmp_path):
    repo = Repo(scratch("png", tmp_path).root)
    repo.edit("i16(s, 20), i16(s, 22)", "i16(s, 20) // i16(s, 20), i16(s, 22)", PNG)
    patch = repo.git("diff")
    assert repo.plan()["slices"] == [["animation=animated"]]
    failing = [finding for finding in repo.run(status=1, inputs=60)["findings"] if finding["fails"]]
    assert [finding["head"].partition(":")[0] for finding in failing] == ["ZeroDivisionError"]
    # Here Pillow is only installed, so the patch's `src/` leads nowhere.
    done = Repo(ROOT).compas("select", "png", "--json", "--diff", "-", stdin=patch)
    assert json.loads(done.output)["subjects"][0]["plan"]["slices"] == [["animation=animated"]]


def test_tomllib(tmp_path):
    repo = Repo(scratch("toml", tmp_path).root)
    repo.edit("    nested_dict = NestedDict()\n", "    nested_dict = NestedDict()  # A comment.\n", TOML)
    assert repo.plan()["mode"] == "none"
    repo.edit("NestedDict()  # A comment.", "NestedDict(*[])", TOML)
    assert repo.plan()["slices"] == [["value=inline_table"]]
    repo.git("checkout", "--quiet", TOML)
    repo.edit('.replace("\\r\\n", "\\n")', '.replace("\\r\\n", "\\n", -1)', TOML)
    assert repo.plan()["mode"] == "cover"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_does_the_job_in_another_repository(tmp_path, source):
    """The new environment borrows our dependencies, but not our editable install."""
    checkout = tmp_path / "checkout"
    for name in ("compas_ci", "specs"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, checkout)
    Repo.create(checkout).commit()
    pip, target = [sys.executable, "-m", "pip", "--quiet"], f"git+{checkout.as_uri()}"
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--no-build-isolation", "-w", tmp_path, checkout], check=True)
        (target,) = tmp_path.glob("*.whl")
    venv.create(tmp_path / "env", symlinks=True)
    (site,) = (tmp_path / "env").glob("lib/python*/site-packages")
    subprocess.run([*pip, "install", "--no-deps", "--no-build-isolation", "--target", site, target], check=True)
    (site / "dependencies.pth").write_text(str(Path(pytest.__file__).parent.parent))
    shutil.rmtree(checkout)

    repo = Repo(scratch("toml", tmp_path / "user").root)
    repo.edit("    nested_dict = NestedDict()\n", "    nested_dict = NestedDict(pos)\n", TOML)
    command = [tmp_path / "env/bin/python", "-m", "compas_ci", "run", "--base", "HEAD", "--inputs", "100"]
    done = subprocess.run(command, cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert "**Crash**, only with `value=inline_table`" in repo.comment


def test_a_line_that_only_strict_pypdf_reaches_selects_that_option(tmp_path):
    config = scratch("pdf", tmp_path)
    subject, repo, file = config.subjects["pdf"], Repo(config.root), "src/pypdf/_reader.py"
    anchors, source = Anchors(read_map(config.map_path(subject))), locate_head(config, subject).source(file)
    entries = ((s, anchors.entry(file, source, s)) for s in source.statements if not s.inside and not s.at_import)
    own = next(
        s for s, entry in entries if entry and (entry.route.by, entry.route.needs) == ("values", ("strict=true",))
    )
    lines = list(source.lines)
    lines[own.line - 1 : own.end] = [lines[own.line - 1].removesuffix(lines[own.line - 1].lstrip()) + "int()"]
    repo.write(file, "\n".join(lines))
    assert repo.plan()["slices"] == [["strict=true"]]
