"""A fork server's temporary folder, which holds those of all its children.

The server removes it when opspec ends, however that ends. If both are killed at once, as by a batch
system, the next run removes it.
"""

import contextlib
import fcntl
import os
import shutil
import socket
import tempfile
from pathlib import Path

_PREFIX = "opspec-server-"
_MARK = ".claimed"  # made once the folder is locked; from then on, one that is not locked is abandoned


class Scratch:
    def __init__(self) -> None:
        _remove_abandoned()
        self.path = tempfile.mkdtemp(prefix=_PREFIX)
        self.claim = os.open(self.path, os.O_RDONLY)  # locked for as long as any process has it open
        with contextlib.suppress(OSError):  # a network file system may not lock folders
            fcntl.flock(self.claim, fcntl.LOCK_SH)
            Path(self.path, _MARK).write_text(socket.gethostname())

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        os.close(self.claim)


def _remove_abandoned() -> None:
    for mark in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_MARK}"):
        with contextlib.suppress(OSError):
            claim = os.open(mark.parent, os.O_RDONLY)
            try:
                fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if mark.read_text() == socket.gethostname():  # another machine's lock may not show here
                    shutil.rmtree(mark.parent)
            finally:
                os.close(claim)
