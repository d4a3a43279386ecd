"""A written solution, cut where its author moved on: at headings, lines or sentences."""

import re

from rotmem.memory.segment.numbers import numbers
from rotmem.memory.segment.pieces import Piece, at_most, has_work
from rotmem.memory.segment.spans import CODE, DISPLAY, INLINE
from rotmem.structured import CODE_START

MAX_STEPS = 8
MAX_LINE_STEPS = 12
"""A person's short lines are one operation each, and are worth keeping apart."""
LONG_LINE = 200

_HEADING = re.compile(r"#{1,6} |\**(?:Step|Schritt|Case) \d|\*\*[^*]{1,100}\*\*:?\s*$|第.{1,2}步")
_NUMBERED = re.compile(r"\d\d?[.)] +(?=[^\W\d]|\*\*)")
_BULLET = re.compile(r"[ \t]*(?:[-*•]|\d\d?[.)]) ")
_RULE = re.compile(r"\s*[-*_=]{3,}\s*$")
_LABEL = re.compile(
    r"^(?:#{1,6} +)?(?:[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f? )?"
    r"(?:(?:Step|Schritt) \d+ ?[:.)] *|\d\d?[.)] +(?=[^\d\s=+*/-])|[-*•] +)?"
)
_CHECK = re.compile(
    r"^\W{0,4}(?:Verif|Double.check|Confirm|Sanity check|Check(?:ing)?:?$|Alternative|Probe:)"
    r"|\(Optional\b",
    re.I,
)
_ANSWER = re.compile(r"\W{0,8}(?:Final )?(?:Answer|Antwort|答案)\b", re.I)
_ONLY_LABEL = re.compile(
    r"\W{0,4}(?:(?:step.by.step )?(?:solution|explanation|lösung)"
    r"|let's (?:think|solve this) step.by.step)"
    r"\W{0,4}",
    re.I,
)


def steps(text: str, answer: str | None) -> list[str]:
    if CODE_START.match(text[:500]):
        return [text]
    lines = [line for line in Piece.of(text).lines() if line.text.strip()]
    lines = [
        line for line in lines if not (_RULE.match(line.masked) or _ONLY_LABEL.fullmatch(line.text))
    ]
    sections = _sections(lines)
    if len(sections) > 1:
        texts = [_tidy(section) for section in sections]
    else:
        texts = [_tidy(block) for block in _blocks(lines)]
    texts = [text for text in texts if text]
    kept = _without_checks(texts, numbers(answer or ""))
    short = len(sections) == 1 and all(len(line.text) <= LONG_LINE for line in lines)
    by_line = short and len(kept) >= len(lines)
    return at_most(MAX_LINE_STEPS if by_line else MAX_STEPS, _without_scraps(kept))


def _without_checks(texts: list[str], wanted: set[str]) -> list[str]:
    """A check or a second method is off the path, once the answer has been reached."""
    kept: list[str] = []
    for text in texts:
        checks = len(kept) > 1 and wanted and _CHECK.search(text[:80].partition("\n")[0])
        if not checks or not wanted <= numbers(kept[-1][-300:]):
            kept.append(text)
    return kept


def is_thin(texts: list[str]) -> bool:
    """Whether these steps state an answer without showing how it comes about."""
    text = " ".join(texts)
    if "```" in text or CODE_START.match(text[:500]):
        return False
    calculations = len(re.findall(r"[=≈≡]|\\(?:approx|equiv|implies)", text))
    return len(text) < {0: 400, 1: 60}.get(calculations, 0)


def _sections(lines: list[Piece]) -> list[list[Piece]]:
    """Cut at the author's own headings, or else at a numbered list; one section if neither."""
    for pattern in (_HEADING, _NUMBERED):
        starts = {i for i, line in enumerate(lines) if pattern.match(line.masked)}
        if sum("answer" not in lines[i].text[:40].lower() for i in starts) < 2:
            continue
        sections: list[list[Piece]] = []
        for i, line in enumerate(lines):
            bare_heading = i - 1 in starts and lines[i - 1].text[0] == "#" and len(sections[-1]) < 2
            if not sections or (i in starts and not bare_heading) or _ANSWER.match(line.text):
                sections.append([])
            sections[-1].append(line)
        if pattern is _NUMBERED:
            return [block for section in sections for block in _item_and_after(section)]
        return sections
    return [lines]


def _item_and_after(section: list[Piece]) -> list[list[Piece]]:
    """A list's item ends where prose starts again at the margin."""
    for i in range(1, len(section)):
        if section[i].masked[0].isalpha() and not _continues(section[i - 1], section[i]):
            return [section[:i], *_blocks(section[i:])]
    return [section]


def _blocks(lines: list[Piece]) -> list[list[Piece]]:
    blocks: list[list[Piece]] = []
    listing = False
    for line in lines:
        parts = line.sentences() if len(line.text) > LONG_LINE or len(lines) == 1 else [line]
        bullet = bool(_BULLET.match(line.masked))
        if blocks and ((bullet and listing) or _continues(blocks[-1][-1], line)):
            blocks[-1].append(parts.pop(0))
            listing = bullet
        else:
            listing = False
        blocks += [[part] for part in parts]
    return blocks


def _continues(previous: Piece, line: Piece) -> bool:
    before, start = previous.masked.rstrip("* \t"), line.masked.lstrip()[:1]
    if before.endswith((":", "：")) or _HEADING.fullmatch(previous.masked):
        return True
    if start in (DISPLAY, CODE, "="):
        return True
    if previous.text.rstrip("$\\]) \n\t").endswith((".", "。", "!", "?")):
        return False
    wrapped = before[-1:] in (DISPLAY, ",") or not has_work(previous.text)
    return wrapped and (start.islower() or start == INLINE)


def _tidy(lines: list[Piece]) -> str:
    texts = [_plain(line) for line in lines]
    if texts:
        texts[0] = _LABEL.sub("", texts[0], count=1)
        if len(texts) > 1 and lines[0].text[0] == "#" and texts[0][-1:].isalnum():
            texts[0] += ":"
    return "\n".join(text for text in texts if text).strip()


def _plain(line: Piece) -> str:
    """Without bold or heading marks, and with each display formula on one line."""

    def rewritten(match: re.Match[str]) -> str:
        text = line.text[match.start() : match.end()]
        if match[0][0] != DISPLAY:
            return ""
        return text if text.lstrip().startswith("|") else " ".join(text.split())

    marks = rf"^#{{1,6}} +|(?<![\d)\s])\*\*(?!\d)|(?<!\S)\*\*(?! )|\*\*(?! ?[\d(])|{DISPLAY}+"
    parts, done = [], 0
    for match in re.finditer(marks, line.masked):
        parts += [line.text[done : match.start()], rewritten(match)]
        done = match.end()
    return "".join([*parts, line.text[done:]]).strip()


def _without_scraps(texts: list[str]) -> list[str]:
    """A few words, or a value on its own, say nothing out of their place: join them to a step."""
    groups: list[list[str]] = []
    waiting: list[str] = []
    for text in texts:
        if len(text) < 25 and text.isascii() and not has_work(text):
            waiting.append(text)
        elif groups and not waiting and _ANSWER.match(text):
            groups[-1].append(re.sub(r"(?i)^\W*(?:final )?answer:?\s+", "Answer: ", text))
        else:
            groups.append([*waiting, text])
            waiting = []
    if waiting:
        groups[-1:] = [(groups[-1] if groups else []) + waiting]
    return ["\n".join(group) for group in groups]
