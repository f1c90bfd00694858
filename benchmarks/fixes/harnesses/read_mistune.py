import mistune

PLUGINS = ["table", "strikethrough", "mark", "insert", "superscript", "subscript", "footnotes", "def_list", "math"]
PARSE = mistune.create_markdown(renderer=None, plugins=PLUGINS)


def read(data):
    return PARSE(data.decode())
