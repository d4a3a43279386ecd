"""A report as tables, for a terminal of 100 columns or for Markdown. Pure."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from rotmem.client import Json

NONE = "-"


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[list[str]]
    """The first is the header."""

    def text(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows, strict=True)]
        lines = [
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=False)])
            for row in self.rows
        ]
        return "\n".join([self.title, *lines])

    def markdown(self) -> str:
        header, *body = self.rows
        rows = [header, ["---", *["---:"] * (len(header) - 1)], *body]
        return "\n".join([f"**{self.title}**", "", *(f"| {' | '.join(row)} |" for row in rows)])


Columns = dict[str, Callable[[Json], str]]

ACCURACY: Columns = {
    "n": lambda way: f"{way['n']:,}",
    "correct, %": lambda way: _percent(way["accuracy"], ".1f"),
    "vs plain, points": lambda way: _points(way["against_plain"]),
    "output": lambda way: _whole(way["output_tokens"]["value"]),
    "vs plain, %": lambda way: _change(way["against_plain"], "output_tokens"),
}
COST: Columns = {
    "input": lambda way: _whole(way["input_tokens"]["value"]),
    "output/correct": lambda way: _whole(way["output_tokens_per_correct"]),
    "tokens/correct": lambda way: _whole(way["total_tokens_per_correct"]),
    "$ per 1,000": lambda way: f"{way['dollars']['value'] * 1000:,.3f}",
    "cost vs plain, %": lambda way: _change(way["against_plain"], "dollars"),
}
CONDUCT: Columns = {
    "retrieval, ms": lambda way: f"{way['seconds']['retrieval']['mean'] * 1000:,.1f}",
    "first token, s": lambda way: f"{way['seconds']['first_token']['mean']:,.2f}",
    "decoding, s": lambda way: f"{way['seconds']['decoding']['mean']:,.2f}",
    "switches": lambda way: f"{way['path_switches']['value']:.2f}",
    "cut off": lambda way: f"{way['cut_off']:,}",
    "unverified": lambda way: f"{way['unverified']:,}",
}
MIX: Columns = {
    "n": lambda taken: f"{taken['n']:,}",
    "share, %": lambda taken: f"{taken['share'] * 100:.1f}",
    "correct, %": lambda taken: _percent(taken["accuracy"], ".1f"),
}
CURVE: Columns = {
    "correct, %": lambda point: f"{point['auto']['accuracy']['value'] * 100:.1f}",
    "vs plain, points": lambda point: _points(point["against_plain"]),
    "output": lambda point: _whole(point["auto"]["output_tokens"]),
    "vs plain, %": lambda point: _change(point["against_plain"], "output_tokens"),
    "guided": lambda point: f"{point['guided']:.0%}",
    "replayed": lambda point: f"{point['replayed']:.0%}",
}


def of(report: Json) -> list[Table]:
    """Those that have rows."""
    if "situations" in report:
        tables = [
            _table(f"Situation: {situation}", "way", ACCURACY, _measured(ways))
            for situation, ways in report["situations"].items()
        ]
    else:
        tables = _ways(_measured(report["ways"]))
    if "stream" in report:
        tables.append(_curve(report["stream"]))
    return [table for table in tables if table.rows[1:]]


def _ways(ways: dict[str, Json]) -> list[Table]:
    taken = {
        f"{name}: {way}": figures
        for name, found in ways.items()
        if set(found["mix"]) != {name}
        for way, figures in found["mix"].items()
    }
    return [
        _table("Accuracy, and output tokens a question", "way", ACCURACY, ways),
        _table("Input tokens a question, and cost", "way", COST, ways),
        _table("Mean latency, path switches, and answers not judged", "way", CONDUCT, ways),
        _table("Ways taken (the accuracy of replay is its precision)", "way: taken", MIX, taken),
    ]


def _curve(stream: Json) -> Table:
    points = {f"{point['first']}-{point['last']}": point for point in stream["points"]}
    points |= {"all": stream["total"]} if points else {}
    return _table("auto as it learns, net of learning tokens", "questions", CURVE, points)


def _measured(ways: dict[str, Json]) -> dict[str, Json]:
    return {name: way for name, way in ways.items() if way["n"]}


def _table(title: str, first: str, columns: Columns, rows: dict[str, Json]) -> Table:
    body = [[name, *(cell(row) for cell in columns.values())] for name, row in rows.items()]
    return Table(title, [[first, *columns], *body])


def _points(paired: Json | None) -> str:
    return _percent(paired and paired["accuracy"], "+.1f")


def _change(paired: Json | None, amount: str) -> str:
    return _percent(paired and paired[amount]["relative"], "+.0f")


def _percent(interval: Json | None, form: str) -> str:
    if not interval:
        return NONE
    ends: Sequence[float | None] = interval["low"], interval["high"]
    reach = ", ".join(f"{end * 100:{form}}" for end in ends if end is not None)
    return f"{interval['value'] * 100:{form}}" + (f" ({reach})" if reach else "")


def _whole(amount: float | None) -> str:
    return NONE if amount is None else f"{amount:,.0f}"
