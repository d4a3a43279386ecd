"""Whether two pieces of JSON, SQL or code are the same answer."""

import ast
from typing import Any

from sqlglot import exp

from rotmem import structured
from rotmem.structured import Block

_COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE)


def same_block(gold: Block, answer: Block) -> bool | None:
    if gold.kind != answer.kind:
        return None
    try:
        if gold.kind == "json":
            return _same_data(structured.data(gold.text), structured.data(answer.text))
        if gold.kind == "sql":
            return _same_query(structured.canonical(gold.text), structured.canonical(answer.text))
        return _program(gold.text) == _program(answer.text) or None
    except RecursionError:
        return None


def _same_data(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same_data(one[k], other[k]) for k in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same_data, one, other, strict=False))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _same_query(one: exp.Expr, other: exp.Expr) -> bool | None:
    """Only running them can tell most queries apart. One changed value or comparison is plain."""
    if one.sql() == other.sql():
        return True
    ours, theirs = list(one.dfs()), list(other.dfs())
    if len(ours) != len(theirs):
        return None
    changed = [pair for pair in zip(ours, theirs, strict=True) if _own(pair[0]) != _own(pair[1])]
    plain = len(changed) == 1 and all(
        isinstance(node, (exp.Literal, *_COMPARISONS)) for node in changed[0]
    )
    return False if plain else None


def _own(node: exp.Expr) -> tuple[type, object]:
    return type(node), node.this if isinstance(node, exp.Literal | exp.Identifier) else None


def _program(text: str) -> str:
    """Python is compared without its comments and layout; other code as it is written."""
    try:
        return ast.dump(ast.parse(text))
    except SyntaxError, ValueError, MemoryError:
        return "\n".join(line.rstrip() for line in text.splitlines())
