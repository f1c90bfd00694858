"""Writing the findings that may be shown."""

from dataclasses import replace
from pathlib import Path

from compas_ci.config import Subject
from compas_ci.findings.examining import Found
from compas_ci.findings.storage import input_path, store, store_results
from compas_ci.model.result import Finding


def publish(found: Found, subject: Subject, out: Path) -> Finding:
    if found.is_withheld:
        return found.finding
    path = input_path(subject.name, found.finding)
    finding = replace(found.finding, input=path)
    store(out, subject, finding, found.data, found.expected)
    store_results(out / path, found.results)
    return finding
