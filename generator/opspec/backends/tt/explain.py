"""The IR of each stage of the plugin, and where it fails."""

from opspec.backends.inquiry import Diagnosis, Inquiry
from opspec.backends.tt import site
from opspec.core.case import bind

_PIPELINES = {
    "vhlo": "VHLO to StableHLO",
    "shlo": "the frontend StableHLO pipeline",
    "shlo_frontend": "the StableHLO pipeline",
    "ttir": "the TTIR to TTNN pipeline",
    "ttnn": "the TTNN runtime pipeline",
}


def explain(inquiry: Inquiry) -> Diagnosis:
    inquiry.refuse_passes()
    stages, _ = site.stages(inquiry.lab, bind(inquiry.spec), through_ttnn=True)
    for n, (name, text) in enumerate(stages.items()):
        (inquiry.folder / f"{n}_{name}.mlir").write_text(text)
    if not (inquiry.fails_to_compile and stages):
        return Diagnosis()
    return Diagnosis(_PIPELINES.get(list(stages)[-1], "the conversion from StableHLO to TTIR"))
