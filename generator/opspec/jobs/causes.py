"""Tells which failures have one cause.

A message says which bug it is, in whatever op it shows. A symptom, such as wrong values or a segfault,
does not. So its cause also holds what the code calls and the case's traits: what is unusual about it,
such as bfloat16 or a NaN. Wrong values of `x.cumsum(0)` explain those of `x.cumsum(0) + y` in bfloat16,
but not the other way round.
"""

import ast
import math
import re
from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from opspec.core import code
from opspec.core.case import Case, Input
from opspec.core.dtypes import is_float
from opspec.core.failure import Failure, Kind
from opspec.core.judge import matches
from opspec.core.messages import mask

_NAMESPACES = {"nn", "functional", "linalg", "special", "ops", "aten", "device", "shape"}
_EXTREME = 1e4
_STABLEHLO_OP = re.compile(r'\b(?:stablehlo|chlo)\.(\w+)"?(?: (@\w+))?')
_PLUMBING = {"constant", "reshape", "broadcast_in_dim", "convert", "return"}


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
    def of(cls, case: Case, failure: Failure) -> "Cause":
        how = _compiler(case), failure.identity_without_dtypes
        return cls(how) if failure.has_message else cls(how, words_of(case), traits_of(case))

    def explains(self, other: "Cause") -> bool:
        return self.failure == other.failure and self.words <= other.words and self.traits <= other.traits


def expects(known: Case, case: Case, failure: Failure) -> bool:
    """Whether the spec of a known failure stands for this one too."""
    if _compiler(known) != _compiler(case) or not matches(known.expect, failure):
        return False
    return known.expect.has_text or (
        words_of(known) <= words_of(case) and traits_of(known) <= traits_of(case)
    )


def lowered_ops(stablehlo: str) -> list[str]:
    """Two ops that become the same StableHLO, as `div` and `true_divide` do, share their bugs."""
    return [name + callee for name, callee in _STABLEHLO_OP.findall(stablehlo) if name not in _PLUMBING]


def _compiler(case: Case) -> tuple[object, ...]:
    return case.framework, case.target, case.command, case.mode if case.framework == "torch" else None


def words_of(case: Case) -> frozenset[str]:
    """What its code calls, and the words that choose a variant: {interpolate, nearest}."""
    trees = [code.parse(text) for text in (case.constructor, case.call) if text]
    words = {word for tree in trees for node in ast.walk(tree) for word in _words(node)}
    return frozenset(words - _NAMESPACES or [mask(case.mlir or "")])


def _words(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Attribute(attr=word) | ast.Constant(value=str(word)):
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
        yield "empty"
    if item.layout != "contiguous":
        yield "layout"
    if is_float(item.dtype) and item.fill in ("literal", "constant") and _is_special(item.values):
        yield "special values"


def _is_special(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_is_special, value))
    return not abs(value) < _EXTREME or (value == 0 and math.copysign(1, value) < 0)
