"""Whose a text is. A scope is a context and a caller; the owner's, with no context, is empty."""

from hashlib import sha256

from rotmem import plans, structured
from rotmem.memory.closeness import problem_key

TEXTS = "text"
OWNER = ""
POOL = "pool"
"""Every caller of a namespace that pools them."""
ANYONE = "anyone-"
"""Begins the caller of a request that names no user."""


def scope(context: str, caller: str = OWNER) -> str:
    """`context` is the text of one."""
    named = digest(" ".join(context.split())) if context.strip() else ""
    return f"{named}/{caller}" if named or caller else ""


def is_anonymous(scope: str) -> bool:
    return scope.partition("/")[2].startswith(ANYONE)


def context_of(scope: str) -> str:
    return scope.partition("/")[0]


def has_context(scope: str) -> bool:
    return bool(context_of(scope))


def key(scope: str, problem: str) -> str:
    """Equal for identical problems of one scope."""
    return _within(scope, problem_key(problem))


def shape(scope: str, problem: str, answer: str = "") -> str:
    """Equal for the problems of a family, which never spans two scopes."""
    block = structured.unfenced(answer)
    is_text = block is not None and block.kind != "code"
    return text_shape(scope) if is_text else _within(scope, plans.shape(problem))


def text_shape(scope: str) -> str:
    """That of all queries and JSON replies. Any words may be their values, so none sorts them."""
    return TEXTS + digest(scope)


def digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:24]


def _within(scope: str, key: str) -> str:
    return digest(f"{scope} {key}") if scope else key
