"""The action on a parser in C."""

from tests import native_parser
from tests.action.test_end_to_end import WORKFLOWS


def test_a_fault_in_c_and_the_cached_build_of_the_base(act, project, tmp_path):
    for name, text in native_parser.FILES.items():
        project.add(name, text.replace("sources: [src]", "sources: [src/value.c]\ninputs: 100"))
    project.push("main")
    project.switch("topic", "main")
    project.work.edit(*native_parser.OVERFLOW)
    project.work.commit()
    cache = tmp_path / "cache"
    ran = act(WORKFLOWS["compas"], "pull_request", project.pull_request(), project.checkout().root, COMPAS_CACHE=cache)
    (comment,) = project.hub.comments
    assert not ran.passed and "heap-buffer-overflow" in comment["body"] and "`value=text`" in comment["body"]

    built = {path.parent.name: path.stat().st_ino for path in cache.glob("native/builds/*/finished")}
    cache.rename(tmp_path / "gone")
    project.work.edit("malloc(size)", "malloc(size + 2)", native_parser.C)
    project.work.commit()
    ran = act(WORKFLOWS["compas"], "pull_request", project.pull_request(), project.checkout().root, COMPAS_CACHE=cache)
    now = {path.parent.name: path.stat().st_ino for path in cache.glob("native/builds/*/finished")}
    assert ran.passed and len(built) == 2 and len(now) == 3 and built.items() <= now.items()
