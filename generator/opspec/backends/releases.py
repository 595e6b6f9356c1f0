"""What `bisect` needs to know of a package to try its other releases."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from packaging.version import Version

from opspec.trial.lab import Lab


class Needs(NamedTuple):
    """What decides which companions a spec needs."""

    modules: Collection[str]  # that its script imports
    installed: Collection[str]  # the distributions in the user's environment
    has_device: bool  # whether it names one


def _alone(release: Version, needs: Needs) -> list[str]:
    return []


class Package(NamedTuple):
    """A package that opspec knows nothing of has only a name."""

    name: str  # on the index
    # Companions are what a release needs beside it and does not declare, as IREE's compiler needs its
    # runtime. It gives them as requirements.
    companions: Callable[[Version, Needs], list[str]] = _alone
    # Whether everything around a release is taken from the time when it came out. Old frameworks declare
    # no upper bounds, and break on today's numpy. Otherwise all stays as installed, as far as it can.
    dated: bool = False
    repository: str | None = None  # on GitHub
    # The commit or tag of the release that is installed in the lab.
    revision: Callable[[Lab, Version], str | None] | None = None

    def changes(self, before: str | None, after: str | None) -> str | None:
        """The link to the commits between two revisions."""
        if not (self.repository and before and after):
            return None
        return f"https://github.com/{self.repository}/compare/{before}...{after}"
