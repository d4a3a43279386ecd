"""Taking the method out of a verified solution."""

from rotmem import structured
from rotmem.methods.method import Method
from rotmem.methods.sums import Sum, sums_in
from rotmem.methods.templates import template
from rotmem.numerals import decimal

# What anyone knows. Any other number that a problem does not state may belong to a name in it.
_USUAL = "0 0.01 0.25 0.5 1 2 3 3.14 3.1416 3.6 4 5 6 7 10 12 24 52 60 100 180 360 365 1000 3600"
USUAL = frozenset(map(decimal, _USUAL.split()))


def take(problem: str, solution: str, answer: str | None) -> Method | None:
    """The block that is its answer, or else its arithmetic, if that gives its answer."""
    block = structured.block(solution)
    if block and block.kind != "code" and (not answer or structured.block(answer)):
        return template(block, problem)
    for found in sums_in(solution) if answer else ():
        if found.gives(answer or "") and (method := found.method(problem)).copied:
            return method
    return None


def compiled(problem: str, draft: str, answer: str) -> Method | None:
    """A model's summary of a solution. It must give the answer from the problem's own values."""
    found = Sum.read(draft)
    if found is None or not found.gives(answer) or len(found.numbers) < 2:
        return None
    method = found.method(problem)
    return method if method.copied and USUAL.issuperset(map(decimal, method.constants)) else None
