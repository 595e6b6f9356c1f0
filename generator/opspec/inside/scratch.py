"""Gives each process a temporary folder of its own, so that whatever it leaves there can be removed."""

import contextlib
import getpass
import os
import tempfile

_shared: list[str] = []  # caches that lie in the machine's temporary folder, and must outlive a process


def share_inductors_cache() -> None:
    """Its precompiled headers take ten seconds to build, and no setting moves them out of TMPDIR."""
    with contextlib.suppress(KeyError, OSError):  # a user without a name, or a folder of someone else's
        cache = os.path.join(tempfile.gettempdir(), f"torchinductor_{getpass.getuser()}")
        os.makedirs(cache, exist_ok=True)
        os.environ.setdefault("TORCHINDUCTOR_CACHE_DIR", cache)
        _shared.append(cache)


def use_as_tmp(folder: str) -> None:
    os.mkdir(folder)
    for cache in _shared:
        os.symlink(cache, os.path.join(folder, os.path.basename(cache)))
    os.environ["TMPDIR"] = tempfile.tempdir = folder
