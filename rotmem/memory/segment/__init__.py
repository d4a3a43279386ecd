"""A solution as a few self-contained steps, each with an abstract form. Pure and linear."""

from rotmem.domain import Record, StepText
from rotmem.memory.segment.abstract import abstracts
from rotmem.memory.segment.clean import clean, separate
from rotmem.memory.segment.path import path
from rotmem.memory.segment.steps import is_thin, steps

__all__ = ["segment"]


def segment(record: Record) -> tuple[StepText, ...]:
    """The steps that lead to the answer; none for a question, or for thinking that was cut off."""
    output = separate(record.solution or "", record.thinking or "")
    answer = record.answer or output.answer
    if record.steps:
        texts = [text for step in record.steps if (text := clean(step))]
    else:
        texts = steps(clean(output.visible), answer)
        if output.thinking and is_thin(texts):
            texts = path(clean(output.thinking), texts, record.problem, answer)
        if not texts and output.answer:
            texts = [clean(f"The answer is {output.answer}.")]
    return tuple(map(StepText, texts, abstracts(texts, record.problem, answer), strict=False))
