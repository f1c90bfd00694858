"""A result as JUnit XML: a suite for each subject, with a case for the run itself and one for each finding."""

from xml.etree import ElementTree

from compas_ci.model.result import Result, SubjectResult
from compas_ci.report import words
from compas_ci.report.marks import details, gap_marks, heading
from compas_ci.report.text import one_line, plural, visible


def _count(element: ElementTree.Element) -> None:
    for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        element.set(attribute, str(len(element.findall(f".//{tag}"))))


def _suite(result: Result, subject: SubjectResult, out: str) -> ElementTree.Element:
    suite = ElementTree.Element("testsuite", name=one_line(subject.name))

    def case(name: str) -> ElementTree.Element:
        return ElementTree.SubElement(suite, "testcase", classname=f"compas.{one_line(subject.name)}", name=name)

    run = case("run")
    if not subject.is_affected:
        ElementTree.SubElement(run, "skipped", message="The change does not affect this subject.")
    else:
        if withheld := sum(finding.fails and not finding.input for finding in subject.findings):
            ElementTree.SubElement(run, "failure", message=f"{plural(withheld, 'failure')}, details withheld")
        ElementTree.SubElement(run, "system-out").text = "\n".join([words.reach(subject), *words.remarks(subject)])
    for finding in words.shown(subject):
        found = case(one_line(f"{finding.kind} {finding.id}"))
        text = visible("\n".join([heading(finding), details(finding, out), *finding.trace]))
        if finding.fails:
            ElementTree.SubElement(found, "failure", type=one_line(finding.kind), message=heading(finding)).text = text
        else:
            ElementTree.SubElement(found, "system-out").text = text
    marks = gap_marks(result, subject)
    for gap in result.failing_gaps(subject):
        own = [mark for mark in marks if mark.rule == gap]
        lines = [one_line(f"{mark.file}:{mark.first}: {mark.text}", 600) for mark in own]
        ElementTree.SubElement(case(gap), "failure", type=gap, message=own[0].title).text = "\n".join(lines)
    _count(suite)
    return suite


def junit(result: Result, out: str = words.OUT) -> str:
    root = ElementTree.Element("testsuites", name="Compás CI")
    root.extend([_suite(result, subject, out) for subject in result.subjects])
    _count(root)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, "unicode")}\n'
