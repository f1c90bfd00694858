"""Fixes of slowness and of writers, chosen by their messages before any tool ran on them. The choice is model-labelled.

Slowness: each commit of these libraries since 2021 that says it ends superlinear time in reading, one a fault.
Writers: from June 2025 (Pillow: April) to August 2026, each fix to cloning, merging, compressing, filling forms,
incremental writing or saving that needs no special argument.
"""

from dataclasses import replace

from benchmarks.fixes.cases import Case

SLOWDOWNS = (
    Case("markdown-it-py", "d4ea0ca", "joining fragments"),
    Case("markdown-it-py", "9e93bd5", "references"),
    Case("markdown-it-py", "500e69e", "a pattern for line ends"),
    Case("markdown-it-py", "eb96da1", "nested emphasis"),
    Case("markdown-it-py", "3c98683", "automatic links"),
    Case("mistune", "96d0f57", "scans for markers"),
    Case("mistune", "2b04d7b", "scans for references"),
    Case("mistune", "b6b499d", "the text of links"),
    Case("sqlparse", "d1d8060", "dollar quotes and comments"),
    Case("sqlparse", "ef2012a", "grouping comments"),
    Case("sqlparse", "939b129", "the value of a group"),
    Case("pypdf", "3a4e913c", "long names", subject="pdf"),
    Case("pypdf", "cf2e5187", "object streams", subject="pdf"),
)
_WRITERS = (
    Case("pypdf", "0d8e9aa3", "inner links in a merge", subject="pdf"),
    Case("pypdf", "11a0f77b", "an empty destination in a merge", subject="pdf"),
    Case("pypdf", "efc511b9", "an outline's colour that is no array", subject="pdf"),
    Case("pypdf", "75de17fe", "filling a form with a signature", subject="pdf"),
    Case("pypdf", "cf57294a", "null annotations in a merge", subject="pdf"),
    Case("pypdf", "e2fedccc", "compressing without information", subject="pdf"),
    Case("pypdf", "4740225e", "a null form", subject="pdf"),
    Case("pypdf", "56cf5575", "null articles in a merge", subject="pdf"),
    Case("pypdf", "16c4c443", "a wrong size in an incremental file", subject="pdf"),
    Case("pypdf", "f5c57470", "an open object in an incremental file", subject="pdf"),
    Case("pypdf", "07f26f79", "annotations that are no list", subject="pdf"),
    Case("pillow", "007974d35", "extra samples of separate planes", subject="tiff"),
    Case("pillow", "c87425613", "lists of rationals", subject="tiff"),
    Case("pillow", "bcc6e42bf", "an MPO of three pictures", subject="jpeg"),
)
WRITERS = tuple(replace(case, writes=True) for case in _WRITERS)
