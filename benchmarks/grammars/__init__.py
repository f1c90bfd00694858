"""Measures ABNF, ANTLR, Lark and JSON Schema as specs."""
