import sqlparse


def _tree(token):
    if token.is_group:
        return [type(token).__name__, [_tree(child) for child in token.tokens]]
    return [str(token.ttype), token.value]


def read(data):
    return [_tree(statement) for statement in sqlparse.parse(data.decode())]
