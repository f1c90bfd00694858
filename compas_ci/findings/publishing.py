"""What the config makes of a finding, and writing those that may be shown."""

from dataclasses import replace
from pathlib import Path

from compas_ci.config import Config, Subject
from compas_ci.findings.examining import Found
from compas_ci.findings.storage import input_path, store
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import Finding


def publish(found: Found, config: Config, subject: Subject, out: Path, has_base: bool) -> Finding:
    """Without a base, no failure is known to be new, and each one counts."""
    finding = found.finding
    waived = finding.id in config.accept
    is_stricter = finding.kind == Kind.REJECTED and finding.origin != Origin.VALID
    counts = finding.kind in config.fail_on and not is_stricter and bool(finding.new or not has_base)
    finding = replace(finding, waived=waived, fails=counts and not waived)
    if not found.is_withheld:
        finding = replace(finding, input=input_path(subject.name, finding))
        store(out, subject, finding, found.data, found.expected)
    return finding
