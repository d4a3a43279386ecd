"""The final answer of an output, found without looking at what its value should be."""

import re
from dataclasses import replace

from rotmem import structured
from rotmem.grading import prose
from rotmem.grading.answer import Answer, Kind
from rotmem.grading.compare import POLAR
from rotmem.grading.notation import normal, words

TAIL_CHARS = 2000
"""Prose is read from its end only, which also bounds the cost of every pattern."""

_BRACES = re.compile(r"\\(?:boxed|fbox)\s?\{|\\boxed ([^\s${]{1,40})|\\.|[{}]")
_BETWEEN_BOXES = re.compile(
    r"(?:[\s$,]|\\[()]|\\q?quad|\\text\{|\}|\b[a-z](?:_\d)? ?=)*(?:,|and|or)"
    r"(?:[\s$]|\\[()]|\\q?quad|\}|\b[a-z](?:_\d)? ?=)*"
)
_MARK = re.compile(r"^[ \t]*####[ \t]*(\S.*)\Z|(?<=\s)####[ \t]*(-?[\d$].*)\Z", re.M)
_ANNOUNCED = re.compile(
    r"(?:\b(?:answer|antwort|correct (?:option|choice))\b(?: to (?:the|this) \w+)?\**"
    r"(?: (?:is|ist|lautet|(?:will|would|should|must) be)\b\**:?| ?[:=]|(?=\n))"
    r"|答案[是为:：]+|<answer>)"
    r"(?:\*\*(?=\s))?\s*",
    re.I,
)
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\bM[rs]\.)(?<!Mrs\.)(?<!\.m\.) +|(?<=。)|\n"
)
_LETTER = re.compile(r"(?:(?i:option|choice) )?[*$(]*([A-J])(?:[*$]*[).:,]|[*$]*$| [-–(]| because)")
_CHOSEN = re.compile(
    r"\b(?i:option|choice) \(?([A-J])\b|(?:^|\bis:? )[*(]*([A-J])(?:\)|[*.]*$)|\(([A-J])\)[*.]*$"
)
_CLOSING_LETTER = re.compile(
    r"(?:^|\n|(?i:correct ))(?i:answer|ans|option)[ :.=*(-]+([A-J])[).*]*$"
)
_POLAR = re.compile(
    rf"(?:^|(?<=[.,:!] ))\W{{0,2}}({'|'.join(POLAR)})\**(?:[.,:;!。，]| [-–—]|$)", re.I | re.M
)
_BOLD = re.compile(r"\*\*([^*\n]+)\*\*")
_FORMULA = re.compile(r"\$\$(.+?)\$\$|\\\[(.+?)\\\]|\\\((.+?)\\\)|\$(?! )([^$]+)(?<! )\$(?!\d)")
_COPULA = re.compile(r".*\b(?:is|are|ist)\b:? (.{1,40})")
_ASKS_SEVERAL = re.compile(
    r"\b(?:each|both|and|them|are they|numbers|values|dimensions|prices|ages"
    r"|jeweils|beiden?|und)\b",
    re.I,
)
CALCULATOR = re.compile(r"<<[^<>\n]*=[^<>\n]*>>")
_REASON = re.compile(r",? (?:because|since|which|as)\b.*| \((?=[a-z]{2}).*")


def final_answer(text: str, problem: str = "") -> str | None:
    """The answer that a finished output ends with, or None when it has none."""
    if (found := read(text, problem)) is None:
        return None
    if values := prose.side_by_side(found.sentence):
        question = _question(problem)
        repeated = {one.number for one in prose.mentions(question)} & set(values)
        if _ASKS_SEVERAL.search(question) and not repeated:
            return ", ".join(values)
    return found.text


def stated_answer(text: str) -> str | None:
    """The same, only where the output marks it or is nothing else. No other is evidence."""
    found = read(text)
    return found.whole if found and found.stated else None


def read(text: str, problem: str = "", wanted: Kind | None = None) -> Answer | None:
    """`wanted` chooses between the answers of a reply that has, say, both a query and a count."""
    thinking, _, visible = text.rpartition("</think>")
    if "<think>" in visible:
        return None
    block = structured.block(visible)
    if block and (wanted == block.kind or block.text == visible.strip()):
        return Answer(block.text, block.kind)
    worked, mark = split_mark(visible)
    if mark:
        return Answer.of(mark)
    if not worked.strip():
        worked = thinking.replace("<think>", "")
    groups, end = boxes(worked)
    if end < 0:
        return None
    tail = CALCULATOR.sub("", worked[end:].rstrip()[-TAIL_CHARS:])
    if groups:
        return _correction(tail) or Answer.of(", ".join(groups))
    if letter := _CLOSING_LETTER.search(tail[-60:]):
        return Answer.of(letter[1])
    if block:
        after = visible[block.end :].lstrip("`")[-TAIL_CHARS:]
        said = _announced(after) or (wanted and _last_statement(after, problem))
        return said or Answer(block.text, block.kind)
    polar = _polar(worked) if wanted in (None, "polar") else None
    return _announced(tail) or polar or _last_statement(tail, problem)


def split_mark(text: str) -> tuple[str, str | None]:
    """The text before a closing `#### N` line, and N. A Markdown heading is not one."""
    text = text.rstrip()
    start = max(text.rfind("\n"), len(text) - 200, 0)
    found = _MARK.search(text, start)
    if not found or re.search(r"(?i)answer|\\boxed", found[0]):
        return text, None
    return text[: found.start()], (found[1] or found[2]).strip()


def boxes(text: str) -> tuple[list[str], int]:
    """The last box with those listed beside it, and where it ends: -1 if it is never closed."""
    listed: list[str] = []
    depth = opened = content = end = 0
    for token in _BRACES.finditer(text):
        found = None
        if depth:
            depth += (token[0][-1] == "{" and token[0] != r"\{") - (token[0] == "}")
            if not depth:
                found = text[content : token.start()]
        elif token[1]:
            opened, found = token.start(), token[1].rstrip(".")
        elif len(token[0]) > 2:
            depth, opened, content = 1, token.start(), token.end()
        if found and found.strip():
            if opened - end > 40 or not _BETWEEN_BOXES.fullmatch(text[end:opened]):
                listed = []
            listed.append(found.strip())
            end = token.end()
    return list(dict.fromkeys(listed)), -1 if depth else end


def sentences(text: str) -> list[str]:
    text = re.sub(r"(?<=\\\[)\s+|\s+(?=\\\])", "", text)
    return [part.strip() for part in _SENTENCE_END.split(text) if re.search(r"\w", part)]


def _correction(after_box: str) -> Answer | None:
    if re.search(r"(?i)\b(?:wait|actually|mistake|correction|wrong|sorry)\b", after_box):
        return _announced(after_box)
    return None


def _announced(tail: str) -> Answer | None:
    for match in reversed(list(_ANNOUNCED.finditer(tail))[-3:]):
        rest = tail[match.end() :].partition("</answer>")[0]
        said = sentences(rest)
        # An answer that is followed by more calculation was only a stage on the way.
        if not said or (len(said) > 3 and "=" in rest and "final" not in tail.lower()):
            continue
        if letter := _LETTER.match(said[0]):
            return Answer.of(letter[1])
        value = _REASON.sub("", said[0]).strip("*:.。! ")
        if re.match(r"(?i)(?:not|correct|right|wrong|indeed correct)\b", value):
            continue
        if _is_bare(value):
            return Answer.of(_undelimited(value))
        if found := _statement(value, tail[: match.start()]):
            return replace(found, stated=len(prose.mentions(value)) < 2 and not found.is_bound)
        if 0 < len(value.split()) <= 8:
            return Answer.of(value)
    return None


def _polar(text: str) -> Answer | None:
    """A reply that opens with yes or no, and does not go back on it."""
    said = [match[1] for match in _POLAR.finditer(text[:TAIL_CHARS])]
    if _POLAR.match(text.strip()) and len({POLAR.get(word.lower()) for word in said}) == 1:
        return Answer.of(said[0])
    return None


def _last_statement(tail: str, problem: str) -> Answer | None:
    if tail.endswith(("```", "[/asy]", ":", " is", "=")):
        return None  # It ends in code, or just before its result.
    said = sentences(tail)
    if len(said) == 1 and _is_bare(said[0].strip("*.。 ")):
        return Answer.of(_undelimited(said[0].strip("*.。 ")))
    # The very last sentence may be a courtesy.
    for sentence in reversed(said[-2:]):
        earlier = tail.rpartition(sentence)[0]
        if found := _statement(sentence, earlier):
            return replace(_asked_for(found, sentence, earlier, problem), stated=False)
    if said:
        last = said[-1].strip("*.。! ")
        if verdict := re.match(r"(?i)(?:(?:so|therefore|thus),? )?(yes|no),", last):
            return None if _POLAR.match(said[0]) else Answer.of(verdict[1], stated=False)
        named = _COPULA.fullmatch(last)
        name = named[1] if named else last if len(said) == 1 else ""
        if 0 < len(name.split()) <= 3:
            return Answer.of(name.strip("*"), stated=False)
    return None


def _asked_for(closing: Answer, sentence: str, earlier: str, problem: str) -> Answer:
    """A closing remark may quote another number than the last result. The question decides."""
    worked = [one for one in sentences(earlier)[-2:] if "=" in one]
    result = _statement(worked[-1], "") if worked and "=" not in sentence else None
    if result is None or result.text == closing.text:
        return closing
    asked = _terms(_question(problem))
    if len(asked & _terms(worked[-1])) > len(asked & _terms(sentence)):
        return replace(result, rival=closing.whole)
    return replace(closing, rival=result.whole)


def _question(problem: str) -> str:
    return "".join(sentences(problem[-TAIL_CHARS:])[-1:])


def _terms(sentence: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{4,}", sentence.lower()))


def _statement(sentence: str, earlier: str) -> Answer | None:
    if chosen := _CHOSEN.search(sentence):
        return Answer.of(chosen[1] or chosen[2] or chosen[3])
    bold = [
        match[1].strip(". ")
        for match in _BOLD.finditer(sentence)
        if ":" not in (match[1][-1], sentence[match.end() : match.end() + 1])
    ]
    numbered = [part for part in bold if re.search(r"\d", part)]
    whole = sentence
    if numbered:
        sentence = numbered[-1]
    if _is_bare(sentence) and "=" not in sentence:
        return Answer.of(_undelimited(sentence.rstrip(".")))
    formulas = list(_FORMULA.finditer(sentence))
    if formulas and not re.search(r"\d", sentence[formulas[-1].end() :]):
        last = formulas[-1]
        ends = not words(sentence[last.end() :]) or re.search(r"\d", last[0])
        value = last[last.lastindex or 0].rpartition("=")[2].strip(" .")
        if ends and value and not re.fullmatch(r"[-\d.,]+", value) and not words(normal(value)):
            return Answer.of(value)
    if found := prose.result(sentence, earlier):
        return Answer.of(found.number, unit=found.unit, sentence=whole, is_bound=found.is_bound)
    if bold and len(bold[-1].split()) <= 4:
        return Answer.of(bold[-1])
    named = re.fullmatch(r".*(?:\bis|\bare|=) (.*\d.*?)\.?", sentence)
    return Answer.of(_undelimited(named[1])) if named and _is_bare(named[1]) else None


def _is_bare(text: str) -> bool:
    """A number or a formula with no sentence around it."""
    plain = re.sub(r"\b(?:and|or)\b", ",", normal(text))
    calculation = re.match(r"[^a-zA-Z]*=", plain)
    return bool(plain) and not words(plain) and not calculation and not re.search(r"\bis\b", plain)


def _undelimited(text: str) -> str:
    formula = _FORMULA.fullmatch(text)
    text = (formula[formula.lastindex or 0] if formula else text).strip()
    number = re.fullmatch(r"\\?\$?(-?\d{1,3}(?:,\d{3})+(?:\.\d+)?|-?[\d.]+)", text)
    return number[1].replace(",", "") if number else text
