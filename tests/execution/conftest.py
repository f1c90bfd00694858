import sys
from contextlib import ExitStack
from textwrap import dedent

import pytest

from compas_ci.config import Subject
from compas_ci.execution.client import Case, Worker
from compas_ci.execution.layout import locate


@pytest.fixture
def worker(tmp_path_factory):
    """Starts a worker for the source of a harness, which is also its only traced file."""
    with ExitStack() as stack:

        def start(source, **settings):
            root = tmp_path_factory.mktemp("subject")
            (root / "harness.py").write_text(dedent(source))
            subject = Subject("s", "", harness="harness.py:read", sources=("harness.py",), **settings)
            layout = locate(subject, sys.executable, root)
            started = stack.enter_context(Worker(layout, layout, {"harness.py": 0}))
            started.run([Case(b"", {})], warm=True)
            return started

        yield start
