"""Why a reply that rotmem wrote may not be shown. Pure."""

import re
from collections.abc import Collection

from rotmem.methods import Checked
from rotmem.solving.request import Request

# Not every server can count tokens. This errs high: a token for each digit, mark and four letters.
_TOKEN = re.compile(r" ?[A-Za-z]{1,4}|.", re.S)


def of_draft(draft: Checked, accepted: Collection[str]) -> str:
    if draft.reply and draft.tier in accepted:
        return ""
    return draft.doubt or "such drafts have proved less accurate here"


def of_reply(request: Request, text: str) -> str:
    limit, stops = request.sampling.max_tokens, request.sampling.options.get("stop") or []
    if any(str(stop) in text for stop in (stops if isinstance(stops, list) else [stops])):
        return "the reply holds a stop string"
    if limit and len(_TOKEN.findall(text)) > limit:
        return "the reply might exceed max_tokens"
    if request.shape.admits(text) is None:
        return "the reply is not valid under the request's schema"
    return ""
