from dataclasses import replace

from junitparser import JUnitXml

from compas_ci.report.junit import junit
from tests.github.results import CRASH, SKIPPED, WITHHELD, result_saying, result_with


def read(result):
    return JUnitXml.fromstring(junit(result).encode())


def cases(result):
    return {case.name: [type(one).__name__ for one in case.result] for suite in read(result) for case in suite}


def test_only_failing_findings_fail():
    result = result_with(CRASH, replace(CRASH, id="ef56", kind="changed", fails=False), WITHHELD)
    assert cases(result) == {"run": [], "crash ab12": ["Failure"], "changed ef56": []}
    assert (read(result).tests, read(result).failures, read(result).skipped) == (3, 1, 0)


def test_an_unaffected_subject_is_skipped():
    assert cases(SKIPPED) == {"run": ["Skipped"]}


def test_a_withheld_failure_fails_the_run_and_is_only_counted():
    result = result_with(replace(WITHHELD, new=None, fails=True, head="tell-tale"))
    assert cases(result) == {"run": ["Failure"]}
    assert "tell-tale" not in junit(result) and WITHHELD.id not in junit(result)


def test_text_stays_text():
    text = '"/>]]></failure><testcase name="x"/>&amp;'
    ((_, found),) = read(result_saying(text + "\0\x1b\ud800\ufffe"))
    assert text + r"\x00\x1b\ud800\ufffe" in found.result[0].text
