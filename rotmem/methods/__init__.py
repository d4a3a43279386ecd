"""Methods: a solution with its problem's values taken out, however the problem is worded."""

from rotmem.methods.drafts import Checked, Shown, Tier, check
from rotmem.methods.focus import focus
from rotmem.methods.index import Entry, Index
from rotmem.methods.method import Method
from rotmem.methods.taking import compiled, take

__all__ = [
    "Checked",
    "Entry",
    "Index",
    "Method",
    "Shown",
    "Tier",
    "check",
    "compiled",
    "focus",
    "take",
]
