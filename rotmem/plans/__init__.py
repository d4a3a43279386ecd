"""Plans: the computation that a family of problems shares, proven and then replayed."""

from rotmem.plans.family import Family, Replay, replay
from rotmem.plans.learning import learn, proposal_prompt
from rotmem.plans.news import is_news, is_news_of_text
from rotmem.plans.text_family import TextFamily, learn_texts, replay_text
from rotmem.plans.tokens import shape

__all__ = [
    "Family",
    "Replay",
    "TextFamily",
    "is_news",
    "is_news_of_text",
    "learn",
    "learn_texts",
    "proposal_prompt",
    "replay",
    "replay_text",
    "shape",
]
