"""An environment for each release that `bisect` tries, kept in the user's cache.

Each one is a thin layer over the user's own environment. It holds the release and what must change with
it, and finds all else there. So a spec keeps its other packages, also those that are on no index.
"""

import contextlib
import hashlib
import shutil
from collections.abc import Callable
from datetime import timedelta
from functools import cached_property
from pathlib import Path

from packaging.version import Version

from opspec.backends.index import Index, NoSolution, Wheel
from opspec.backends.releases import Needs, Package
from opspec.inside import releases
from opspec.storage.folder import lock
from opspec.trial.lab import Lab
from opspec.trial.remote import Remote
from opspec.trial.toolchain import cache_folder
from opspec.trial.worker import Host

_WHOLE = "opspec-pins.txt"  # written last, so an environment without it was interrupted
_GRACE = timedelta(days=7)  # the wheels of one release are not all uploaded at once


def home() -> Path:
    return cache_folder("releases")


class Environments:
    def __init__(self, lab: Lab, package: Package, needs: Needs, say: Callable[[str], None]) -> None:
        self.index = Index(lab.python, home() / "downloads")
        self._lab, self._package, self._needs, self._say = lab, package, needs, say
        self._user = Remote(lab.machine, Host(lab.python))
        self.installs = 0

    def wheels(self, release: Version) -> list[Wheel]:
        """What the release's layer holds. Raises Unavailable if the index lacks a part of it."""
        wanted = [f"{self._package.name}=={release}", *self._package.companions(release, self._needs)]
        if not self._package.dated:
            return self.index.changes(wanted)
        pinned = self.index.resolve([text for text in wanted if "==" in text], "--no-deps")
        dates = [wheel.uploaded for wheel in pinned if wheel.uploaded]
        cutoff = max(dates) + _GRACE if len(dates) == len(pinned) else None
        back_then = [f"--exclude-newer={cutoff.isoformat()}"] if cutoff else []
        with contextlib.suppress(NoSolution):  # one of them may be younger than the release
            return self.index.resolve([*wanted, *self._imported], *back_then)
        return self.index.resolve(wanted, *back_then)

    def python(self, release: Version, wheels: list[Wheel]) -> Path:
        """The interpreter of the release's environment, which is built unless it is there."""
        pins = "".join(f"{wheel.pin}\n" for wheel in wheels)
        digest = hashlib.sha256(
            f"{self._lab.python}\n{self._lab.toolchain.versions['python']}\n{pins}".encode()
        )
        folder = home() / f"{self._package.name}-{release}-{digest.hexdigest()[:8]}"
        with lock(home()):
            if not ((folder / _WHOLE).exists() and (folder / "bin" / "python").exists()):
                self._say(_announcement(wheels))
                shutil.rmtree(folder, ignore_errors=True)
                self.index.create(folder, wheels)
                self._lay_over_users(folder)
                (folder / _WHOLE).write_text(pins)
                self.installs += 1
        return folder / "bin" / "python"

    def _lay_over_users(self, folder: Path) -> None:
        (packages,) = folder.glob("lib/python*/site-packages")
        lines = [f"import site; site.addsitedir({path!a})\n" for path in self._site_folders]
        (packages / "opspec-base.pth").write_text("".join(lines))
        for program in Path(self._lab.toolchain.bin).iterdir():  # scripts look for tools beside Python
            with contextlib.suppress(FileExistsError):
                (folder / "bin" / program.name).symlink_to(program)

    @cached_property
    def _site_folders(self) -> list[str]:
        return self._user.value(releases.site_folders)

    @cached_property
    def _imported(self) -> list[str]:
        """The spec's other packages. They must fit the release too, as flax must fit jax."""
        return self._user.value(releases.distributions_of, modules=list(self._needs.modules))


def _announcement(wheels: list[Wheel]) -> str:
    largest = sorted(wheels, key=lambda wheel: -(wheel.size or 0))
    names = ", ".join(f"{wheel.name} {wheel.version}" for wheel in largest[:4])
    more = f" and {len(wheels) - 4} more" if len(wheels) > 4 else ""
    sizes = [wheel.size for wheel in wheels if wheel.size is not None]
    amount = (
        f"up to {megabytes(sum(sizes))}"
        if len(sizes) == len(wheels)
        else "a size that the index does not give"
    )
    return f"installing {names}{more}; the download is {amount}"


def megabytes(size: int) -> str:
    return f"{-(-size // 10**6):,} MB"


def free() -> tuple[int, int]:
    """Removes every environment and download. Gives how many environments there were, and the bytes."""
    with lock(home()):
        count = len(list(home().glob(f"*/{_WHOLE}")))
        files = (path.lstat() for path in home().rglob("*"))
        size = sum({file.st_ino: file.st_size for file in files}.values())  # a shared file counts once
        for folder in home().iterdir():
            shutil.rmtree(folder)
    return count, size
