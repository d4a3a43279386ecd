"""Templates into responses. Everything that they are given is escaped."""

from datetime import UTC, datetime
from typing import Any

from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined, pass_context
from jinja2.runtime import Context

from rotmem.api.dashboard import markup
from rotmem.domain import WAY_MEANINGS


@pass_context
def _link(context: Context, id: str) -> str:
    return f"/dashboard/show/{id}?namespace={context['namespace']}"


def _moment(when: datetime) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


_templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
del _templates.globals["namespace"]  # Jinja's own would pass for ours on a page that has none
_templates.filters.update(link=_link, moment=_moment, number="{:,}".format, styled=format)
_templates.filters.update(rendered=markup.rendered, answer=markup.answer)
_templates.globals.update(meanings=WAY_MEANINGS)


def render(template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    page = _templates.get_template(f"{template}.html").render(values)
    return HTMLResponse(page, status, {"Cache-Control": "no-store"})
