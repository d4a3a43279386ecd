"""Find the solutions of a family whose wording can serve any of its problems."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from rotmem.plans import lexicon
from rotmem.plans.arithmetic import Operation, expressions
from rotmem.plans.form import Form, Hole, plural, typed
from rotmem.plans.plan import Line, Plan
from rotmem.plans.roles import Roles
from rotmem.plans.slots import Filler, phrases, spelling
from rotmem.plans.tokens import NUMBER, Token, is_currency_sign, token
from rotmem.plans.traces import MAX_CHARS, Instance, value_of
from rotmem.plans.wording import Wording

MAX_PEERS = 12
MAX_FORMS = 3
TRIED_ON = 4
JUDGING_SHARE = 0.75
_WORD = re.compile(r"(?<!\\)\b[^\W\d_]+|[^\w\s]")

Spans = list[tuple[int, int, Hole]]


def find_forms(
    plan: Plan, wording: Wording, instances: Sequence[Instance]
) -> tuple[Plan, tuple[Form, ...]]:
    """The forms, least doubtful first, and the plan with the lines that they write."""
    usable = [one for one in instances if 0 < len(one.text) <= MAX_CHARS]
    filled = {one: found for one in usable if (found := wording.fillers(one.reading)) is not None}
    peers = list(filled)[:MAX_PEERS]
    if not peers:
        return plan, ()
    roles, forms = Roles(plan, peers), []
    said = {one: {word.key for _, word in _words(one.text)} for one in peers}
    for row, one in enumerate(peers):
        spans = _quantities(one, wording)
        numbers = roles.holes(row, [range(start, end) for start, end, _ in spans])
        if numbers is None or not roles.shows([hole for _, hole in numbers], plan.answers[0]):
            continue
        spans += [(figure.start, figure.end, hole) for figure, hole in numbers]
        spans += _names(one, filled[one], wording, spans)
        form = Form(one.example.id, _parts(one.text, spans))
        worked = replace(plan, lines=tuple(roles.lines))
        shared = _is_shared(form, one, said, filled, wording)
        if shared and _stays_true(form, worked, one, peers, filled):
            forms.append(form)
        if sum(_doubts(found) == 0 for found in forms) == MAX_FORMS:
            break
    return _pruned(plan, roles.lines, sorted(forms, key=_doubts)[:MAX_FORMS])


def _words(text: str) -> list[tuple[re.Match[str], Token]]:
    found = _WORD.finditer(text)
    return [(w, token(w[0])) for w in found if w[0].isalpha() or is_currency_sign(w[0])]


def _quantities(one: Instance, wording: Wording) -> Spans:
    """Where a solution repeats a quantity in the problem's own words, such as "two thirds"."""
    texts = [t.text.lower() for t in one.reading.tokens if t.key == NUMBER]
    spans: Spans = []
    for text in sorted({t for t in texts if t[0].isalpha()}, key=len, reverse=True):
        places = tuple(at for at, other in enumerate(texts) if other == text)
        if any(wording.constants[at] is None for at in places):
            for found in typed(text.split()).finditer(one.text.lower()):
                if not _overlaps(found, spans):
                    spans.append(
                        (*found.span(), Hole("quantity", places, one.text[slice(*found.span())]))
                    )
    return spans


def _names(one: Instance, fillers: Sequence[Filler], wording: Wording, taken: Spans) -> Spans:
    """Where a solution has the words of the problem's slots."""
    words = [pair for pair in _words(one.text) if not _overlaps(pair[0], taken)]
    cores = phrases(fillers)
    spans: Spans = []
    at = 0
    while at < len(words):
        found, word = words[at]
        length, places = max(_runs(words, at, cores), default=(0, ()))
        if word.kind == "pronoun":
            slots = tuple(n for n, f in enumerate(fillers) if word.key in spelling(f).split())
            if slots:
                spans.append((*found.span(), Hole("pronoun", slots, found[0])))
        elif length and any(t.key not in wording.pattern for _, t in words[at : at + length]):
            last = words[at + length - 1][0]
            model = one.text[found.start() : last.end()]
            spans.append((found.start(), last.end(), _inflected(model, last[0], places, cores)))
            at += length - 1
        at += 1
    return spans


def _runs(
    words: Sequence[tuple[re.Match[str], Token]], at: int, cores: dict[str, Filler]
) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Lengths of the words from here that are a phrase, or its end ("cards"), with the phrases."""
    for length in range(1, max(map(len, cores.values()), default=0) + 1):
        keys = [word.key for _, word in words[at : at + length]]
        whole = [n for n, one in cores.items() if [t.key for t in one] == keys]
        ends = [n for n, one in cores.items() if [t.key for t in one[-length:]] == keys]
        if len(keys) == length and ends:
            # A part of a slot is found again less surely than a whole one.
            yield length, tuple([n for n in whole if n.isdigit()] or whole[:1] or ends[:1])


def _inflected(model: str, last: str, places: tuple[str, ...], cores: dict[str, Filler]) -> Hole:
    ends = {at: cores[at][-1].text.lower() for at in places}
    if same := tuple(at for at in places if ends[at] == last.lower()):
        return Hole("words", same, model)
    return Hole("plural" if plural(ends[places[0]]) == last.lower() else "singular", places, model)


def _overlaps(found: re.Match[str], spans: Spans) -> bool:
    return any(start < found.end() and found.start() < end for start, end, _ in spans)


def _parts(text: str, spans: Spans) -> tuple[str | Hole, ...]:
    parts: list[str | Hole] = []
    done = 0
    for start, end, hole in sorted(spans):
        parts += [text[done:start], hole]
        done = end
    return tuple(part for part in (*parts, text[done:]) if part)


def _is_shared(
    form: Form,
    one: Instance,
    said: dict[Instance, set[str]],
    filled: dict[Instance, list[Filler]],
    wording: Wording,
) -> bool:
    """Whether no word that stays belongs to this one problem, or depends on its values."""
    own = {t.key for filler in filled[one] for t in filler if t.kind not in ("joint", "link")}
    varying = [
        n for n in range(len(filled[one])) if len({spelling(filled[p][n]) for p in said}) > 1
    ]
    for _, word in _words(" ".join(part for part in form.parts if isinstance(part, str))):
        if word.key in wording.pattern or (word.kind in ("joint", "link") and word.key.isalpha()):
            continue
        users = [peer for peer in said if word.key in said[peer]]
        if word.text.lower() in lexicon.JUDGING and len(users) < JUDGING_SHARE * len(said):
            return False
        tied = any(len({spelling(filled[peer][n]) for peer in users}) < 2 for n in varying)
        if len({peer.example.problem for peer in users}) < 2 or (
            (tied or word.key in own) and len(users) < len(said)
        ):
            return False
    return True


def _stays_true(
    form: Form,
    plan: Plan,
    one: Instance,
    peers: Sequence[Instance],
    filled: dict[Instance, list[Filler]],
) -> bool:
    """Whether its equations hold with other problems' values too."""
    texts = (
        form.fill(p.example.problem, p.reading, filled[p], plan.run(p.reading.values))
        for p in peers[:TRIED_ON]
    )
    return all(_slips(text) <= _slips(one.text) for text in texts if text)


def _slips(text: str) -> int:
    count = 0
    for line in text.splitlines():
        for left, right in pairwise(map(expressions, line.split("="))):
            if left and right and isinstance(left[-1], Operation):
                ours, theirs = value_of(left[-1]), value_of(right[0])
                if ours is not None and theirs is not None:
                    gaps = (abs(abs(ours) * scale - abs(theirs)) for scale in (1, 100, 0.01))
                    count += min(gaps) > max(Fraction(1, 20), abs(theirs) / 100)
    return count


def _doubts(form: Form) -> int:
    holes = (part for part in form.parts if isinstance(part, Hole))
    return sum(len(hole.places) - 1 for hole in holes if hole.kind in ("value", "rounded"))


def _pruned(
    plan: Plan, lines: Sequence[Line], forms: Sequence[Form]
) -> tuple[Plan, tuple[Form, ...]]:
    """Of the lines beyond the plan's own, only those that the forms write are kept."""

    def is_value(part: str | Hole) -> bool:
        return isinstance(part, Hole) and part.kind in ("value", "rounded")

    whole = replace(plan, lines=tuple(lines))
    holes = [part for form in forms for part in form.parts if isinstance(part, Hole)]
    wanted = whole.feeding(at for hole in holes if is_value(hole) for at in hole.places)
    order = sorted(wanted.union(range(len(plan.lines))))
    moved = {old: new for new, old in enumerate(order)}
    kept = [
        Line(lines[at].op, tuple(moved[n] for n in whole.operands(at)) or lines[at].args)
        for at in order
    ]

    def renumbered(part: str | Hole) -> str | Hole:
        if isinstance(part, Hole) and is_value(part):
            return part._replace(places=tuple(moved[at] for at in part.places))
        return part

    renewed = (Form(form.origin, tuple(map(renumbered, form.parts))) for form in forms)
    return replace(plan, lines=tuple(kept)), tuple(renewed)
