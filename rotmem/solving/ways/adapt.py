"""`adapt`: the model drafts this problem's method, and rotmem checks it and works it out."""

import asyncio

from rotmem import methods
from rotmem.domain import Finish, Message, Prompt, Sampling, Step
from rotmem.errors import ModelRefused
from rotmem.memory.recall import Search
from rotmem.solving import prompts
from rotmem.solving.calls import Events, Output
from rotmem.solving.ways.way import Attempt, Recalled

ASKING = {"formula": "Write only the formula.", "equations": "Write only the equations."}
SPARE_TOKENS = 60
# What is for the server's accounts goes along. Sampling and stop strings would spoil a draft.
BOOKKEEPING = ("user", "safety_identifier", "store", "cache_salt", "prompt_cache_key", "priority")
KEPT = (*BOOKKEEPING, "response_format")


def recall(search: Search) -> Recalled | None:
    if not search.can_draft or not (shown := search.examples()):
        return None
    steps = [Step(None, one.id, 0, one.method.draft, "entry", 0) for one in shown]
    near = frozenset(search.near_methods())
    return Recalled(search.found("adapt", steps), shown=tuple(shown), near=near)


async def run(attempt: Attempt, given: Recalled) -> Events:
    request, shown = attempt.request, given.shown
    if not shown:
        return
    asking = ASKING.get(shown[0].method.kind)
    examples = [
        (f"{s.excerpt}\n\n{asking}" if asking else s.excerpt, s.method.draft) for s in shown
    ]
    conversation = (
        prompts.with_note(request.conversation, asking) if asking else request.conversation
    )
    if tools := request.shape.instructions:
        system = [message.content for message in conversation[:-1]]
        conversation = Message("system", "\n\n".join([*system, tools])), conversation[-1]
    # The nearest example comes last, where it weighs most.
    prompt = Prompt(
        prompts.with_examples(conversation, examples[::-1], request.preamble),
        thinks=False,
        scored=True,
    )
    longest = max(len(one.method.draft) for one in shown)
    options = {k: v for k, v in request.sampling.options.items() if k in KEPT}
    limit = SPARE_TOKENS + (longest if asking else longest // 2)
    try:
        draft = await attempt.calls.whole(prompt, Sampling(limit, 0, options=options))
    except ModelRefused:  # a fault of the server is the solver's to judge
        attempt.draft = methods.Checked("unusable", "the model refused the prompt for a draft")
        return
    if draft.finish.reason != "stop":
        attempt.draft = methods.Checked("unusable", "the draft was cut off")
        return
    told = f"{request.instructions} {request.shape.text}"
    facts = draft.text, draft.finish.logprob, request.problem, told
    attempt.draft = await asyncio.to_thread(methods.check, *facts, shown, given.near)
    if reply := attempt.draft.reply:
        finish = Finish("stop", draft.finish.usage)
        yield Output(reply.text, "", finish, answer=reply.answer, wording_of=reply.wording_of)
