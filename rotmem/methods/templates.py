"""Methods that are text with holes: a query, a call or a JSON reply."""

import json
import re
from collections.abc import Iterator
from typing import Any

from sqlglot import exp

from rotmem import structured
from rotmem.methods.method import Kind, Method
from rotmem.methods.sums import numbers_in
from rotmem.numerals import decimal
from rotmem.structured import Block

MAX_CHARS = 4000
HOLE = "?"


class Source:
    """A problem, as that from which values are copied."""

    def __init__(self, problem: str) -> None:
        self._text, self._numbers = _folded(problem), numbers_in(problem)

    def has(self, value: str) -> bool:
        if (number := decimal(value.lstrip("-"))) is not None and number in self._numbers:
            return True
        return bool(_folded(value).strip()) and _folded(value) in self._text


def template(block: Block, problem: str) -> Method | None:
    if block.kind == "code" or len(block.text) > MAX_CHARS:
        return None
    source = Source(problem)
    try:
        outline, values = (_query if block.kind == "sql" else _object)(block.text, source)
    except RecursionError:
        return None
    kind: Kind = "sql" if block.kind == "sql" else "json"
    copied = tuple(pair for pair in values if source.has(pair[0]))
    constants = {value for value, _ in values if not source.has(value)}
    return Method(kind, outline, block.text, copied, tuple(sorted(constants)))


def names_in(method: Method) -> set[str]:
    """The names of tables, columns, aliases and keys."""
    if method.kind == "json":
        return set(re.findall(r'"((?:[^"\\]|\\.)*)"\s*:', method.draft))
    tree = structured.query(method.draft) if method.kind == "sql" else None
    comments = {text for node in tree.walk() for text in node.comments or ()} if tree else set()
    return comments | {name.name for name in tree.find_all(exp.Identifier)} if tree else set()


def _query(text: str, _: Source) -> tuple[str, list[tuple[str, str]]]:
    """Every literal is a hole, as one that this problem states may go without saying in another."""
    tree = structured.canonical(text)
    values = []
    for literal in list(tree.find_all(exp.Literal)):
        holder = literal.find_ancestor(exp.Predicate, exp.Limit, exp.Select)
        column = holder.find(exp.Column) if isinstance(holder, exp.Predicate) else None
        values.append((literal.name.strip("%"), column.name if column else ""))
        literal.replace(exp.Placeholder())
    return tree.sql(), values


def _object(text: str, source: Source) -> tuple[str, list[tuple[str, str]]]:
    values: list[tuple[str, str]] = []

    def hollow(node: Any, place: str) -> Any:
        if isinstance(node, dict):
            return {key: hollow(value, key) for key, value in node.items()}
        if isinstance(node, list):
            return list(_distinct(hollow(item, place) for item in node))
        if node is None or isinstance(node, bool):
            return node
        values.append((str(node), place))
        # A word that is not in the problem, such as a tool's name, is part of the method.
        chosen = isinstance(node, str) and re.fullmatch(r"[^\W\d][\w.-]*", node)
        return node if chosen and not source.has(node) else HOLE

    return json.dumps(hollow(structured.data(text), ""), sort_keys=True), values


def _distinct(items: Iterator[Any]) -> Iterator[Any]:
    return iter({json.dumps(item, sort_keys=True): item for item in items}.values())


def _folded(text: str) -> str:
    return " " + " ".join(re.findall(r"\w+|[+#]", text.casefold())) + " "
