"""The numbers of a text, spelled so that equal ones compare equal."""

import re

from rotmem.numerals import CARDINALS

NUMBER = re.compile(
    r"\d{1,3}(?:(?:,|\{,\}|,\\!)\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?|(?<![\w.])\.\d+"
)
WORDS = {word: str(value) for word, value in CARDINALS.items() if value > 1}
WORD = re.compile(rf"\b(?:{'|'.join(WORDS)})\b", re.I | re.A)


def key(number: str) -> str:
    if number.isdigit():
        return number
    digits = WORDS.get(number.lower()) or re.sub(r"[^\d.]", "", number)
    return digits.rstrip("0").rstrip(".").removeprefix("0") or "0" if "." in digits else digits


def numbers(text: str) -> set[str]:
    return {key(number) for number in NUMBER.findall(text) + WORD.findall(text)}
