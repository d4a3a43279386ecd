"""Who is calling, and in which namespace."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Concatenate

from fastapi import Depends, Header, Query, Request, Security
from fastapi.security import HTTPBearer

from rotmem.api.gate import Grant
from rotmem.app import App
from rotmem.config import NAMESPACE_PATTERN
from rotmem.errors import BadInput, Forbidden
from rotmem.jobs import Jobs
from rotmem.memory.base import Memory
from rotmem.solving import use
from rotmem.solving.use import Use


@dataclass(frozen=True)
class Caller:
    app: App
    jobs: Jobs
    grant: Grant
    asked: frozenset[str]

    def namespace(self, in_body: str | None = None) -> str:
        asked = self.asked | {in_body} if in_body else self.asked
        if len(asked) > 1:
            raise BadInput("The request names two namespaces: name one.")
        bound = self.grant.namespace
        if bound and asked - {bound}:
            raise Forbidden(f"This key is bound to the namespace {bound}: use that one.")
        return bound or next(iter(asked), "default")

    async def run[**P, T](
        self,
        in_body: str | None,
        work: Callable[Concatenate[Memory, str, P], T],
        *arguments: P.args,
        **named: P.kwargs,
    ) -> T:
        """On the memory and the namespace, within that namespace's share of the threads."""
        namespace, threads = self.namespace(in_body), self.app.solver.threads
        return await threads.run(namespace, work, self.app.memory, namespace, *arguments, **named)

    def may(self, namespace: str, context: str | None, store: bool = True) -> Use:
        """Outside the OpenAI endpoint, a key that may teach speaks for the owner."""
        stranger = self.known_as(None) if self.grant.solves_only else None
        return use.use(self.app.settings.endpoint, namespace, context or "", stranger, store)

    def known_as(self, user: str | None) -> use.Caller:
        return use.Caller(self.grant.name, user, self.grant.solves_only)

    def require_full(self, doing: str) -> None:
        if self.grant.solves_only:
            raise Forbidden(f"This key may only solve: {doing} takes one with scope `all`.")

    def require_owner(self, doing: str) -> None:
        if self.grant.namespace:
            raise Forbidden(f"This key is bound to a namespace: {doing} takes the owner's.")


async def _anyone(
    request: Request,
    _: Annotated[object, Security(HTTPBearer(auto_error=False))],  # for the OpenAPI page
    namespace: Annotated[str | None, Query(pattern=NAMESPACE_PATTERN)] = None,
    x_rotmem_namespace: Annotated[str | None, Header(pattern=NAMESPACE_PATTERN)] = None,
) -> Caller:
    asked = frozenset(filter(None, (namespace, x_rotmem_namespace)))
    return Caller(request.app.state.app, request.app.state.jobs, request.scope["grant"], asked)


Anyone = Annotated[Caller, Depends(_anyone)]


async def _keeper(caller: Anyone) -> Caller:
    caller.require_full("reading, teaching or erasing memory")
    return caller


Keeper = Annotated[Caller, Depends(_keeper)]
