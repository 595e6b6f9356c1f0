"""What a long job tells whoever watches, and when it must stop."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass

from opspec.core.errors import OpspecError

Progress = Callable[[str], None]


def silent(_: str) -> None:
    pass


@dataclass(frozen=True)
class Budget:
    seconds: float | None = None
    trials: int | None = None

    @classmethod
    def parse(cls, text: str | int) -> "Budget":
        """`90s`, `10m`, `1h30m`, or a number of trials."""
        word = str(text).strip().lower()
        if count := re.fullmatch(r"(\d+) ?(?:t|trials?)?", word):
            return cls(trials=int(count[1]))
        part = r"(\d+(?:\.\d+)?) ?(s|m|h)(?:ec|in|r)? ?"
        if not re.fullmatch(f"(?:{part})+", word):
            raise OpspecError(
                f"cannot read the budget {text!r}; give a time such as 90s or 10m, or a number of trials"
            )
        return cls(
            seconds=sum(float(n) * {"s": 1, "m": 60, "h": 3600}[unit] for n, unit in re.findall(part, word))
        )

    def start(self) -> Callable[[int], bool]:
        """A test of whether it is spent, given the trials so far."""
        started = time.monotonic()

        def is_spent(trials: int) -> bool:
            late = self.seconds is not None and time.monotonic() - started >= self.seconds
            return late or (self.trials is not None and trials >= self.trials)

        return is_spent
