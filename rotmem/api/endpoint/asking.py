"""A chat request as a request for the solver."""

from collections.abc import Sequence

from rotmem.api.caller import Caller
from rotmem.api.endpoint.bypass import PASSED_ON
from rotmem.api.endpoint.chat import Chat
from rotmem.domain import Message, Role, Sampling
from rotmem.solving.request import Request
from rotmem.solving.use import use

_ROLES: dict[str, Role] = {"user": "user", "assistant": "assistant"}  # the others instruct


def request(chat: Chat, namespace: str, caller: Caller) -> Request:
    messages = tuple(Message(_ROLES.get(t.role, "system"), t.text or "") for t in chat.messages)
    options = {name: value for name, value in chat.options.items() if name in PASSED_ON}
    options["store"] = chat.store  # a hosted server keeps requests too
    users = [str(options[name]) for name in ("user", "safety_identifier") if options.get(name)]
    allowed = use(
        caller.app.settings.endpoint,
        namespace,
        chat.rotmem.context or _context(messages, chat.problem),
        caller.known_as("\n".join(users)),
        store=chat.store is not False,
        replay=chat.rotmem.replay,
    )
    return Request(
        chat.problem,
        chat.rotmem.way,
        (chat.rotmem.answer or "").strip() or None,
        sampling=Sampling(
            chat.max_completion_tokens or chat.max_tokens, chat.temperature, chat.seed, options
        ),
        messages=messages,
        use=allowed,
        origin="endpoint",
    )


def _context(messages: Sequence[Message], problem: str) -> str:
    """All that the model is told but the problem. A system prompt alone is its own text."""
    *earlier, last = messages
    parts = [m.content if m.role == "system" else f"\0{m.role} {m.content}" for m in earlier]
    if around := last.content.replace(problem.strip(), "", 1).strip():
        parts.append(f"\0around {around}")
    return "\n\n".join(parts)
