"""Opening a repository that git is unhappy with."""

import os
import shutil

import pytest

from compas_ci.changes.git import NoRepository, Repository
from compas_ci.errors import CompasError
from tests.support import Repo

OLD_GIT = """\
#!/bin/sh
case "$2" in safe.directory=*) shift 2 ;; esac
exec "{git}" "$@"
"""


@pytest.fixture
def small(tmp_path):
    repo = Repo.create(tmp_path / "repo")
    repo.write("inner/file", "old")
    repo.commit()
    return repo


@pytest.mark.parametrize("is_old", [False, True])
@pytest.mark.parametrize("checkout", ["repo", "linked"])
def test_a_repository_of_another_owner(small, tmp_path, monkeypatch, is_old, checkout):
    small.git("worktree", "add", "--quiet", "../linked")
    if is_old:
        (tmp_path / "git").write_text(OLD_GIT.format(git=shutil.which("git")))
        (tmp_path / "git").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    top = small.root.with_name(checkout)
    (top / "inner/file").write_text("newer")
    repository = Repository(top / "inner")
    assert repository.top == top
    assert [file.new for file in repository.touched("HEAD")] == ["inner/file"]
    repository.export("HEAD", tmp_path / "base")
    assert (tmp_path / "base/inner/file").read_text() == "old"


def test_gits_complaint_is_shown(small, tmp_path):
    small.write(".git/config", "[broken\n")
    with pytest.raises(CompasError, match=r"Git cannot use the repository .* bad config line 1"):
        Repository(small.root)
    with pytest.raises(NoRepository, match=r"is not in a git repository.* fatal: "):
        Repository(tmp_path)
