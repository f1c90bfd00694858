import sysconfig
import venv

import pytest


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The site-packages of a bare environment that runs the subject. It has neither us nor coverage.py."""
    venv.create(tmp_path / "env", symlinks=True)
    monkeypatch.setenv("COMPAS_PYTHON", str(tmp_path / "env/bin/python"))
    return tmp_path / sysconfig.get_path("purelib", "venv", {"base": "env"})
