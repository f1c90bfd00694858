from markdown_it import MarkdownIt, utils

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# Before 1.0 the parser took no plain dict.
Definitions = getattr(utils, "AttrDict", dict)


def read(data):
    definitions = Definitions()
    tokens = PARSER.parse(data.decode(), definitions)
    return [token.as_dict() for token in tokens], dict(definitions)
