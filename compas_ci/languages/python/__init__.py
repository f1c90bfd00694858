"""Python as a language.

`tree`, `fingerprints`, `names`, `facts` and `reading` turn syntax into plain data. They import only each
other and the standard library, and keep to Python 3.10, so that a subject's own interpreter can run them.
"""
