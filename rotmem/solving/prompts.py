"""Where memory goes in a prompt: after the caller's system prompt, which a server can cache."""

from collections.abc import Sequence
from dataclasses import replace

from rotmem.domain import Message, Step

HINT = (
    "These steps solved similar problems. Names in brackets stand for their numbers. "
    "Follow the steps that fit, with this problem's numbers"
)
THOUGHT = "I have solved similar problems with these steps, where brackets stand for numbers:"
GO_ON = "I will apply the steps that fit to this problem's numbers, without detours.\n"
LIKEWISE = (
    "I will use the same method where it fits, with this problem's own numbers, "
    "and without detours.\n"
)


def hint(
    conversation: Sequence[Message], steps: Sequence[Step], instructed: bool
) -> tuple[Message, ...]:
    """How long the reply is to be is for the caller's instructions to say, if there are any."""
    return with_note(
        conversation, f"{HINT}{'.' if instructed else ', and be brief.'}\n{_listed(steps)}"
    )


def thought(steps: Sequence[Step]) -> str:
    return f"{THOUGHT}\n{_listed(steps)}\n{GO_ON}"


def reminder(problem: str, solved: str) -> str:
    return f"I have solved a similar problem:\n{problem}\n{solved}\n\n{LIKEWISE}"


def solution(steps: Sequence[Step], answer: str | None) -> str:
    texts = [step.text for step in steps]
    last = f"The answer is {answer}."
    said = not answer or last in texts or any(len(answer) > 40 and answer in t for t in texts)
    return "\n".join(texts if said or "\n".join(texts) == answer else [*texts, last])


def with_examples(
    conversation: Sequence[Message], examples: Sequence[tuple[str, str]], preamble: str = ""
) -> tuple[Message, ...]:
    """As earlier turns, which a small model imitates better than it follows instructions.

    A preamble moves to the first of them, so that the prompt still starts as the caller's did.
    """
    start = next(at for at, message in enumerate(conversation) if message.role != "system")
    turns = [m for q, a in examples for m in (Message("user", q), Message("assistant", a))]
    *earlier, last = conversation
    if turns and preamble:
        turns[0] = Message("user", preamble + turns[0].content)
        last = Message("user", last.content.removeprefix(preamble))
    return (*earlier[:start], *turns, *earlier[start:], last)


def with_note(conversation: Sequence[Message], note: str) -> tuple[Message, ...]:
    *earlier, last = conversation
    return (*earlier, replace(last, content=f"{last.content}\n\n{note}"))


def within(steps: Sequence[Step], chars: int) -> tuple[Step, ...]:
    """Without repeats, and if they are still too long, without the middle."""
    kept = list({step.text: step for step in reversed(steps)}.values())[::-1]
    while kept and sum(len(step.text) for step in kept) > chars:
        del kept[len(kept) // 2]
    return tuple(kept)


def _listed(steps: Sequence[Step]) -> str:
    return "\n".join(f"{number}. {step.text}" for number, step in enumerate(steps, 1))
