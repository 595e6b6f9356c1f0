"""The lock that gives a device to one process of a machine at a time.

Each kind of device has a lock file, and so has each numbered device. Whoever may use every device of a
kind takes the kind's file alone. Whoever uses some shares that file, and takes theirs alone. So `cuda`
excludes `cuda:0`, and `cuda:0` and `cuda:1` work side by side.
"""

import contextlib
import fcntl
import logging
import os
import re
import shlex
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import psutil

from opspec.core.errors import Unavailable
from opspec.core.script import Device

POLL_SECONDS = 0.05
_QUIET_SECONDS = 1  # a shorter wait is not worth a message
_log = logging.getLogger("opspec")


class Hardware(NamedTuple):
    """Devices by the machine's own numbers, which do not depend on what a process can see."""

    kind: str
    numbers: tuple[int, ...] = ()  # none stands for all

    @classmethod
    def of(cls, device: Device, env: Mapping[str, str]) -> "Hardware":
        """With CUDA_VISIBLE_DEVICES=2,3, `cuda:1` is number 3, and `cuda` is both."""
        visible = [word.strip() for word in env.get(device.visible, "").split(",") if word.strip()]
        if device.number is not None:
            visible = visible[device.number : device.number + 1] if visible else [str(device.number)]
        if not all(word.isdecimal() for word in visible):  # a UUID or a bus address could be any of them
            return cls(device.kind)
        return cls(device.kind, tuple(sorted(set(map(int, visible)))))

    def __str__(self) -> str:
        return f"{self.kind}:{','.join(map(str, self.numbers))}".rstrip(":")


class DeviceLock:
    def __init__(self, hardware: Hardware) -> None:
        self.hardware = hardware
        self.descriptors: list[int] = []  # while it is held
        # Not under TMPDIR, which differs between the processes that must meet here.
        self._folder = Path(os.environ.get("OPSPEC_LOCKS") or "/tmp/opspec-devices")
        self._kind = re.sub(r"\W", "_", hardware.kind)
        self._alone = [f"{self._kind}-{number}" for number in hardware.numbers] or [self._kind]
        self._shared = [self._kind] if hardware.numbers else []

    def acquire(self, check: Callable[[], None]) -> bool:
        """Waits, calling `check`, which may raise. Says whether the last holder died with the device open."""
        try:
            for name in (*self._shared, *self._alone):  # always in this order, so that none waits in a ring
                self.descriptors.append(self._open(f"{name}.lock"))
                self._wait_for(name, self.descriptors[-1], check)
        except BaseException:
            self._let_go()
            raise
        abandoned = any(os.fstat(descriptor).st_size for descriptor in self.descriptors)
        self._sign(f"{os.getpid()} {shlex.join([os.path.basename(sys.argv[0]), *sys.argv[1:]])[:200]}")
        return abandoned

    def release(self) -> None:
        self._sign("")
        self._let_go()

    @property
    def wanted(self) -> bool:
        """Whether someone waits for it."""
        for name in (*self._shared, *self._alone):
            with self._opened(f"{name}.wanted") as sign:
                if not _try_lock(sign, fcntl.LOCK_EX):
                    return True
        return False

    def _wait_for(self, name: str, descriptor: int, check: Callable[[], None]) -> None:
        mode = fcntl.LOCK_SH if name in self._shared else fcntl.LOCK_EX
        started, told = time.monotonic(), False
        with self._opened(f"{name}.wanted") as sign:
            while not _try_lock(descriptor, mode):
                _try_lock(sign, fcntl.LOCK_SH)
                check()
                if not told and time.monotonic() - started > _QUIET_SECONDS:
                    told = True
                    _log.warning("waiting for %s, which is in use by %s", self.hardware, self._holders(name))
                time.sleep(POLL_SECONDS)

    def _holders(self, name: str) -> str:
        paths = [self._folder / f"{name}.lock", *self._folder.glob(f"{name}-*.lock")]
        notes = {path.read_text(errors="replace").partition(" ")[::2] for path in paths}
        alive = [(pid, command) for pid, command in notes if pid.isdecimal() and psutil.pid_exists(int(pid))]
        return (
            " and ".join(f"process {pid} ({command})" for pid, command in sorted(alive)) or "another process"
        )

    def _sign(self, note: str) -> None:
        """The files that it holds alone say who holds them. A shared one says nothing."""
        for n, descriptor in enumerate(self.descriptors):
            os.ftruncate(descriptor, 0)
            if n >= len(self._shared):
                os.pwrite(descriptor, note.encode(errors="replace"), 0)

    def _let_go(self) -> None:
        while self.descriptors:
            descriptor = self.descriptors.pop()
            fcntl.flock(descriptor, fcntl.LOCK_UN)  # closing would not do: a keeper may have a copy
            os.close(descriptor)

    @contextlib.contextmanager
    def _opened(self, name: str) -> Iterator[int]:
        descriptor = self._open(name)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def _open(self, name: str) -> int:
        """Every user of the machine may lock and sign these files."""
        path = self._folder / name
        try:
            with contextlib.suppress(FileExistsError):
                self._folder.mkdir(parents=True)
                self._folder.chmod(0o1777)
            with contextlib.suppress(FileExistsError):
                path.touch(exist_ok=False)
                path.chmod(0o666)
            return os.open(path, os.O_RDWR | os.O_NOFOLLOW)
        except OSError as error:
            raise Unavailable(
                f"cannot lock {self.hardware} in {path}: {error.strerror}; set OPSPEC_LOCKS to a folder"
            ) from None


def _try_lock(descriptor: int, mode: int) -> bool:
    try:
        fcntl.flock(descriptor, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
