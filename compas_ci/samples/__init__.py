"""Inputs with no grammar: harvested from tests, cut into parts, edited and labelled."""
