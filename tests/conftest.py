import os
import shutil

import pytest

from tests.support import CONFIG, HARNESS, PARSER, SPEC, Repo


@pytest.fixture(scope="session", autouse=True)
def _isolated(tmp_path_factory):
    """No test sees the user's cache, git settings or interpreter choice."""
    home = tmp_path_factory.getbasetemp()
    shared = home.parent if os.environ.get("PYTEST_XDIST_WORKER") else home
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COMPAS_CACHE", str(shared / "compas-cache"))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        for role in ("AUTHOR", "COMMITTER"):
            patch.setenv(f"GIT_{role}_NAME", "Test")
            patch.setenv(f"GIT_{role}_EMAIL", "test@example.com")
        for name in ("VIRTUAL_ENV", "COMPAS_PYTHON", "COMPAS_DEBUG"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def _template(_isolated, tmp_path_factory):
    home = tmp_path_factory.mktemp("template")
    repo = Repo.create(home / "repo")
    repo.write("src/kv/__init__.py", "from kv.parser import KvError, loads\n")
    repo.write("src/kv/parser.py", PARSER)
    repo.write("fuzz/harness.py", HARNESS)
    repo.write("fuzz/kv.fan", SPEC)
    repo.write("compas.yml", CONFIG)
    repo.write("README.md", "A parser.\n")
    assert repo.compas("map", "build", "--inputs", "700").status == 0
    repo.commit("base")
    return repo


@pytest.fixture
def repo(_template, tmp_path):
    """A repository of a small parser, with its spec, harness and map committed on `main`."""
    shutil.copytree(_template.root, tmp_path / "repo")
    return Repo(tmp_path / "repo")
