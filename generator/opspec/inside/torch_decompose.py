"""The decompositions that tt-xla's backend for torch.compile applies before torch_xla sees a graph.

A decomposition writes an op in simpler ones, as layer_norm in means and products.
"""

import functools
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, get_decompositions

aten = torch.ops.aten
Rules = dict[Any, Callable[..., Any]]

# tt-xla starts from Core ATen. It leaves these ops whole, which its compiler lowers better than their parts.
_KEPT = (aten.einsum.default, aten.dot.default, aten.sum.default, aten.sum.out, aten.detach.default)
# And it decomposes these too: the resizes by rules of its own, the rest by torch's.
_ALSO_DECOMPOSED = """
    norm native_group_norm native_layer_norm _log_softmax addmm masked_fill
    slice_scatter grid_sampler_2d _adaptive_avg_pool2d upsample_nearest1d upsample_nearest2d
    upsample_nearest3d upsample_linear1d upsample_bilinear2d upsample_trilinear3d
"""


def like_tt_xla(variables: dict[str, Any]) -> str:
    """Leaves the rules in the script's `rules`, and says whose they are."""
    variables["rules"], whose = _rules()
    return whose


@functools.cache
def _rules() -> tuple[Rules, str]:
    if find_spec("tt_torch"):
        from tt_torch.backend.decompositions import populate_decompositions  # type: ignore[import-not-found]

        rules, whose = dict(populate_decompositions().items()), "tt-xla's decompositions"
    else:
        rules = {op: rule for op, rule in core_aten_decompositions().items() if op not in _KEPT}
        rules |= get_decompositions([getattr(aten, name) for name in _ALSO_DECOMPOSED.split()])
        rules[aten.matmul.default] = _matmul_keeping_batches
        whose = "torch's Core ATen decompositions, as tt-xla is not installed"
    # torch_xla lowers a view as a slice or a transpose. Decomposed, it would be strides, which it lacks.
    rules = {op: rule for op, rule in rules.items() if not getattr(op, "is_view", False)}
    return rules | {aten.slice.Tensor: _slice_within_bounds}, whose


def _slice_within_bounds(x: Any, dim: int = 0, start: Any = None, end: Any = None, step: int = 1) -> Any:
    """Stock torch_xla rejects x[-2:] of one element. Python takes it, and so does tt-xla."""
    if all(bound is None or bound >= -x.shape[dim] for bound in (start, end)):
        return NotImplemented
    return aten.slice.Tensor(x, dim, *slice(start, end, step).indices(x.shape[dim]))


def _matmul_keeping_batches(left: Any, right: Any) -> Any:
    """torch would fold the batch and the heads of attention into one dimension, which tt-xla avoids."""
    if max(left.dim(), right.dim()) < 4 or min(left.dim(), right.dim()) < 2:
        return NotImplemented
    return torch.einsum("...mk,...kn->...mn", left, right)
