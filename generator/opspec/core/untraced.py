"""The op that kept a case from becoming IR."""

from typing import NamedTuple

from opspec.core.origin import Origin


class Untraced(NamedTuple):
    """The tracer's doing, so it says nothing of the compiler behind it."""

    op: str  # as aten.nonzero
    origin: Origin
    statement: str  # the line of code that calls it

    def __str__(self) -> str:
        return " ".join(filter(None, [self.op, str(self.origin), self.statement and f"(`{self.statement}`)"]))
