"""Where in the user's model an op comes from."""

import re
from typing import NamedTuple

_COMMENT = re.compile(r"  # (?:in (?P<module>[\w.\[\]/-]+))?(?: ?at (?P<source>[^\n#]+:\d+))?$")


class Origin(NamedTuple):
    module_path: str | None = None  # as blocks.3.norm
    source: str | None = None  # as model.py:12; never a path of the machine

    def __str__(self) -> str:
        parts = [self.module_path and f"in {self.module_path}", self.source and f"at {self.source}"]
        return " ".join(filter(None, parts))

    @property
    def comment(self) -> str:
        """For the end of a statement of op.call: `  # in blocks.3.norm at model.py:12`."""
        return f"  # {self}" if any(self) else ""

    @classmethod
    def of_line(cls, line: str) -> "Origin":
        found = _COMMENT.search(line)
        return cls(found["module"], found["source"]) if found else cls()
