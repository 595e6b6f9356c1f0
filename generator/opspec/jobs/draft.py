"""`draft`: a spec from a log."""

import shutil
import stat
import tempfile
from pathlib import Path
from typing import BinaryIO

from opspec.sources.logs.log import Log
from opspec.sources.logs.spec import Draft, draft


def draft_from(source: Path | BinaryIO) -> Draft | None:
    if isinstance(source, Path):
        with source.open("rb") as file:
            return draft(Log(file, str(source))) if stat.S_ISREG(source.stat().st_mode) else draft_from(file)
    with tempfile.TemporaryFile() as copy:  # a pipe cannot be read from its end
        shutil.copyfileobj(source, copy, 1 << 20)
        copy.flush()
        return draft(Log(copy, "the log"))
