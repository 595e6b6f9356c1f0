"""The stages of a script."""

from enum import StrEnum


class Stage(StrEnum):
    """In the order in which a script passes them."""

    BUILD = "build"  # the op and its inputs are made
    REFERENCE = "reference"  # the op runs on the CPU
    TRACE = "trace"  # the framework turns the op into IR
    COMPILE = "compile"
    RUN = "run"
    COMPARE = "compare"

    @property
    def marker(self) -> str:
        """The line that a script prints as it enters the stage, so a plain run says where it died."""
        return f"--- {self} ---"

    @property
    def position(self) -> int:
        return list(Stage).index(self)
