"""Ask a model for a plan where the steps gave none, and read its reply as data."""

import re
from collections.abc import Sequence
from fractions import Fraction

from rotmem.numerals import written
from rotmem.plans.arithmetic import Expression, Operation, parse
from rotmem.plans.graph import Graph, Node
from rotmem.plans.traces import Instance

SHOWN = 2
MAX_LINES = 40
MAX_LINE_CHARS = 200
MAX_REPLY_CHARS = 20_000
MAX_SOLUTION_CHARS = 1200

_ASSIGNMENT = re.compile(r"[\s*`-]{0,8}([a-z_][a-z0-9_]{0,40})[ *`]{0,4}=([^=#;]+)")
_RESPELT = str.maketrans({"×": "*", "÷": "/", "−": "-", "^": "**", "`": "", "$": ""})

_TASK = """These problems differ only in their quantities q1, q2, ... and in names.

{examples}

Write one computation that gives the answer to any such problem from its quantities.
Write one assignment on each line and nothing else. Use only the quantities' names, numbers, \
earlier names, + - * / ( ), min, max, floor, ceil and round. Name the last line answer. Like this:
subtotal = q1 * q2
answer = subtotal - q3"""


def prompt_for(instances: Sequence[Instance]) -> str:
    return _TASK.format(examples="\n\n".join(map(_shown, instances[:SHOWN])))


def _shown(instance: Instance) -> str:
    example = instance.example
    values = enumerate(instance.reading.values, 1)
    lines = [
        f"Problem: {example.problem}",
        "Quantities: " + ", ".join(f"q{number} = {written(value)}" for number, value in values),
    ]
    if example.steps:
        lines.append(f"Solution: {' '.join(example.steps)[-MAX_SOLUTION_CHARS:]}")
    return "\n".join([*lines, f"Answer: {example.answer}"])


def read_proposal(reply: str, graph: Graph) -> list[Node]:
    """The values that a reply defines, ending with its answer. Other text is skipped."""
    nodes = {f"q{number}": node for number, node in enumerate(graph.quantities, 1)}
    given = set(nodes)
    defined: list[Node] = []
    text = reply.rpartition("</think>")[2][-MAX_REPLY_CHARS:].lower().translate(_RESPELT)
    for line in text.splitlines():
        found = _ASSIGNMENT.match(line[:MAX_LINE_CHARS])
        if found is None or found[1] in given or len(defined) == MAX_LINES:
            continue
        # Quotes and backslashes are no arithmetic, and Python's parser would warn about some.
        source = re.sub(r"[^\w\s+\-*/().,]|(?<![\w.])[0-9.]+(?=[a-z])", "?", found[2]).strip(" .")
        formula = parse(source, {name: name for name in nodes})
        node = None if formula is None else _node(formula, nodes, graph)
        if node is not None:
            nodes[found[1]] = node
            defined.append(node)
    return defined[: defined.index(nodes["answer"]) + 1] if "answer" in nodes else defined


def _node(formula: Expression, nodes: dict[str, Node], graph: Graph) -> Node | None:
    if isinstance(formula, Operation):
        return graph.make(formula.op, *(_node(part, nodes, graph) for part in formula.operands))
    return graph.constant(formula) if isinstance(formula, Fraction) else nodes[formula]
