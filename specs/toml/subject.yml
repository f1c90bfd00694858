library: standard library
sources: [tomllib]
rejects: [tomllib.TOMLDecodeError, UnicodeDecodeError]
reading: [tomllib/_parser.py, tomllib/_re.py]
