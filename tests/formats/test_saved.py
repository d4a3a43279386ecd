"""Files as office programs and gateways save them."""

import json
import shutil
from datetime import datetime

import openpyxl
import pytest

from rotmem.errors import BadInput
from rotmem.formats import interpret, read
from rotmem.shape import Shape

PROBLEM = "José buys 3 cafés at €2 each. What does he pay?"
SYSTEM, USER = {"role": "system", "content": "Be brief."}, {"role": "user", "content": PROBLEM}
REPLY = {"role": "assistant", "content": "3 * 2 = 6."}
COMPLETION = {"choices": [{"message": REPLY, "finish_reason": "stop"}]}
OUTPUT = [
    {"type": "reasoning", "summary": []},
    {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": "3 * 2 = 6."}],
    },
]
RESPONSE = {"object": "response", "status": "completed", "output": OUTPUT}
SPEND = {"call_type": "acompletion", "api_key": "secret", "messages": [SYSTEM, USER]}


def records(path):
    return [row.record for row in read(str(path), "solution")]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "form", ["problem,solution\r\n{},6\r\n", '{{"problem":"{}","solution":"6"}}']
)
def test_text_in_each_encoding(tmp_path, form, encoding):
    (tmp_path / "rows").write_bytes(form.format(PROBLEM).encode(encoding))
    assert [one.problem for one in records(tmp_path / "rows")] == [PROBLEM]


@pytest.mark.parametrize("row", [PROBLEM.encode() + b"\xe4", "Сколько стоит?".encode("cp1251")])
def test_text_that_would_be_garbled_is_refused(tmp_path, row):
    (tmp_path / "rows").write_bytes(b"problem,solution\n" + row + b",6\n")
    with pytest.raises(BadInput, match="save it as UTF-8"):
        records(tmp_path / "rows")


@pytest.mark.parametrize("shift", range(3))
def test_a_long_file_may_be_sampled_in_mid_character(tmp_path, shift):
    line = json.dumps({"problem": "五个苹果" * 1000, "solution": "6"}, ensure_ascii=False)
    (tmp_path / "rows").write_text(" " * shift + f"{line}\n" * 100, "utf-8")
    assert {one.problem for one in records(tmp_path / "rows")} == {"五个苹果" * 1000}


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this term"])
    sheet = book.create_sheet()
    answers = [0.1 + 0.2, 0.25, datetime(2026, 3, 5), 1200]
    for row in [["Homework"], [], ["Problem", "Solution", "Answer"]]:
        sheet.append(row)
    for answer in answers:
        sheet.append([PROBLEM, 'Say "so".\n\tThen stop.', answer])
    sheet["C5"].number_format = "0%"
    book.save(tmp_path / "book.xlsx")
    found = records(tmp_path / "book.xlsx")
    assert [one.answer for one in found] == ["0.3", "25%", "2026-03-05", "1200"]
    assert {(one.problem, one.solution) for one in found} == {(PROBLEM, 'Say "so".\n\tThen stop.')}


@pytest.mark.parametrize(("kind", "name"), [("zip", "zip"), ("tar", "tar"), ("gztar", "tar")])
def test_an_archive_is_refused_by_name(tmp_path, kind, name):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/rows.csv").write_text("problem,solution\na,b\n")
    with pytest.raises(BadInput, match=f"a {name} archive"):
        records(shutil.make_archive(tmp_path / "out", kind, tmp_path / "in"))


@pytest.mark.parametrize(
    "row",
    [
        SPEND | {"response": COMPLETION},
        SPEND | {"messages": "{}", "response": json.dumps(COMPLETION)}
        | {"proxy_server_request": json.dumps({"messages": [SYSTEM, USER]})},
        {"type": "GENERATION", "input": json.dumps([SYSTEM, USER]), "output": json.dumps(REPLY)},
        {"traceId": "1", "input": {"messages": [SYSTEM, USER]}, "output": "3 * 2 = 6."},
        {"request": {"instructions": "Be brief.", "input": PROBLEM}, "response": RESPONSE},
        {"responses_create_params": {"input": [SYSTEM, USER]}, "response": RESPONSE},
    ],
)  # fmt: skip
def test_a_logged_call_keeps_its_context(row):
    [record] = (one.record for one in interpret(1, row, "solution"))
    assert (record.problem, record.solution) == (PROBLEM, "3 * 2 = 6.")
    assert (record.context, record.type) == ("Be brief.", None) and "secret" not in str(record)


def test_logged_calls_to_tools_are_answers():
    tools = [{"type": "function", "function": {"name": "pay"}}]
    call = {"name": "pay", "arguments": '{"euros": 6}'}
    chat = {"role": "assistant", "content": None, "tool_calls": [{"function": call}]}
    rows = [
        {"type": "GENERATION", "input": {"messages": [USER], "tools": tools}, "output": chat},
        {
            "request": {"input": PROBLEM, "tools": [{"type": "function", "name": "pay"}]},
            "response": RESPONSE | {"output": [call | {"type": "function_call"}]},
        },
    ]
    for row in rows:
        record = interpret(1, row, "solution")[0].record
        assert json.loads(record.solution) == {"name": "pay", "arguments": {"euros": 6}}
        assert record.context == Shape({"tools": tools}).text


@pytest.mark.parametrize(
    "row",
    [
        SPEND | {"status": "failure"},
        SPEND | {"messages": [USER, REPLY, USER], "response": COMPLETION},
        SPEND | {"response": {"text": "redacted-by-litellm"}},
        {"type": "SPAN", "input": "a", "output": "b"},
        {"request": {"input": PROBLEM}, "response": RESPONSE | {"status": "incomplete"}},
        {"prompt": PROBLEM, "answer": 6, "output": ["Wait, perhaps"], "accuracy": 0.0},
    ],
)
def test_what_is_no_solved_problem_is_skipped(row):
    assert [one.skipped for one in interpret(1, row, "solution")] == [True]
