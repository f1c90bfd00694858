"""What holds for every bundled format."""

from dataclasses import replace

import pytest
import yaml

from benchmarks.subjects import NAMES, PROTOCOLS, ROOT
from compas_ci.config import load_config
from compas_ci.execution.client import Worker
from compas_ci.execution.layout import locate_head
from compas_ci.featuremap.store import read_map
from compas_ci.inputs.specs import supply_of
from compas_ci.model.slices import Recipe, Slice
from compas_ci.spec.locate import bundled_names, spec_digest


def test_the_ten_formats_and_two_protocols_are_bundled():
    assert bundled_names() == sorted(NAMES + PROTOCOLS)


@pytest.mark.parametrize("name", NAMES + PROTOCOLS)
def test_a_format(name):
    config = load_config(ROOT)
    subject = replace(config.subjects[name], rewrite="")
    facts = yaml.safe_load((ROOT / "specs" / name / "subject.yml").read_text(encoding="utf-8"))
    assert (list(subject.sources), list(subject.rejects)) == (facts["sources"], facts["rejects"])
    assert read_map(config.map_path(subject)).spec == spec_digest(subject.spec, ROOT), "run `compas map build`"

    supply = supply_of(config, subject)
    model = supply.generator.model
    for value in model.values:
        assert value in model.labels(supply.generator.make(Recipe(0, Slice((value,)), 0)).mask)

    layout = locate_head(config, subject)
    cases = supply.cases(supply.make(Recipe(1, Slice(), index) for index in range(100)))
    with Worker(layout, layout, {}) as worker:
        first, again = worker.run(cases, timeout=30), worker.run(cases[:20], timeout=30)
    assert sum(outcome.status == "ok" for outcome in first) >= 95
    assert [outcome.digest for outcome in again] == [outcome.digest for outcome in first[:20]]


@pytest.mark.parametrize("name", ["gif", "jpeg", "png", "tiff", "mp3", "zip", "pdf"])
def test_what_a_bundled_harness_writes_can_be_read(name):
    config = load_config(ROOT)
    subject = replace(config.subjects[name], rewrite=f"builtin:{name}")
    supply = supply_of(config, subject)
    layout = locate_head(config, subject)
    cases = supply.cases(supply.make(Recipe(1, Slice(), index) for index in range(40)))
    with Worker(layout, layout, {}) as worker:
        first, again = worker.run(cases, timeout=30), worker.run(cases[:10], timeout=30)
    assert sum(bool(outcome.written and outcome.written.status == "ok") for outcome in first) >= 28
    assert [outcome.written for outcome in again] == [outcome.written for outcome in first[:10]]
