import tinycss2


def read(data):
    text = data.decode()
    rules = tinycss2.parse_stylesheet(text)
    blocks = [rule.content for rule in rules if getattr(rule, "content", None)]
    return {
        "tokens": tinycss2.parse_component_value_list(text),
        "rules": rules,
        "declarations": [tinycss2.parse_declaration_list(block) for block in [text, *blocks]],
    }
