"""The choices of a spec: extraction, names and what follows from them."""
