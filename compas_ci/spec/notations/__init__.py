"""Grammars that were written for other tools: ABNF, ANTLR, Lark and JSON Schema, read into our own types."""
