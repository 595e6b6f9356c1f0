"""Inductor's debug trace."""

from opspec.backends.inquiry import Diagnosis, Inquiry


def explain(inquiry: Inquiry) -> Diagnosis:
    inquiry.refuse_passes()
    inquiry.with_options(
        {"trace.enabled": True, "trace.debug_dir": str(inquiry.folder), "fx_graph_cache": False}
    )
    return Diagnosis()
