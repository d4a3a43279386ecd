"""A chat request as a request for the solver."""

from collections.abc import Sequence

from rotmem import shape
from rotmem.api.caller import Caller
from rotmem.api.endpoint.bypass import PASSED_ON
from rotmem.api.endpoint.chat import Chat
from rotmem.api.endpoint.preambles import Preambles
from rotmem.domain import Message, Role, Sampling
from rotmem.solving import use
from rotmem.solving.request import Request

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}  # the others instruct


def request(chat: Chat, namespace: str, caller: Caller, preambles: Preambles) -> Request:
    messages = tuple(
        Message(_ROLES.get(turn.role, "system"), turn.text or "", dict(turn))
        for turn in chat.messages
    )
    options = {name: value for name, value in chat.options.items() if name in PASSED_ON}
    if (shaped := shape.Shape(chat.options).text) or chat.options.get("tools"):
        options |= {name: chat.options[name] for name in shape.FIELDS if name in chat.options}
    options["store"] = chat.store  # a hosted server keeps requests too
    extras, stores = chat.rotmem, chat.store is not False
    later = not extras.problem and sum(m.role != "system" for m in messages) > 1
    preamble, problem = "", chat.problem
    if not (extras.problem or later):
        preamble, problem = preambles.split(f"{namespace} {caller.grant.name}", problem, stores)
    told = [m for m in messages if m.role == "system"] + [messages[-1]] if later else messages
    context = extras.context or _context(told, problem, shaped)
    settings, who = caller.app.settings.endpoint, known_as(caller, chat.options)
    allowed = use.use(settings, namespace, context, who, stores, extras.replay, follows=later)
    limit = chat.max_completion_tokens or chat.max_tokens
    given = {name for name, value in chat if value is not None}
    return Request(
        problem,
        extras.way,
        (extras.answer or "").strip() or None,
        sampling=Sampling(limit, chat.temperature, chat.seed, options, frozenset(given)),
        messages=messages,
        use=allowed,
        origin="endpoint",
        preamble=preamble,
        model=chat.model,
        id=extras.id,
        waits=extras.verdict,
    )


def known_as(caller: Caller, fields: dict[str, object]) -> use.Caller:
    users = [str(fields[name]) for name in ("user", "safety_identifier") if fields.get(name)]
    return caller.known_as("\n".join(users))


def _context(messages: Sequence[Message], problem: str, shaped: str) -> str:
    """All that the model is told but the problem. A system prompt alone is its own text."""
    *earlier, last = messages
    parts = [m.content if m.role == "system" else f"\0{m.role} {m.content}" for m in earlier]
    before, found, after = last.content.rpartition(problem.strip())
    parts.append(before + after if found else f"\0user {last.content}")
    return "\n\n".join([*parts, shaped])
