library: standard library
sources: [html, _markupbase]
# AssertionError is what _markupbase raises, on purpose, for a declaration that it cannot read.
rejects: [UnicodeDecodeError, AssertionError]
reading:
  - html/parser.py
  - _markupbase.py
  - html/__init__.py::unescape
  - html/__init__.py::_replace_charref
