"""The MLIR pass that fails, and the IR after each one."""

import re

from opspec.backends.inquiry import Diagnosis, Inquiry
from opspec.core.stage import Stage

_ONE_THREAD = {"mlir-disable-threading": True}


def explain(inquiry: Inquiry) -> Diagnosis:
    inquiry.refuse_passes()
    found = Diagnosis()
    if inquiry.fails_to_compile:
        # This names the pass even after an abort, which it turns into an exit; so the verdict came first.
        reproducer = {
            "mlir-pass-pipeline-crash-reproducer": inquiry.folder / "reproducer.mlir",
            "mlir-pass-pipeline-local-reproducer": True,
        }
        seen = inquiry.with_options({**_ONE_THREAD, **reproducer}, Stage.COMPILE)
        if named := re.search(r"Pipeline failed while executing \[?`([^`]+)`", seen.log):
            found.failing_pass = named[1]
        else:
            inquiry.check("Asking for the failing pass", seen)
    dumps = {
        "mlir-print-ir-after-all": True,
        "mlir-print-ir-after-change": True,
        "mlir-print-ir-tree-dir": inquiry.folder,
        "mlir-elide-elementsattrs-if-larger": 64,
    }
    inquiry.check("Dumping the IR", inquiry.with_options({**_ONE_THREAD, **dumps}, Stage.COMPILE))
    return found
