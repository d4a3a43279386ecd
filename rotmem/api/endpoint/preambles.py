"""Text that an app puts around every question, found by comparing its latest messages."""

import re
from collections import OrderedDict, deque
from os.path import commonprefix

MIN_CHARS = 200
MIN_UNBROKEN_CHARS = 600  # without a line break, a shorter one may be a template's own story
REMEMBERED = 4
MAX_APPS = 256
_ROW_OF_FIGURES = re.compile(r"^(?=.*[|\t].*[|\t]).*\d.*[|\t].*\d", re.M)


class Preambles:
    """It is found at an app's second question, and the same again after a restart."""

    def __init__(self) -> None:
        self._latest: OrderedDict[str, deque[str]] = OrderedDict()

    def split(self, app: str, message: str, remember: bool) -> tuple[str, str]:
        """The text before the question, and the question."""
        if len(message) <= MIN_CHARS:
            return "", message
        latest = self._latest.setdefault(app, deque(maxlen=REMEMBERED))
        self._latest.move_to_end(app)
        if len(self._latest) > MAX_APPS:
            self._latest.popitem(last=False)
        others = [other for other in latest if other != message]
        if remember and message not in latest:
            latest.append(message)
        starts = [n for other in others if (n := _shared(message, other))]
        ends = [n for other in others if (n := _shared(message[::-1], other[::-1], backward=True))]
        start, end = min(starts, default=0), len(message) - min(ends, default=0)
        return (
            (message[:start], message[start:end].strip())
            if message[start:end].strip()
            else ("", message)
        )


def _shared(message: str, other: str, backward: bool = False) -> int:
    """The length of their common start, in whole lines or sentences. A table is a problem's own."""
    common = commonprefix([message, other])  # noqa: RUF071 (they are no paths)
    length = common.rfind("\n") + 1
    if length < MIN_CHARS and not backward and len(common) >= MIN_UNBROKEN_CHARS:
        length = common.rfind(". ") + 1
    if length < MIN_CHARS or len(_ROW_OF_FIGURES.findall(common[:length][:5000])) > 1:
        return 0
    return length
