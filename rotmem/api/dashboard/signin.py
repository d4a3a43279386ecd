"""A key buys a ticket, and a browser trades the ticket for a session.

The routes that touch tokens are async, so that they run one at a time.
"""

from importlib.resources import files
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Request, Response

from rotmem.api import failures, gate
from rotmem.api.caller import Keeper
from rotmem.api.dashboard.rendering import render
from rotmem.errors import Unauthorized

router = APIRouter(tags=["dashboard"])

MARK = "rotmem_signed_in"
"""A cookie that opens nothing. It only spares a signed-in browser a 401 on the empty frame."""
MEDIA_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
Asset = Literal["page.js", "session.js", "live.js", "trying.js", "page.css", "icon.svg"]


@router.post("/v1/dashboard/tickets")
async def ticket(caller: Keeper, request: Request) -> dict[str, str | int]:
    """A path that signs one browser in, if it is opened within `seconds`."""
    namespace = caller.namespace()
    token = request.scope["gate"].tickets.issue(caller.grant)
    path = f"/dashboard/sign-in?namespace={namespace}#{token}"
    return {"path": path, "seconds": gate.TICKET_SECONDS}


@router.get("/dashboard/sign-in", include_in_schema=False)
async def landing() -> Response:
    return render("frame")


@router.post("/dashboard/sign-in", include_in_schema=False)
async def sign_in(
    ticket: Annotated[str, Body(embed=True)], request: Request, response: Response
) -> dict[str, str]:
    gate.require_same_origin(request.headers)
    ours: gate.Gate = request.scope["gate"]
    grant = ours.tickets.spend(ticket)
    if grant is None:
        raise Unauthorized("This link has been used or has expired: run `rotmem dashboard` again.")
    host = request.headers.get("host", "")
    ours.sessions.spend(gate.bearer(request.headers), host)  # the browser's earlier one
    response.set_cookie(MARK, "1", gate.SESSION_SECONDS, httponly=True)
    return {"token": ours.sessions.issue(grant, host)}


@router.post("/dashboard/sign-out", include_in_schema=False)
async def sign_out(request: Request, response: Response) -> None:
    ours: gate.Gate = request.scope["gate"]
    ours.sessions.spend(gate.bearer(request.headers), request.headers.get("host", ""))
    response.delete_cookie(MARK)


@router.get(gate.FRAME_PATH, include_in_schema=False)
async def frame(request: Request) -> Response:
    response = render("frame", 200 if MARK in request.cookies else 401)
    response.headers.update(failures.HEADERS.get(response.status_code, {}))
    return response


@router.get("/dashboard/static/{name}", include_in_schema=False)
def static(name: Asset) -> Response:
    content = files(__package__).joinpath("static", name).read_bytes()
    return Response(
        content, headers={"Cache-Control": "no-cache"}, media_type=MEDIA_TYPES[name.split(".")[1]]
    )
