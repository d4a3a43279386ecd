"""Every error leaves in one form, which is also OpenAI's."""

from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from rotmem.errors import BadInput, RotmemError

HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


class Fault(BaseModel):
    message: str
    type: str
    param: str | None = None
    code: int


class Failure(BaseModel):
    error: Fault


DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Failure, "description": "One line that names the remedy"}
    for status in ("4XX", "5XX")
}


def body(error: RotmemError) -> dict[str, Any]:
    message = str(error).encode(errors="replace").decode()  # it may quote a lone surrogate
    fault = Fault(message=message, type=type(error).__name__, code=error.status)
    return Failure(error=fault).model_dump()


def response(error: RotmemError) -> Response:
    if error.reply and error.is_passed_on:
        status, content, kind, headers = error.reply
        return Response(content, status, {**headers, "Content-Type": kind})
    headers = error.reply.headers if error.reply else HEADERS.get(error.status, {})
    return JSONResponse(body(error), error.status, headers)


def install(api: FastAPI) -> None:
    @api.exception_handler(RotmemError)
    async def ours(_: Request, error: RotmemError) -> Response:
        return response(error)

    @api.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        return response(BadInput(f"{place}: {fault['msg']}. The API is described at /docs."))

    @api.exception_handler(HTTPException)
    async def routing(_: Request, error: HTTPException) -> Response:
        if isinstance(error.__cause__, RotmemError):  # raised while the body was read
            return response(error.__cause__)
        failure = RotmemError(f"{error.detail}. The API is described at /docs.")
        failure.status = error.status_code
        return JSONResponse(body(failure), error.status_code, error.headers)

    @api.exception_handler(Exception)
    async def bug(_: Request, error: Exception) -> Response:
        failure = RotmemError(f"rotmem failed ({type(error).__name__}): see logs/rotmem.log.")
        failure.status = 500
        return response(failure)
