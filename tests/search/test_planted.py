"""The benchmark of planted faults drives the search by its parts, and so must follow them."""

from benchmarks import selection


def test_the_plan_detects_what_every_slice_detects(monkeypatch):
    monkeypatch.setattr(selection, "SUITE", 300)
    monkeypatch.setattr(selection.gc, "set_threshold", lambda *_: None)
    row = selection.measure("toml", count=3, seed=1, older=False)
    assert len(row.found["plan"]) == row.detectable > 0
