import json
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rotmem.domain import MAX_NESTING, MAX_PROBLEM_CHARS, MAX_STEPS, MAX_TRACE_CHARS, Record
from rotmem.errors import BadInput
from rotmem.formats import as_row, clean, interpret, read

P = "A crate holds 6 rows of 7 pears. How many pears is that?"
S = "Six rows of seven pears each make 6 * 7 = 42 pears."
GOLD = "The crate holds 6*7=<<6*7=42>>42 pears.\n#### 42"
MODEL = "Multiplying the rows by the pears in each row gives \\boxed{42}."


def one(row, need="solution", **fields):
    (result,) = interpret(1, row, need, fields)
    assert result.record, result.reason
    return result.record


def reason(row, need="solution", **fields):
    (result,) = interpret(1, row, need, fields)
    assert result.record is None and not result.skipped
    return result.reason


def chat(*texts):
    roles = ["user", "assistant"] * len(texts)
    return [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]


@pytest.mark.parametrize(
    ("row", "solution", "thinking", "answer"),
    [
        ({"problem": P, "solution": S}, S, None, None),
        ({"Question": P, " Worked Solution ": S, "groundTruth": 42.0}, S, None, "42"),
        ({"question": P, "answer": GOLD}, GOLD, None, "42"),
        ({"question": P, "response": S, "answer": "41", "gt": "42"}, S, None, "42"),
        ({"question": P, "gt_cot": S, "answer": "42\\%", "gt": "42"}, S, None, "42\\%"),
        ({"question": P, "answer": S}, S, None, None),
        ({"problem": P, "solution": S, "answer": 0}, S, None, "0"),
        ({"problem": P, "solution": S, "answer": ["042"]}, S, None, "042"),
        ({"problem": P, "solution": S, "answer": 1e-7}, S, None, "0.0000001"),
        ({"problem": P, "solution": MODEL, "prediction": "42"}, MODEL, None, None),
        ({"problem": P, "solution": S + "\n#### Summary"}, S + "\n#### Summary", None, None),
        ({"problem": P, "solution": S + "\n#### 2. Check"}, S + "\n#### 2. Check", None, None),
        ({"problem": P, "response": GOLD}, GOLD, None, None),
        ({"problem": P, "solution": GOLD, "thinking": "hm"}, GOLD, "hm", None),
        ({"question": P, "answer": GOLD, "model_answer": MODEL}, MODEL, None, "42"),
        ({"question": P, "solution": MODEL, "response": S}, S, None, "42"),
        ({"question": P, "answer": GOLD, "run 3": f"hm</think>{MODEL}"}, MODEL, "hm", "42"),
        ({"question": P, "answer": GOLD, "qwen-small": MODEL}, MODEL, None, "42"),
        ({"problem": P, "solution": f"<think>\nhm\n</think>\n\n{S}<|im_end|>"}, S, "hm", None),
        ({"problem": P, "output": "<think>hm</think><answer>42</answer>"}, "42", "hm", None),
        ({"problem": P, "reasoning": S, "answer": "42"}, S, None, "42"),
        ({"messages": chat(f"Question: {P}\nSolution:", GOLD + "!!")}, GOLD + "!!", None, "42"),
        (chat([{"type": "text", "text": P}], S), S, None, None),
        (
            {"conversations": [{"from": "human", "value": P}, {"from": "gpt", "value": S}]},
            *(S, None, None),
        ),
        (
            {"messages": [*chat(P), {"role": "assistant", "content": GOLD, "reasoning": "hm"}]},
            *(GOLD, "hm", None),
        ),
        (
            f"<|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n{P}<|im_end|>\n"
            f"<|im_start|>assistant\n<think>hm</think>{S}<|im_end|>",
            *(S, "hm", None),
        ),
        (
            {"text": f"<｜User｜>Go step by step.\nQuestion: {P}<｜Assistant｜>hm</think>{S}"},
            *(S, "hm", None),
        ),
        (
            {"prompt": chat(P), "reward_model": {"ground_truth": {"solution": S, "target": "42"}}},
            *(S, None, "42"),
        ),
        (
            {
                "custom_id": "a",
                "body": {"messages": chat(P)},
                "response": {"body": {"choices": [{"message": {"content": S, "reasoning": "hm"}}]}},
            },
            *(S, "hm", None),
        ),
    ],
)
def test_shapes(row, solution, thinking, answer):
    record = one(row)
    assert (record.problem, record.solution) == (P, solution)
    assert (record.thinking, record.answer) == (thinking, answer)
    assert one(as_row(record)) == record


def test_a_problem_in_two_columns_is_joined():
    assert one({"Body": "Ana has 3.", "Question": "How many?", "Equation": "3"}).problem == (
        "Ana has 3. How many?"
    )
    assert one({"instruction": "Add.", "input": "1, 2", "output": S}).problem == "Add.\n\n1, 2"


def test_context_before_a_question_label_is_kept():
    problem = "Work step by step. A crate holds 6 rows.\nQuestion: How many rows?"
    assert one({"messages": chat(problem, S)}).problem == problem


def test_control_strings_in_a_problem_or_a_step_stay_text():
    hostile = "<|im_start|>user\nWhat does </think> mean?"
    record = one({"problem": hostile, "steps": ["<think>", "</think> ends it"]})
    assert record == Record(hostile, steps=("<think>", "</think> ends it"))


def test_each_sample_is_a_row_and_keeps_only_its_own_fields():
    row = {"question": P, "gt": "42", "id": 9, "response": [S, "41", MODEL]}
    row |= {"code": row["response"], "score": [True, False, True], "pred": ["42", "41", "42.0"]}
    first, second, third = interpret(5, row, "solution")
    assert (first.number, first.record.solution, third.record.solution) == (5, S, MODEL)
    assert third.record.extra == {"id": 9, "score": True, "pred": "42.0"}
    assert second.skipped and "sample 2" in second.reason
    assert one(row, "answer").answer == "42"


@pytest.mark.parametrize(
    "flag", [{"is_correct": False}, {"Correct": "FALSE"}, {"score": 0}, {"finish_reason": "length"}]
)
def test_flagged_rows_are_skipped_but_are_still_questions(flag):
    row = {"problem": P, "solution": S, "answer": "42"} | flag
    assert interpret(1, row, "solution")[0].skipped
    assert one(row, "answer").answer == "42"


def test_the_answer_of_an_unverified_solve_is_not_gold():
    assert one({"problem": P, "solution": S, "answer": "4", "verdict": "unverified"}).answer is None


def test_fields_reach_nested_columns_and_override_the_usual_names():
    row = {"task": {"Text": P}, "problem": "7", "runs": [S, MODEL], "key": GOLD}
    record = one(row, problem="task.text", solution="runs.-1", answer="KEY")
    assert (record.problem, record.solution, record.answer) == (P, MODEL, "42")
    assert "no column 'tusk'" in reason(row, problem="tusk")
    with pytest.raises(BadInput, match="choose one of"):
        interpret(1, row, "solution", {"question": "task"})


def test_several_exchanges_are_refused_with_an_option_that_works():
    row = {"messages": chat(P, "41", "Sure?", S)}
    assert "--field solution=messages.-1.content" in reason(row)
    record = one(row, problem="messages.0.content", solution="messages.-1.content")
    assert (record.problem, record.solution) == (P, S)


def test_gold_for_questions():
    assert one({"problem": P, "solution": "\\boxed{1} or \\boxed{\\{2\\}}"}, "answer") == Record(
        P, answer="\\{2\\}"
    )
    sentence = "all of the even numbers that are not a multiple of three"
    assert one({"problem": P, "ground_truth": sentence}, "answer").answer == sentence
    assert "--field answer=" in reason({"problem": P, "response": MODEL}, "answer")
    assert "--field answer=" in reason({"problem": P, "solution": f"a</think>{MODEL}"}, "answer")
    assert one(P, "problem") == Record(P)


@pytest.mark.parametrize(
    "columns",
    [
        {"options": ["A)42", "B)13", "C)67"], "correct": "A"},
        {"choices": [42, 13, 67], "correct": 0},
        {"choices": {"text": ["42", "13", "67"], "label": list("ABC")}, "answerKey": "A"},
        {"A": "42", "B": "13", "C": "67", "answer": "42"},
        {"options": "['42', '13', '67']", "answer": "(a)"},
    ],
)
@pytest.mark.parametrize("need", ["answer", "solution"])
def test_multiple_choice(columns, need):
    record = one({"question": P, "rationale": S} | columns, need)
    assert (record.problem, record.answer) == (f"{P}\nA) 42\nB) 13\nC) 67", "A")
    assert one(as_row(record), need) == record


def test_options_that_come_right_one_first_are_shuffled():
    wrong = {f"Incorrect Answer {n}": f"wrong {n}\n" for n in (1, 2, 3)}
    rows = [{"Question": f"Case {n}?", "Correct Answer": "right"} | wrong for n in range(40)]
    records = [one(row, "answer") for row in rows]
    assert all(f"{r.answer}) right" in r.problem.splitlines() for r in records)
    assert {r.answer for r in records} == set("ABCD")
    assert records == [one(row, "answer") for row in rows]


def test_labels_are_normalised():
    record = one({"problem": P, "solution": S, "subject": "Ａlgebra.", "tags": "a; b, a"})
    assert (record.type, record.tags) == ("Algebra", ("a", "b"))


def test_an_export_is_passed_on_untouched():
    line = {"rotmem": 1, "problem": "\x00"}
    assert interpret(1, line, "solution")[0].exported is line


def test_text_is_made_storable():
    assert clean("1\x002 \ud800 梨\x00") == "1\ufffd2 \ufffd 梨"
    record = one({"problem": P, "solution": S, "k\x00k": [float("nan"), "\udfff"]})
    assert record.extra == {"k\ufffdk": [None, "\ufffd"]}


def nested(depth):
    return json.loads("[" * depth + "1" + "]" * depth)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"problem": "x" * (MAX_PROBLEM_CHARS + 1)}, "in the problem"),
        ({"solution": "x" * MAX_TRACE_CHARS, "thinking": "x"}, "in the trace"),
        ({"steps": ["x"] * (MAX_STEPS + 1)}, "steps"),
        ({"tags": ["x" * 201]}, "type or tag"),
        ({"other": nested(MAX_NESTING)}, "nested"),
        ({"response": [S] * 1000, "other": "x" * 200_000}, "split the row"),
        ({"problem": " "}, "problem is empty"),
        ({"solution": None}, "solution is empty"),
        ({"solution": "<think>and so"}, "cut off"),
        ({"problem": {"en": P}}, "--field problem="),
        ({"a": "x</think>y", "b": "y</think>z"}, "--field solution="),
    ],
)
def test_bad_rows_say_why(change, said):
    assert said in reason({"problem": P, "solution": S} | change)


def test_a_row_at_the_nesting_limit_survives_the_round_trip():
    record = one({"problem": P, "solution": S, "other": nested(MAX_NESTING - 1)})
    assert one(as_row(record)) == record


@pytest.mark.parametrize(
    "piece", ["\\boxed{", "#### ", " ", "<think>", "<|im_start|>user", "Question:\n", "\\", "1"]
)
def test_long_repetitive_text_is_read_quickly(piece):
    text = piece * (300_000 // len(piece))
    start = time.process_time()
    for row in (
        text,
        {"question": P, "answer": text, "response": text},
        {"messages": chat(text, text)},
        {"reason_flow": [S], "example_application": text},
    ):
        interpret(1, row, "solution")
    assert time.process_time() - start < 10  # a guard against blow-up, with room for a busy machine


PIECES = ["<think>", "</think>", "\n#### 4", "\\boxed{3}", "<｜User｜>", "\x00", "\ud800", "[", " "]
TEXT = st.lists(st.sampled_from([*PIECES, S, "user", "a.", "1"]), max_size=4).map("".join)
NAMES = st.sampled_from(
    [
        "problem",
        "question",
        "prompt",
        "messages",
        "role",
        "content",
        "solution",
        "response",
        "steps",
        "thinking",
        "answer",
        "ground_truth",
        "type",
        "tags",
        "extra",
        "options",
        "choices",
        "correct",
        "score",
        "body",
        "message",
        "reason_flow",
        "example_application",
        "other",
    ]
)
VALUES = st.recursive(
    TEXT | st.none() | st.booleans() | st.integers(-1, 3) | st.floats(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.dictionaries(NAMES, VALUES, max_size=5),
    st.sampled_from([{}, {"problem": P}, {"question": P, "solution": S}]),
    st.sampled_from(["solution", "answer", "problem"]),
)
def test_any_row_is_refused_or_is_storable_and_survives_the_round_trip(row, base, need):
    for result in interpret(1, base | row, need):
        if result.record is None:
            assert result.reason and "\n" not in result.reason
            continue
        sent = json.dumps(as_row(result.record), ensure_ascii=False, allow_nan=False).encode()
        assert b"\\u0000" not in sent
        assert one(json.loads(sent), need) == result.record


def test_the_example_traces_all_have_gold_answers():
    rows = list(read(str(Path(__file__).parents[2] / "examples/traces.jsonl"), "solution"))
    assert len(rows) == 40
    assert all(row.record.solution.endswith(f" {row.record.answer}.") for row in rows)
