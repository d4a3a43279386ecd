"""What a request may keep, learn and be given. The privacy rule is here and nowhere else."""

from dataclasses import dataclass

from rotmem.config import EndpointSettings
from rotmem.memory import scopes


@dataclass(frozen=True)
class Caller:
    """One who is not the owner."""

    key: str
    """A name for the key, from which the key cannot be had."""
    user: str | None = None
    solves_only: bool = False


@dataclass(frozen=True)
class Use:
    scope: str = ""
    """That of what it teaches."""
    keeps_text: bool = True
    is_checked: bool = True
    """Whether the user's checker may verify it."""
    is_private: bool = False
    """If so, the agreement of samples does not verify it."""
    guides: tuple[str, ...] | None = ("",)
    """The scopes whose text may enter a prompt whose reply is shown. None is all of them."""
    examples: tuple[str, ...] = ("",)
    """Those that may serve a draft, which is checked and never shown as it was written."""
    replays: tuple[str, ...] = ("",)


def use(
    settings: EndpointSettings,
    namespace: str,
    context: str = "",
    caller: Caller | None = None,
    store: bool = True,
    replay: bool | None = None,
    follows: bool = False,
) -> Use:
    """`replay` is the request's word on whether its context leaves the answer as it would be.

    One that `follows` earlier turns may owe its answer to them, so it is only guided.
    """
    store = store and not follows
    replay = False if follows else replay
    pooled = namespace in settings.share_in
    who = scopes.OWNER if caller is None else scopes.POOL if pooled else _name(caller)
    anonymous = who.startswith(scopes.ANYONE)
    solves_only = bool(caller and caller.solves_only)
    ignorable = namespace in settings.replay_in if replay is None else replay

    def under(context: str) -> tuple[str, ...]:
        callers = (who, scopes.OWNER, *([scopes.POOL] if pooled else []))
        return tuple(dict.fromkeys(scopes.scope(context, one) for one in callers))

    own = under(context)
    replays = tuple(dict.fromkeys((*own, *under("")))) if ignorable else own
    examples = tuple(dict.fromkeys((*replays, scopes.scope(""))))
    # A stranger's context may hold the stranger's details, whatever it says of the answer.
    taught = "" if ignorable and not anonymous and not solves_only else context
    return Use(
        scope=scopes.scope(taught, who),
        keeps_text=store,
        is_checked=not solves_only,
        is_private=solves_only or (caller is not None and namespace not in settings.learn_in),
        guides=None if pooled else tuple(s for s in examples if not scopes.is_anonymous(s)),
        examples=examples if replay is not False else (),
        # A rejected replay must be able to revoke its plan, and that takes the problem's text.
        replays=replays if store and replay is not False else (),
    )


def _name(caller: Caller) -> str:
    if caller.user:
        return scopes.digest(f"{caller.key} {caller.user}")
    return scopes.ANYONE + scopes.digest(caller.key)
