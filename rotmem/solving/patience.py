"""Drafts that are never shown stop being paid for. That needs no verdicts. Pure."""

from collections import OrderedDict
from collections.abc import Hashable

DECLINED_IN_A_ROW = 20
ONE_IN = 20  # of the problems after that, so that drafts return when they become of use
MAX_WATCHED = 10_000


class Patience:
    """For each kind of request, it counts the problems since a draft was last shown."""

    def __init__(self) -> None:
        self._since: OrderedDict[Hashable, int] = OrderedDict()

    def allows(self, kind: Hashable) -> bool:
        count = self._since.get(kind, 0)
        if count < DECLINED_IN_A_ROW:
            return True
        self._since[kind] = count + 1
        return (count + 1) % ONE_IN == 0

    def note(self, kind: Hashable, shown: bool) -> None:
        count = self._since.pop(kind, 0)
        if not shown:
            self._since[kind] = count + (count < DECLINED_IN_A_ROW)
        if len(self._since) > MAX_WATCHED:
            self._since.popitem(last=False)
