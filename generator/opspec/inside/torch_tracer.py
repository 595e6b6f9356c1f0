"""Builds a torch_xla graph beside a run on the CPU, or on the meta device.

On torch_xla's own tensors a model dies where it reads a value, or calls an op that has no lowering.
Here it runs on ordinary tensors, and each op is repeated on their twins, which are XLA tensors.

Scripts hold a copy of this text, so it imports nothing of opspec.
"""

import contextlib
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from unittest import mock

import torch
import torch_xla
from torch._decomp import decomposition_table
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only
from torch.utils.weak import WeakIdKeyDictionary
from torch_xla.core.xla_builder import create_placeholder_tensor

aten = torch.ops.aten


class NoLoweringError(Exception):
    """torch_xla would run the op on the CPU, where no compiler sees it."""


def unfold_by_index(x: Any, dim: int, size: int, step: int) -> Any:
    dim %= max(x.dim(), 1)
    starts = torch.arange(0, x.shape[dim] - size + 1, step, device=x.device)
    windows = starts[:, None] + torch.arange(size, device=x.device)
    return x.index_select(dim, windows.flatten()).unflatten(dim, windows.shape).movedim(dim + 1, -1)


def histc_by_comparison(x: Any, bins: int = 100, min: float = 0, max: float = 0) -> Any:
    if min == max:  # the range then comes from the values
        return NotImplemented
    values = x.flatten().float()[:, None]
    places = ((values - min) * bins / (max - min)).floor().clamp(max=bins - 1)
    hits = (places == torch.arange(bins, device=x.device)) & (values <= max)
    return hits.sum(0).to(x.dtype)


def grouped_mm_by_masks(rows: Any, weights: Any, offs: Any = None, bias: Any = None, **_: Any) -> Any:
    """The experts of a mixture: each multiplies every row, and a mask keeps the rows that are its own."""
    if offs is None or bias is not None or (rows.dim(), weights.dim()) != (2, 3):
        return NotImplemented
    row, ends = torch.arange(len(rows), device=rows.device), offs[:, None]
    own = (row >= torch.cat([ends[:1] * 0, ends[:-1]])) & (row < ends)
    return torch.where(own[..., None], rows @ weights, 0).sum(0)


def index_put_by_where(x: Any, indices: Any, values: Any, accumulate: bool = False) -> Any:
    """`x[mask] = 0`, without asking where the mask is set."""
    *skipped, mask = indices
    is_mask = mask is not None and mask.dtype == torch.bool and all(index is None for index in skipped)
    rest = x.dim() - len(skipped) - mask.dim() if is_mask else 0
    if not is_mask or accumulate or values.shape[: max(values.dim() - rest, 0)].numel() != 1:
        return NotImplemented
    return torch.where(mask[(..., *[None] * rest)], values.to(x.dtype), x).view(x.shape)


def in_place(rule: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x, *rest: new if (new := rule(x, *rest)) is NotImplemented else x.copy_(new)


# Common in models, and neither torch_xla nor torch has a rule for them that works here.
OWN_RULES: dict[str, Callable[..., Any]] = {
    "aten::unfold": unfold_by_index,
    "aten::index_put": index_put_by_where,
    "aten::index_put_": in_place(index_put_by_where),
    "aten::histc": histc_by_comparison,
    "aten::_grouped_mm": grouped_mm_by_masks,
    "transformers::grouped_mm_fallback": grouped_mm_by_masks,
}


class Tracer(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self, rules: Mapping[Any, Callable[..., Any]] | None = None, values: bool = True) -> None:
        """`rules` decompose ops. Without `values`, the graph's arguments are placeholders."""
        super().__init__()
        self.rules, self.values = rules or {}, values
        self.twins = WeakIdKeyDictionary()
        self.arguments: dict[Any, Any] = {}  # the twins that no op has made, as they were at the start
        self.on_host = WeakIdKeyDictionary()  # what the code has moved to the CPU itself
        self.read: list[Any] = []  # the twins whose values the code has read
        self.written: set[int] = set()  # the storages that it has changed
        self.replaced: set[str] = set()  # the ops that were decomposed for lack of a lowering
        self.around_op: Callable[[Any], Any] = lambda op: contextlib.nullcontext()
        self._keys = torch._C._dispatch_tls_local_include_set(), torch._C._dispatch_tls_local_exclude_set()

    @contextlib.contextmanager
    def tracing(self, compiling: bool = True, autograd: bool = False) -> Iterator[None]:
        """`compiling` tells the model so, as torch.compile does, and it then reads none of its masks."""
        library = torch.library.Library("aten", "IMPL")
        with warnings.catch_warnings(), contextlib.ExitStack() as stack:
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            library.impl("_to_cpu", self._refuse, "XLA")  # every fallback starts with this copy
            stack.callback(library._destroy)
            stack.enter_context(mock.patch.object(torch.compiler, "_is_compiling_flag", compiling))
            stack.enter_context(
                torch.backends.mkldnn.flags(False, allow_tf32=None)
            )  # its ops are the CPU's own
            if not autograd:  # which would take einsum and its kin apart before they get here
                stack.enter_context(torch._C._AutoDispatchBelowAutograd())
            with HostWatcher(self), self:
                yield

    def _refuse(self, tensors: list[Any]) -> None:
        torch_xla._XLAC._clear_xla_counters()  # it has already counted the op as one that ran on the CPU
        raise NoLoweringError("torch_xla runs it on the CPU")

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        given = [leaf for leaf in tree_leaves((args, kwargs)) if torch.is_tensor(leaf)]
        if given and all(tensor in self.on_host for tensor in given):
            return self.keep_on_host(op(*args, **kwargs))
        if "Tensor" not in str([result.type for result in op._schema.returns]) and not op._schema.is_mutable:
            if torch.Tag.data_dependent_output in op.tags or op.name() in ("aten::item", "aten::is_nonzero"):
                self.note_read(given)
            return op(*args, **kwargs)
        for rule in (OWN_RULES.get(op.name()), self.rules.get(op), composite_rule(op)):
            if (result := self._decompose(rule, args, kwargs)) is not NotImplemented:
                return result
        try:
            lowered = self._lower(op, args, kwargs)
        except NoLoweringError:
            if (result := self._decompose(decomposition_table.get(op), args, kwargs)) is NotImplemented:
                raise
            self.replaced.add(str(op.overloadpacket))
            return result
        result = self._run(op, args, kwargs, given)
        for tensor, twin in zip(tree_leaves(result), tree_leaves(lowered), strict=True):
            if torch.is_tensor(tensor) and twin is not None:
                self.twins[tensor] = twin
                if op._schema.is_mutable:
                    self.written.add(tensor.untyped_storage()._cdata)
        return result

    def _decompose(self, rule: Callable[..., Any] | None, args: Any, kwargs: Any) -> Any:
        if not rule:
            return NotImplemented
        with self:
            return rule(*args, **kwargs)

    def _lower(self, op: Any, args: Any, kwargs: Any) -> Any:
        # A mode is called far down in the dispatcher, and torch_xla needs the steps above it.
        with torch._C._ForceDispatchKeyGuard(*self._keys), torch.no_grad(), self.around_op(op):
            if "as_strided" in op.name() and (args[0].storage_offset() or not args[0].is_contiguous()):
                raise NoLoweringError("it depends on the layout in memory, which an XLA tensor does not have")
            args, kwargs = tree_map_only(torch.Tensor, self.twin, (args, kwargs))
            kwargs.pop("memory_format", None)
            if any(argument.name == "device" and argument.kwarg_only for argument in op._schema.arguments):
                kwargs["device"] = torch_xla.device()
            return op(*args, **kwargs)

    def _run(self, op: Any, args: Any, kwargs: Any, given: list[Any]) -> Any:
        if any(tensor.is_meta for tensor in given):  # the code may have made some of them on the CPU
            args, kwargs = tree_map_only(torch.Tensor, lambda tensor: tensor.to("meta"), (args, kwargs))
            if op._schema.is_mutable and not given[0].is_meta:
                raise NotImplementedError("a meta tensor has no values to write")
        return op(*args, **kwargs)

    def add_argument(self, tensor: Any) -> Any:
        if self.values:
            twin = tensor.detach().clone().to(torch_xla.device())
        elif tensor.dtype.is_floating_point and tensor.itemsize == 1:  # there is no placeholder of float8
            twin = torch.zeros(tensor.shape, dtype=tensor.dtype).to(torch_xla.device())
        else:
            twin = create_placeholder_tensor(tensor.shape, tensor.dtype)
        self.arguments[tensor] = twin
        self.twins[tensor] = twin.clone()  # the code may write to it
        return self.twins[tensor]

    def twin(self, tensor: Any) -> Any:
        """A tensor that no op has made is a constant of the code."""
        if tensor not in self.twins and tensor.numel() == 1:
            value = tensor.item()  # on the meta device this raises, and the trace is repeated with values
            self.twins[tensor] = torch.full(
                tensor.shape, value, dtype=tensor.dtype, device=torch_xla.device()
            )
        return self.twins[tensor] if tensor in self.twins else self.add_argument(tensor)

    def note_read(self, tensors: list[Any]) -> None:
        self.read += [self.twins[tensor] for tensor in tensors if tensor in self.twins]

    def keep_on_host(self, result: Any) -> Any:
        for tensor in filter(torch.is_tensor, tree_leaves(result)):
            self.on_host[tensor] = True
        return result

    def results(self, tensors: list[Any]) -> list[Any]:
        """The twins of the code's results."""
        assert tensors, "the op must return tensors"
        assert any(tensor in self.twins for tensor in tensors), "the op's results are made on the CPU"
        return [self.twin(tensor).clone() for tensor in tensors]  # or a returned argument is left out


class HostWatcher(TorchFunctionMode):  # type: ignore[misc]
    """Sees what is no op on the CPU, and on a device is a copy to the host."""

    def __init__(self, tracer: Tracer) -> None:
        super().__init__()
        self.tracer = tracer

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        tracer = self.tracer
        if function == torch.Tensor.is_xla.__get__:
            return args[0] not in tracer.on_host
        if function not in (torch.Tensor.cpu, torch.Tensor.tolist, torch.Tensor.numpy):
            return function(*args, **kwargs or {})
        tracer.note_read([args[0]])
        with torch.utils._python_dispatch._disable_current_modes():
            return tracer.keep_on_host(function(args[0].detach().clone(), *args[1:], **kwargs or {}))


def composite_rule(op: Any) -> Callable[..., Any] | None:
    """torch's definition of an op by other ops, unless torch_xla has its own."""
    has_kernel = torch._C._dispatch_has_kernel_for_dispatch_key
    is_lowered = has_kernel(op.name(), "XLA") or has_kernel(op.name(), "AutogradXLA")
    return op.decompose if has_kernel(op.name(), "CompositeImplicitAutograd") and not is_lowered else None
