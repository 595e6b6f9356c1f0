"""Hands each ATen op of a torch run to a variant."""

import contextlib
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_flatten, tree_leaves, tree_unflatten

from .freedoms import Choice, Signs
from .variant import Array, Kind, Step, Variant

_ROUNDED = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "rsub": lambda a, b: b - a}
_EQUALITIES = {"eq": np.equal, "ne": np.not_equal}
_SIGNS = {
    "linalg_eigh": Signs(columns=1),
    "linalg_svd": Signs(columns=0, rows=2),
    "linalg_qr": Signs(columns=0, rows=1),
    "linalg_eig": Signs(unordered=0),
    "linalg_eigvals": Signs(unordered=0),
}
# By the op's name, without leading or trailing underscores. None is for ops that compute nothing.
_KINDS = {
    r"(new_)?empty(_like|_strided|_permuted)?": Kind.UNDEFINED,
    r"to_copy|copy": Kind.CAST,
    r"arg(max|min)|max|min|topk|sort|kthvalue|(nan)?median|mode|cum(max|min)"
    r"|max_pool\dd_with_indices|adaptive_max_pool\dd": Kind.SELECTION,
    r"div|reciprocal|r?sqrt|exp2?|expm1|log(2|10|1p)?|pow"
    r"|a?(sin|cos|tan)h?|erf|(safe_)?softmax": Kind.FUNCTION,
    r"(nan)?sum|mean|cumsum|trace|(adaptive_)?avg_pool\dd|embedding_bag(_forward_only)?": Kind.SUM,
    r"(add)?b?mm|baddbmm|(add)?mv|v?dot|convolution(_backward)?": Kind.PRODUCT,
    r"clone|cat|stack|index(_select|_fill|_copy|_put)?|unsafe_(view|index)|gather|take|(\w+_)?scatter"
    r"|flip|roll|repeat\w*|\w+_pad(_nd|\dd)|tri[lu]|embedding|masked_(fill|select)|where"
    r"|\w*nearest(_exact)?\dd|im2col"
    r"|pixel_(un)?shuffle|\w+_copy|diag_embed|fill|zero|(new_)?(zeros|ones|full)(_like)?|scalar_tensor|eye"
    r"|a(max|min|minmax)|f?(max|min)(imum)?|clamp(_max|_min)?|relu|hardtanh|threshold(_backward)?|abs|neg"
    r"|sign|sgn|copysign|floor|ceil|round|trunc|frac|nan_to_num"
    r"|unique\w*|(select|slice)_backward|set|resize": None,
}


def dtype_of(tensor: Any) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def array(tensor: Any) -> Array:
    is_narrow = tensor.is_floating_point() and tensor.itemsize < 4
    return (tensor.float() if is_narrow else tensor).numpy(force=True)


def like(tensor: Any, values: Array) -> Any:
    return torch.tensor(values).to(tensor.dtype)


def simplest_step() -> Any:
    return torch.ones(2) + 1


@contextlib.contextmanager
def varied(variant: Variant) -> Iterator[None]:
    state = torch.get_rng_state()
    with _Varied(variant):
        yield
    variant.draws_numbers = not torch.equal(state, torch.get_rng_state())


class _Varied(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, variant: Variant) -> None:
        super().__init__()
        self._variant = variant

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        call = _Call(op, args, kwargs or {})
        call.reorder_writes(self._variant)
        kind = call.kind()
        if kind is None or not (self._variant.direction or call.has_choices(kind)):
            return op(*call.args, **call.kwargs)
        operands = call.operands(kind)
        before = [array(t).copy() if call.writes else array(t) for t in operands]
        returned = op(*call.args, **call.kwargs)
        outputs = call.outputs(returned, call.args)
        has_spare_outputs = call.name in _SIGNS or re.search("norm|embedding_bag", call.name)  # left empty
        if outputs and (has_spare_outputs or all(t.numel() for t in outputs)):
            step = call.step(kind, operands, before, outputs)
            if step and step.choice and self._variant.direction and operands[0].requires_grad:
                _open_gradient(call, step)
            if step and (results := self._variant.vary(step)) is not step.results:
                for output, values in zip(outputs, results, strict=True):
                    # Through .data, or autograd would take it for the op's own write.
                    output.data.copy_(torch.tensor(values).reshape(output.shape))
        return returned


def _open_gradient(call: "_Call", step: Step) -> None:
    """The gradient may go to any element of a tie. NaN stands for any value.

    A pooling's ties are within its small windows, which the variants cover.
    """
    assert step.choice
    tied = step.choice.in_large_ties(step.operands[0], step.results[-1])
    if tied.any() and "pool" not in call.name:
        call.args[0].register_hook(lambda gradient: gradient.masked_fill(torch.tensor(tied), math.nan))


class _Call:
    def __init__(self, op: Any, args: Any, kwargs: dict[str, Any]) -> None:
        self.op, self.args, self.kwargs = op, list(args), kwargs
        self.name: str = op.overloadpacket.__name__.strip("_")
        self.writes = op._schema.is_mutable or "batch_norm" in self.name
        parameters = op._schema.arguments
        given = dict(zip((p.name for p in parameters), args, strict=False)) | kwargs
        self.named = {p.name: p.default_value for p in parameters} | given

    def kind(self) -> Kind | None:
        tags, named = self.op.tags, self.named
        if self.op.is_view or torch.Tag.inplace_view in tags or torch.Tag.nondeterministic_seeded in tags:
            return None
        if any(t.layout != torch.strided or t.is_quantized or not t.is_cpu for t in _tensors(self.args)):
            return None
        if self.name in _ROUNDED and named.get("alpha", 1) == 1:
            return Kind.ROUNDED
        if self.name in _EQUALITIES and _tensors(self.args[:1]) and _is_inexact(self.args[0]):
            return Kind.EQUALITY
        if named.get("rounding_mode") or named.get("accumulate") or named.get("reduce"):
            return Kind.COMPOSITE
        is_transposed = self.name == "convolution" and named["transposed"]
        if (is_transposed or self.name in ("std_mean", "var_mean")) and self.args[0].itemsize == 2:
            return Kind.SUM  # their sums may be kept in 16 bits
        for pattern, kind in _KINDS.items():
            if re.fullmatch(pattern, self.name):
                return kind
        is_activation = torch.Tag.pointwise in tags or self.name in ("log_softmax", "log_sigmoid_forward")
        return Kind.ACTIVATION if is_activation else Kind.COMPOSITE

    def has_choices(self, kind: Kind) -> bool:
        return kind in (Kind.SELECTION, Kind.CAST, Kind.UNDEFINED) or self.name in _SIGNS

    def operands(self, kind: Kind) -> list[Any]:
        if kind in (Kind.ROUNDED, Kind.EQUALITY):
            return [a if torch.is_tensor(a) else torch.tensor(np.asarray(a)) for a in self.args[:2]]
        if kind is Kind.SELECTION:
            return self.args[:1]
        if kind is Kind.UNDEFINED:
            return []
        sources = [self.named["src"]] if self.name == "copy" else _tensors([self.args, self.kwargs])
        return [t for t in sources if torch.is_tensor(t) and _is_inexact(t)]

    def outputs(self, returned: Any, args: list[Any]) -> list[Any]:
        # Batch norm writes its running statistics, though its schema does not say so.
        hidden = args[3:5] if self.name == "native_batch_norm" and self.named["training"] else []
        return _tensors([returned, hidden])

    def step(self, kind: Kind, operands: list[Any], before: list[Array], outputs: list[Any]) -> Step | None:
        choice = self._choice(outputs) if kind is Kind.SELECTION else None
        computes = kind is not Kind.SELECTION and any(map(_is_inexact, outputs))
        if not (
            bool(operands)
            if kind in (Kind.CAST, Kind.EQUALITY)
            else choice or computes or kind is Kind.UNDEFINED
        ):
            return None
        results = [array(t) for t in outputs]

        def again(values: list[Array]) -> list[Array]:
            if self.name == "mode":  # it counts equal values, so they must stay equal
                return results
            leaves, tree = tree_flatten([self.args, self.kwargs])
            places = [n for n, leaf in enumerate(leaves) if any(leaf is t for t in operands)]
            for n, value in zip(places, values, strict=True):
                leaves[n] = torch.from_numpy(np.array(value) if self.writes else np.asarray(value))
            args, kwargs = tree_unflatten(leaves, tree)
            try:
                return [array(t) for t in self.outputs(self.op(*args, **kwargs), args)]
            except RuntimeError:  # it takes only its own dtype, or only exact operands
                return results

        return Step(
            kind,
            before,
            [dtype_of(t) for t in operands],
            results,
            [dtype_of(t) for t in outputs],
            again,
            terms=max(self._terms(kind, operands, outputs[0]), 1),
            exactly=_ROUNDED[self.name] if kind is Kind.ROUNDED else _EQUALITIES.get(self.name),
            holds_products=bool(re.search(r"attention|rnn|lstm|gru|dist|linear", self.name)),
            cancellation=self._cancellation(results),
            unsettled=self._near_overflow(before, results),
            choice=choice,
            signs=_SIGNS.get(self.name),
        )

    def _terms(self, kind: Kind, operands: list[Any], output: Any) -> int:
        if not operands or not operands[0].ndim or torch.Tag.pointwise in self.op.tags:
            return 1
        if self.name.startswith("convolution"):
            weight = self.named["weight"]
            return int(
                operands[0].numel() // weight.shape[0] if "backward" in self.name else weight[0].numel()
            )
        if self.name.startswith("embedding_bag") and kind is Kind.SUM:
            is_max = self.named["mode"] == 2
            return 1 if is_max else int(self.named["indices"].numel() // max(len(output), 1))
        if kind is Kind.PRODUCT:
            return int(operands[-1].shape[-2 if operands[-1].ndim > 1 else 0])
        if self.name == "cumsum" or self.name.endswith("softmax"):
            return int(operands[0].shape[self.named["dim"]])
        if "pool" in self.name and "kernel_size" in self.named:
            return int(math.prod(self.named["kernel_size"]))
        reduced = operands[0].numel() // max(output.numel(), 1)
        return int(max(reduced, *operands[0].shape) if kind is Kind.COMPOSITE else reduced)

    def _cancellation(self, results: list[Array]) -> Array:
        """A norm's second and third results are the mean and 1 / std of each row, channel or group."""
        is_norm = re.fullmatch(r"native_(layer|batch|group)_norm(_legit)?", self.name)
        if not (is_norm and results[1].size and results[0].size):
            return None
        ratio, shape = (results[1] * results[2]) ** 2, results[0].shape
        if "batch" in self.name:
            return ratio.reshape(-1, *[1] * (len(shape) - 2))
        return ratio.repeat(results[0].size // ratio.size).reshape(shape)

    def _near_overflow(self, operands: list[Array], results: list[Array]) -> Array:
        """Once a running product is huge, the order of its factors decides whether it stays finite."""
        if not (self.name == "cumprod" and operands and operands[0].ndim and np.isfinite(operands[0]).all()):
            return None
        is_huge = np.abs(results[0]) > torch.finfo(self.args[0].dtype).max ** 0.75
        return np.logical_or.accumulate(is_huge, self.named["dim"])

    def _choice(self, outputs: list[Any]) -> Choice | None:
        operand, named = self.args[0], self.named
        has_indices = len(outputs) == 2 or self.name.startswith("arg")
        if not has_indices or named.get("stable") or not operand.ndim:
            return None
        if pool := re.search(r"pool(\d)d", self.name):
            return Choice(tuple(range(-int(pool[1]), 0)))
        axes = tuple(range(operand.ndim)) if named["dim"] is None else (named["dim"],)
        return Choice(axes, self.name in ("topk", "sort"), unordered=not named.get("sorted", True))

    def reorder_writes(self, variant: Variant) -> None:
        """Where an index is repeated, any of its writes may be the one that stays."""
        named = self.named
        if self.name in ("scatter", "index_copy") and torch.is_tensor(self.args[3]) and self.args[2].ndim:
            _, dim, index, source = self.args[:4]
            along = dim if self.name == "scatter" else 0
            order = torch.from_numpy(variant.order(index.shape[along]))
            self.args[2:4] = index.index_select(along, order), source.index_select(dim, order)
        elif self.name == "index_put" and not named["accumulate"]:
            target, indices, values = self.args[:3]
            if all(index is not None and index.dtype in (torch.int32, torch.int64) for index in indices):
                indices = torch.broadcast_tensors(*indices)
                rest = target.shape[len(indices) :]
                if values.ndim <= indices[0].ndim + len(rest):
                    order = torch.from_numpy(variant.order(indices[0].numel()))
                    values = values.expand((*indices[0].shape, *rest)).reshape(len(order), *rest)
                    self.args[1:3] = [index.flatten()[order] for index in indices], values[order]


def _tensors(tree: Any) -> list[Any]:
    return [leaf for leaf in tree_leaves(tree) if torch.is_tensor(leaf)]


def _is_inexact(tensor: Any) -> bool:
    return bool(tensor.is_floating_point() or tensor.is_complex())
