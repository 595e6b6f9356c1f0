"""Tells which failures have one cause.

A message says which bug it is, in whatever op it shows. A symptom, such as wrong values or a segfault,
does not. So its cause also holds what the code calls and the case's traits: what is unusual about it,
such as bfloat16, a NaN or `mode="bilinear"`. Wrong values of `x.cumsum(0)` explain those of
`x.cumsum(0) + y`, but not those that show only in bfloat16.
"""

import ast
import math
import re
from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from opspec.core import code
from opspec.core.case import Case, Input
from opspec.core.dtypes import is_float
from opspec.core.failure import Failure, Kind
from opspec.core.judge import matches
from opspec.core.messages import mask

_NAMESPACES = {"nn", "functional", "linalg", "special", "ops", "aten", "device", "shape"}
_EMPTY = "empty"
_NO_VARIANTS = {"none", "mean", "sum", "inf", "-inf", "nan"}  # of a loss's reduction, and of float()
_EXTREME = 1e4
_STABLEHLO_OP = re.compile(r'\b(?:stablehlo|chlo)\.(\w+)"?(?: (@\w+))?')
_PLUMBING = {"constant", "reshape", "broadcast_in_dim", "convert", "return"}

OpsRun = Callable[[Case], Sequence[str]]  # the framework's own ops that a case comes down to, if known


def _unknown(case: Case) -> list[str]:
    return []


class Category(StrEnum):
    """The worst first."""

    WRONG = "wrong result"
    CRASH = "crash"
    ERROR = "error"
    UNSUPPORTED = "not supported"

    @classmethod
    def of(cls, failure: Failure) -> "Category":
        if failure.kind.is_mismatch:
            return cls.WRONG
        if failure.kind in (Kind.SIGNAL, Kind.TIMEOUT):
            return cls.CRASH
        is_refusal = failure.says_unsupported or "NotImplementedError" in failure.headline
        return cls.UNSUPPORTED if is_refusal else cls.ERROR


class Cause(NamedTuple):
    failure: tuple[object, ...]  # the compiler, and how it failed
    words: frozenset[str] = frozenset()
    traits: frozenset[str] = frozenset()

    @classmethod
    def of(cls, case: Case, failure: Failure, ops_run: OpsRun = _unknown) -> "Cause":
        how = _compiler(case), failure.identity_without_dtypes
        return cls(how) if failure.has_message else cls(how, *_marks(case, ops_run))

    def explains(self, other: "Cause") -> bool:
        # Any other trait can be taken away to see whether it matters. Emptiness cannot.
        has_traits = self.traits in (other.traits, other.traits - {_EMPTY})
        return self.failure == other.failure and self.words <= other.words and has_traits


def expects(known: Case, case: Case, failure: Failure, ops_run: OpsRun = _unknown) -> bool:
    """Whether the spec of a known failure stands for this one too."""
    if _compiler(known) != _compiler(case) or not matches(known.expect, failure):
        return False
    if known.expect.has_text:
        return True
    return Cause((), *_marks(known, ops_run)).explains(Cause((), *_marks(case, ops_run)))


def _marks(case: Case, ops_run: OpsRun) -> tuple[frozenset[str], frozenset[str]]:
    """Its words and its traits. `amin` mirrors `amax`, and `diagonal_copy` shares its code with the view."""
    if ops := ops_run(case):
        twins = (op.replace("min", "max").removesuffix("_copy") for op in ops)
        return frozenset(twins), traits_of(case)
    constants = (node.value for node in _nodes(case) if isinstance(node, ast.Constant))
    variants = {value for value in constants if isinstance(value, str)} - _NO_VARIANTS
    return words_of(case), traits_of(case) | variants


def lowered_ops(stablehlo: str) -> list[str]:
    """Two ops that become the same StableHLO, as `div` and `true_divide` do, share their bugs."""
    return [name + callee for name, callee in _STABLEHLO_OP.findall(stablehlo) if name not in _PLUMBING]


def _compiler(case: Case) -> tuple[object, ...]:
    return case.framework, case.target, case.command, case.mode if case.framework == "torch" else None


def words_of(case: Case) -> frozenset[str]:
    """What its code calls: {cumsum, Add}."""
    words = {word for node in _nodes(case) for word in _words(node)}
    return frozenset(words - _NAMESPACES or [mask(case.mlir or "")])


def _nodes(case: Case) -> Iterator[ast.AST]:
    return (node for text in (case.constructor, case.call) if text for node in ast.walk(code.parse(text)))


def _words(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Attribute(attr=word):
            yield word
        case ast.BinOp(op=sign) | ast.Compare(ops=[sign, *_]) | ast.UnaryOp(sign, ast.Name()):
            yield type(sign).__name__
        case ast.Subscript():
            yield "[]"


def traits_of(case: Case) -> frozenset[str]:
    traits = {"gradients"} if case.grad else set()
    for item in case.tensors:
        traits.update(_traits(item))
    return frozenset(traits)


def _traits(item: Input) -> Iterator[str]:
    if item.dtype != "float32":
        kind = item.dtype.rstrip("0123456789")
        yield "16-bit floats" if item.dtype.endswith("float16") else kind.replace("uint", "int")
    if not item.size:
        yield _EMPTY
    if item.layout != "contiguous":
        yield "layout"
    if is_float(item.dtype) and item.fill in ("literal", "constant") and is_special(item.values):
        yield "special values"


def is_special(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(is_special, value))
    return not abs(value) < _EXTREME or (value == 0 and math.copysign(1, value) < 0)
