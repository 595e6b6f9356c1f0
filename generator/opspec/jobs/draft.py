"""`draft`: a spec from a log."""

import shutil
import stat
import tempfile
from functools import partial
from pathlib import Path
from typing import BinaryIO

from opspec.core.spec import Spec
from opspec.experiment import mlir_input
from opspec.sources.logs.log import Log
from opspec.sources.logs.spec import Draft, draft
from opspec.trial.lab import Lab


def draft_from(source: Path | BinaryIO, lab: Lab) -> Draft | None:
    """The lab starts a worker only to verify a draft of MLIR."""
    if isinstance(source, Path):
        with source.open("rb") as file:
            if not stat.S_ISREG(source.stat().st_mode):
                return draft_from(file, lab)
            return draft(Log(file, str(source)), partial(_verify, lab))
    with tempfile.TemporaryFile() as copy:  # a pipe cannot be read from its end
        shutil.copyfileobj(source, copy, 1 << 20)
        copy.flush()
        return draft(Log(copy, "the log"), partial(_verify, lab))


def _verify(lab: Lab, module: str) -> None:
    mlir_input.resolve(lab, Spec({"framework": "mlir", "op": {"mlir": module}}, Path("draft"), "draft"))
