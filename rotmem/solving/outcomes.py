"""The verified outcomes that `auto` chooses by, with what each way has cost."""

from collections.abc import Sequence

from rotmem.config import ModelSettings
from rotmem.solving import policy
from rotmem.store import rows, solves
from rotmem.store.database import Session


def tallies(
    session: Session, prices: ModelSettings, model: str, situation: str, ways: Sequence[str]
) -> dict[str, policy.Tally]:
    return _priced(
        solves.tallies(session, model, situation, ["plain", *ways], policy.WINDOW), prices, model
    )


def drafts(session: Session, prices: ModelSettings, model: str) -> policy.Drafts:
    ways = ["adapt", *policy.FALLBACKS]
    return {
        tier: _priced(
            solves.draft_tallies(session, model, tier, ways, policy.WINDOW), prices, model
        )
        for tier in (*policy.TIERS, "unusable", policy.UNDRAFTED)
    }


def _priced(
    found: Sequence[rows.Tally], prices: ModelSettings, model: str
) -> dict[str, policy.Tally]:
    return {
        row.way: policy.Tally(
            row.count, row.hits, prices.cost(row.input_tokens, row.output_tokens, model)
        )
        for row in found
    }
