"""Words for what kept the inputs from a line, and for what to do about it."""

from compas_ci.model.result import Condition, Obstacle
from compas_ci.report.text import Quote


def never(condition: Condition, quote: Quote) -> str:
    return f"{quote(condition.text)} was never {'true' if condition.never else 'false'}"


def cause(obstacle: Obstacle, quote: Quote) -> str:
    if not obstacle.condition:
        return f"the harness never calls {quote(obstacle.uncalled)}"
    said = never(obstacle.condition, quote)
    if obstacle.option:
        return f"{said}; it depends on the option {quote(obstacle.option)}"
    return f"{said}; it compared {quote(obstacle.condition.compared)}" if obstacle.condition.compared else said


def advice(obstacle: Obstacle, quote: Quote) -> str:
    if not obstacle.condition:
        return f"have the harness call {quote(obstacle.caller or obstacle.uncalled)}"
    if obstacle.option:
        return f"have the harness vary {quote(obstacle.option)}"
    way = "true" if obstacle.condition.never else "false"
    return f"add a test or a sample that makes {quote(obstacle.condition.text)} {way}"
