"""Takes the StableHLO of a torch script, with the role of each argument and the place of each op."""

import contextlib
import json
import os
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

import torch
import torch_xla
import torch_xla.core.xla_model as xm
from torch.utils._pytree import tree_leaves

from . import places
from .torch_tracer import NoLoweringError, Tracer

# With XLA_HLO_DEBUG torch_xla prints locations in forms that do not parse: a name as in
# "place3.1/aten__exp"(#loc5), an alias as in #loc5, several aliases in brackets, or [unknown].
_LOCATION = re.compile(
    r'(?<=[>})\w]) (?:"[^"\n]*"(?:\(#loc\d*\))?|#loc\d*|\[(?:unknown|#loc[#loc\d, ]*)\])(?=[,)]|$)',
    re.MULTILINE,
)
_ALIAS = re.compile(r"^(?:#loc\d* =| at ).*\n?", re.M)


def prepare(
    variables: dict[str, Any], inline_scalars: bool, decompositions: str | None, one_by_one: bool
) -> None:
    """tt-xla makes every scalar a constant, where stock torch_xla makes most of them arguments."""
    torch_xla._XLAC._set_xla_all_numbers_special_scalars(inline_scalars)
    # For locations. torch_xla reads this when it first lowers a graph, so every export sets it.
    os.putenv("XLA_HLO_DEBUG", "1")
    torch_xla._XLAC._set_ir_debug(True)
    whose = decompositions and pkgutil.resolve_name(f"{__package__}.{decompositions}")(variables)
    variables["export"] = Export(variables, whose or "", OneByOne if one_by_one else Tracer)


class OneByOne(Tracer):
    """Makes StableHLO of each op alone, to find the one that keeps a whole graph from it."""

    def twin(self, tensor: Any) -> Any:
        return self.add_argument(tensor)

    def _lower(self, op: Any, args: Any, kwargs: Any) -> Any:
        lowered = super()._lower(op, args, kwargs)
        if tensors := list(filter(torch.is_tensor, tree_leaves(lowered))):
            xm.get_stablehlo(tensors)
        return lowered


class Export:
    """Says each op before it is lowered, so that even a crash leaves the name of its cause."""

    def __init__(self, variables: dict[str, Any], whose_rules: str, kind: type[Tracer]) -> None:
        self.variables, self.whose_rules, self._kind = variables, whose_rules, kind
        self.tracer: Tracer | None = None
        self.places: list[dict[str, Any]] = []
        self._paths: dict[int, str] = {}

    def trace(
        self, call: Any, names: dict[str, str], compiling: bool, autograd: bool
    ) -> tuple[list[Any], str]:
        """Runs `call`, and gives the graph's results and its text."""
        op = self.variables.get("op")
        modules = op.named_modules() if isinstance(op, torch.nn.Module) else ()
        self._paths = {id(module): path for path, module in modules}
        self.tracer = tracer = self._kind(self.variables.get("rules"), values=False)
        tracer.around_op = self._at
        named = [tensor for _, _, tensor in _named(self.variables, names)]
        for tensor in named:
            tracer.add_argument(tensor)
        try:
            with tracer.tracing(compiling, autograd):
                returned = [leaf for leaf in tree_leaves(call()) if torch.is_tensor(leaf)]
        except Exception as error:
            if not (isinstance(error, NoLoweringError) or getattr(error, "in_lowering", False)):
                frames = reversed(list(traceback.walk_tb(error.__traceback__)))
                _say(self._place("", frames) | {"may_need_values": True})
            raise
        _say(None)
        changed = [tensor for tensor in named if tensor.untyped_storage()._cdata in tracer.written]
        results = [*tracer.results(returned + changed), *(twin.clone() for twin in tracer.read)]
        return results, xm.get_stablehlo(results)

    @contextlib.contextmanager
    def _at(self, op: Any) -> Iterator[None]:
        self.places.append(self._place(str(op.overloadpacket), traceback.walk_stack(sys._getframe())))
        _say(self.places[-1])
        scope = torch_xla._XLAC.profiler.scope_pusher(f"place{len(self.places) - 1}")
        try:
            yield
        except RuntimeError as error:
            error.in_lowering = "meta" not in str(error).lower()  # type: ignore[attr-defined]
            raise
        finally:
            del scope

    def _place(self, op: str, frames: Iterable[tuple[FrameType, int]]) -> dict[str, Any]:
        """The innermost module and line of the user's, from frames that go outwards."""
        module, file, line = None, None, 0
        for frame, number in frames:
            name = frame.f_code.co_filename
            if module is None and frame.f_code.co_name == "_call_impl":
                module = self._paths.get(id(frame.f_locals.get("self")))
            if file is None and places.is_the_users(name):
                file, line = name, number
            if file and module is not None:
                break
        return places.place(op, module, file, line, self.variables["__file__"])


def _say(place: dict[str, Any] | None) -> None:
    print("tracing", json.dumps(place), flush=True)


def _named(variables: dict[str, Any], names: dict[str, str]) -> list[tuple[str, str, Any]]:
    named = [(name, "input", variables[variable]) for name, variable in names.items()]
    if isinstance(op := variables.get("op"), torch.nn.Module):
        named += [(name, "parameter", tensor) for name, tensor in op.named_parameters()]
        named += [(name, "constant", tensor) for name, tensor in op.named_buffers()]
    return named


def exported(variables: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    """The arguments stand in graph order. An op's location is `loc("3")`, for the place of that number."""
    export: Export = variables["export"]
    tracer, named = export.tracer, _named(variables, names)
    if tracer:
        named = [(name, role, tracer.arguments[tensor]) for name, role, tensor in named]
        known = {id(twin) for _, _, twin in named}
        constants = [twin for twin in tracer.arguments.values() if id(twin) not in known]
        named += [(f"constant{n}", "constant", twin) for n, twin in enumerate(constants)]
    context = torch_xla._XLAC.lowering.LoweringContext()
    context.build(variables["results"])
    roles = [(context.tensor_parameter_id(tensor), name, role) for name, role, tensor in named]
    return {
        "mlir": _numbered(variables["mlir"]),
        "roles": [role for role in roles if role[0] >= 0],
        "places": export.places,
        "rules": export.whose_rules,
        "replaced": sorted(tracer.replaced) if tracer else [],
    }


def _numbered(text: str) -> str:
    aliases = dict(re.findall(r'^(#loc\d*) = "place(\d+)', text, re.MULTILINE))

    def number(location: re.Match[str]) -> str:
        first = re.match(r' (?:"place(\d+)|\[?(#loc\d*))', location[0])
        found = first and (first[1] or aliases.get(first[2]))
        return f' loc("{found}")' if found else ""

    return _LOCATION.sub(number, _ALIAS.sub("", text))
