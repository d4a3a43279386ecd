"""What every part of memory works with."""

from dataclasses import dataclass, field

from rotmem.config import Settings
from rotmem.embedding import Embedder
from rotmem.grading import Grader
from rotmem.memory.indexes import Indexes
from rotmem.store.database import Database


@dataclass
class Memory:
    settings: Settings
    database: Database
    embedder: Embedder
    """Replaced by `reembed`, so an operation reads it once."""
    grader: Grader
    indexes: Indexes = field(init=False)

    def __post_init__(self) -> None:
        self.indexes = Indexes(self.database)
