import csv
import datetime
import gzip
import io
import json
import subprocess
import sys
import tracemalloc

import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotmem.domain import Record
from rotmem.errors import BadInput
from rotmem.formats import json_files, read, text

ROWS = [
    {"problem": 'Jürgen kauft 3 "große", reife Äpfel.', "solution": "1 + 2\n= 3", "answer": "3"},
    {
        "problem": "小明有两个梨；又买了五个。",
        "solution": "2 + 5 = 7. " * 14_000 + "7",
        "answer": "7",
    },
]
RECORDS = [Record(**row) for row in ROWS]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def table(delimiter):
    file = io.StringIO()
    writer = csv.DictWriter(file, list(ROWS[0]), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(ROWS)
    return file.getvalue()


def parquet(rows):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file.getvalue()


def encoded(content):
    return content.encode() if isinstance(content, str) else content


FORMS = {
    "lines": LINES,
    "lines from Windows": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "lines in a fence": f"```json\n{LINES}```",
    "array": json.dumps(ROWS),
    "indented array": "// saved today\n" + json.dumps(ROWS, indent=2),
    "array with a row a line": "[\n" + ",\n".join(map(json.dumps, ROWS)) + "\n]",
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapper": json.dumps({"version": 2, "data": ROWS, "count": 2}),
    "by id": json.dumps({"a": ROWS[0], "b": ROWS[1]}),
    "by column": json.dumps({k: {"0": ROWS[0][k], "1": ROWS[1][k]} for k in ROWS[0]}),
    "csv": table(","),
    "tsv": table("\t"),
    "semicolons under a title": "\ufeffProblem\n\n" + table(";") + ";;\n",
    "parquet": parquet(ROWS),
}


@pytest.fixture
def load(tmp_path):
    def load(content, need="solution", progress=None, **fields):
        path = tmp_path / "traces"
        path.write_bytes(encoded(content))
        return list(read(str(path), need, fields, progress))

    return load


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_form_gives_the_same_records(load, form, pack):
    content, seen = pack(encoded(FORMS[form])), []
    assert [row.record for row in load(content, progress=seen.append)] == RECORDS
    assert seen == sorted(seen) and seen[-1] == len(content)


@pytest.mark.parametrize("form", ["lines", "parquet"])
def test_a_pipe(form):
    code = "from rotmem.formats import read; print(*(r.record.answer for r in read('-', 'answer')))"
    done = subprocess.run([sys.executable, "-c", code], input=encoded(FORMS[form]), stdout=-1)
    assert done.stdout.split() == [b"3", b"7"]


def test_bad_lines_are_numbered_and_the_rest_go_on(load):
    good = b'{"problem": "p", "solution": "s"}\n'
    deep = b'{"problem": "p", "solution": "s", "a": ' + b"[" * 9000 + b"]" * 9000 + b"}"
    rows = load(b'{"prob\n' + good + b'\n{"problem": "\x81"}\n7\n' + deep + b"\n" + good)
    assert [row.number for row in rows if row.record] == [2, 7]
    reasons = {row.number: row.reason for row in rows if row.reason}
    assert list(reasons) == [1, 4, 5, 6]
    for number, said in {1: "not valid JSON", 4: "UTF-8", 5: "not an object", 6: "nested"}.items():
        assert said in reasons[number]


def test_a_line_over_the_limit_costs_only_itself(load, monkeypatch):
    monkeypatch.setattr(text, "MAX_ROW_CHARS", 1000)
    rows = load(LINES * 2)
    assert [(r.number, bool(r.record)) for r in rows] == [(n, n % 2 == 1) for n in (1, 2, 3, 4)]
    assert "over the limit" in rows[1].reason


def test_an_array_may_hold_what_python_writes(load):
    odd = {"problem": "a\x00b\ud800", "solution": "s", "answer": float("nan"), "id": 2**80}
    assert [row.record for row in load(json.dumps([odd, *ROWS]))] == [
        Record("a\ufffdb\ufffd", "s", extra={"id": 2**80}),
        *RECORDS,
    ]


@pytest.mark.parametrize("piece", [1, 7, 64])
def test_rows_may_straddle_the_pieces_of_a_document(load, monkeypatch, piece):
    monkeypatch.setattr(json_files, "_PIECE", piece)
    rows = [{"problem": f"p{n}", "answer": n * 1001.5} for n in range(50)]
    found = load(json.dumps({"data": rows, "mean": 1.5e-10}, indent=1), "answer")
    assert [float(row.record.answer) for row in found] == [row["answer"] for row in rows]


@pytest.mark.parametrize("cut", [json.dumps(ROWS)[:-50], gzip.compress(LINES.encode() * 40)[:-50]])
def test_a_file_that_breaks_off_keeps_its_rows_and_says_so(load, cut):
    *rows, last = load(cut)
    assert rows[0].record == RECORDS[0]
    assert last.reason.startswith("reading stopped here") and last.number == len(rows) + 1


def test_table_rows_are_numbered_as_in_a_spreadsheet(load):
    rows = load('problem,solution\np,"two\nlines"\n\na,b,c\n"x"y,z\nq\nr,s\n')
    assert [row.number for row in rows if row.record] == [2, 7]
    assert [(row.number, row.reason.split()[1]) for row in rows if row.reason] == [
        (4, "cells"),
        (5, "quoting"),
        (6, "solution"),
    ]


def test_lists_in_cells(load):
    (row,) = load("problem\tsteps\ttags\np\t[\"a, b\", \"c\"]\t['x', 'y']\n")
    assert row.record == Record("p", steps=("a, b", "c"), tags=("x", "y"))


@pytest.mark.parametrize(
    ("typed", "answer"),
    [("1.95E+02", "195"), ("120.0", "120"), ("１２", "12"), ("1\u00a0500", "1500"), ("007", "007")],
)
def test_spreadsheet_number_formats(load, typed, answer):
    assert load(f"problem,answer\np,{typed}\n", "answer")[0].record.answer == answer


@pytest.mark.parametrize("typed", ["1.500", "2,5"])
def test_an_ambiguous_number_is_not_guessed(load, typed):
    assert "two ways" in load(f"problem;answer\np;{typed}\n", "answer")[0].reason


def test_a_number_that_its_own_row_spells_otherwise_is_not_guessed(load):
    rows = load("problem,solution,answer\np,It is 1500,1.500\np,It is 9/8,1.125\n")
    assert "two ways" in rows[0].reason and rows[1].record.answer == "1.125"


def test_tables_without_a_header(load):
    rows = load("Was ist 1, plus 2?\t3\n二加五\t7\n", "answer")
    assert [(row.number, row.record.answer) for row in rows] == [(1, "3"), (2, "7")]
    assert load("s,p\n", problem="2", solution="1")[0].record == Record("p", "s")


def test_a_header_in_other_words_needs_fields(load):
    content = "Aufgabe;Lösung\np;s\n"
    with pytest.raises(BadInput, match=r"'Aufgabe', 'Lösung'.*--field problem="):
        load(content)
    assert load(content, problem="aufgabe", solution="Lösung")[0].record == Record("p", "s")


def test_parquet_values_become_json(load):
    (row,) = load(parquet([{"problem": "p", "solution": "s", "day": datetime.date(2020, 1, 2)}]))
    assert row.record.extra == {"day": "2020-01-02"}


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "no rows"),
        ("[]", "no rows"),
        ("problem,solution\n", "no rows"),
        ("problem,solution,Solution\na,b,c\n", "rename one"),
        ('{"task": "p"}\n' * 3, "'task'.*--field problem="),
        ('{"problem": "p", "answer": "3"}\n' * 3, "--field solution="),
        ('{"custom_id": "a", "response": {"body": {}}}\n' * 2, "does not hold the questions"),
        (b"PK\x03\x04", "damaged zip"),
        (parquet(ROWS)[:-20], "damaged Parquet"),
        ("[{]", "not valid JSON"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_file_that_gives_nothing_is_refused_once(load, content, said):
    with pytest.raises(BadInput, match=f"traces: .*{said}"):
        load(content)


def test_a_missing_file(tmp_path):
    with pytest.raises(BadInput, match="No such file"):
        list(read(str(tmp_path / "absent"), "solution"))


def test_a_template_library(load):
    examples = [
        {"example_problem": "Solve 2x = 6.", "solution_steps": ["1. Halve"], "final_answer": "3"},
        "Example 4 (Set B): Solve 2x = 6.\\n\\nSolution Steps:\\n1. Halve\\\\nAnswer: 3",
        "Example 5 Analysis:\n1. Note that $a \\neq 0$",
    ]
    shared = {"knowledge_tag": ["Linear"], "reason_flow": ["Isolate"], "application_scenario": "ax"}
    templates = [shared | {"example_application": example} for example in examples]
    first, second, third = (row.record for row in load(json.dumps({"Algebra": {"I": templates}})))
    assert first == second
    assert (first.problem, first.solution) == ("Solve 2x = 6.", "1. Halve\nAnswer: 3")
    assert (first.steps, first.type, first.tags) == (("Isolate",), "Algebra", ("Linear",))
    assert first.answer is None
    assert (third.problem, third.solution) == ("ax", "1. Note that $a \\neq 0$")


@pytest.mark.parametrize("form", ["lines", "array", "csv"])
def test_memory_does_not_grow_with_the_file(tmp_path, form):
    row = json.dumps({"problem": "p", "solution": "s" * 20_000})
    start, line = {
        "lines": ("", row + "\n"),
        "array": ("[\n", row + ",\n"),
        "csv": ("problem,solution\n", "p," + "s" * 20_000 + "\n"),
    }[form]
    path = tmp_path / "large"
    path.write_text(start + line * 1000 + "]" * (form == "array"))
    tracemalloc.start()
    try:
        assert sum(bool(row.record) for row in read(str(path), "solution")) == 1000
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()


PIECES = [*(bytes([b]) for b in b'[]{}",:;\t\n\r\x00\xff1 '), b"problem", b'"data"', b"PAR1", b"//"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map(b"".join))
def test_any_bytes_give_rows_or_a_refusal(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(content)
    try:
        messages = [row.reason or "" for row in read(str(path), "problem")]
    except BadInput as error:
        messages = [str(error)]
    assert all(b"\n" not in message.encode() for message in messages)
