"""Replies that are JSON, SQL or code. Each is an answer of its own kind, never its last number."""

import json
import logging
import re
import warnings
from decimal import Decimal
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import sqlglot
from sqlglot import exp

logging.getLogger("sqlglot").setLevel(logging.CRITICAL)  # its warnings quote the text
warnings.filterwarnings("ignore", module="<unknown>")  # so do those of `ast.parse`

MAX_CHARS = 50_000
DIALECT = "sqlite"  # it takes every way of quoting a name

CODE_START = re.compile(
    r"\s*(?:SELECT\b|WITH \w+ AS|(?:INSERT INTO|CREATE TABLE|DELETE FROM|UPDATE) "
    r"|select .*\sfrom\s|"
    r"def \w+\(|class \w+[:(]|import \w|from [\w.]+ import |function \w+\(|#include|fn \w+\(|func )"
)
_FENCE = re.compile(r"```(?:[\w+#-]*[ \t]*\n|(?:sql|json) )?(.*?)```", re.S)
_QUERY = re.compile(
    r"(?:\b(?:SELECT|WITH|INSERT INTO|UPDATE|DELETE FROM|CREATE \w+)|\A\s*(?i:select|with))\s"
    r"(?:'[^']*'|`\w+`|[^;`\n]|\n(?!\n))+;?"
)
_OBJECT = re.compile(r'\A\s*\[|(?:\[\s*)?\{\s*"')
_DECODER = json.JSONDecoder(parse_float=Decimal)


class Block(NamedTuple):
    kind: Literal["json", "sql", "code"]
    text: str
    start: int
    end: int


def block(reply: str) -> Block | None:
    """The last fenced block of a reply; without a fence, the JSON, query or code that it holds."""
    if len(reply) > MAX_CHARS:
        return None
    if fences := [found for found in _FENCE.finditer(reply) if found[1].strip()]:
        text = fences[-1][1].strip()
        start = reply.index(text, fences[-1].start(1))
        whole = unfenced(text)
        return Block(whole.kind if whole else "code", text, start, start + len(text))
    return unfenced(reply) or _json(reply) or _sql(reply)


def unfenced(text: str) -> Block | None:
    """The block that a text is, with nothing around it."""
    bare = text.strip()
    if len(bare) > MAX_CHARS:
        return None
    for found in (_json(text), _sql(text)):
        if found and found.text == bare:
            return found
    if CODE_START.match(bare[:500]) and not _sql(text):
        start = text.index(bare)
        return Block("code", bare, start, start + len(bare))
    return None


def frame(reply: str) -> tuple[str, str]:
    """What stands before a reply's block, and after it."""
    found = block(reply)
    return (reply[: found.start], reply[found.end :]) if found else ("", "")


def fence(frame: tuple[str, str]) -> tuple[str, str]:
    """The same without its words."""
    opening = re.search(r"```\w*\n$", frame[0])
    return (opening[0], "\n```") if opening else ("", "")


def data(text: str) -> Any:
    """Of a JSON block, with its decimals exact."""
    return _DECODER.decode(text)


def query(text: str) -> exp.Expr | None:
    try:
        statement, *others = sqlglot.parse(text, dialect=DIALECT)
    except sqlglot.errors.SqlglotError, RecursionError, ValueError:
        return None
    known = isinstance(statement, exp.Query | exp.DML | exp.DDL) and not any(others)
    return statement if known else None


def canonical(text: str) -> exp.Expr:
    """With no trace of letter case, the names of table aliases or the order of conditions."""
    tree = query(text)
    assert tree is not None
    for name in tree.find_all(exp.Identifier):
        if not name.quoted:
            name.set("this", name.this.lower())
    tables = list(tree.find_all(exp.Table))
    for table in tables:
        alone = sum(table.name == t.name or table.alias == t.alias_or_name for t in tables) == 1
        if alone and table.alias:
            for column in tree.find_all(exp.Column):
                if column.table == table.alias:
                    column.set("table", exp.to_identifier(table.name))
            table.set("alias", None)
    for node in reversed(list(tree.dfs())):
        node.comments = None
        if isinstance(node, exp.Column) and [node.table] == [t.name for t in tables]:
            node.set("table", None)
        elif isinstance(node, exp.And) and not isinstance(node.parent, exp.And):
            node.replace(exp.and_(*sorted(node.flatten(), key=str)))
    return tree


@lru_cache(maxsize=1024)
def _parses(text: str) -> bool:
    """One row's query is looked at many times on its way in."""
    return query(text) is not None


def _json(reply: str) -> Block | None:
    if found := _OBJECT.search(reply):
        start = found.end() - len(found[0].lstrip())
        try:
            end = _DECODER.raw_decode(reply, start)[1]
        except ValueError, RecursionError:
            return None
        # "[1] First, ..." is prose.
        if '"' in found[0] or not reply[end:].strip():
            return Block("json", reply[start:end], start, end)
    return None


def _sql(reply: str) -> Block | None:
    found = _QUERY.search(reply)
    text = found[0].strip() if found else ""
    # "Select option B" is a query to a parser.
    if not (found and re.match(r"(?s)[A-Z]{4}|.*\b(?i:from)\b", text) and _parses(text)):
        return None
    start = reply.index(text, found.start())
    return Block("sql", text, start, start + len(text))
