"""The functions with which a script compares results. They are the same NumPy for every framework.

They are short, so that a compiler's maintainer can read them. inside/review.py has the last word on a trial.
"""

import ast
import re
from typing import Literal, NamedTuple

from opspec.core import code
from opspec.core.case import Case
from opspec.core.dtypes import DTYPES
from opspec.core.source import literal

# What says when values are wrong: by default rounding or a PCC, or else the spec's own `tolerance`.
Limit = Literal["rounding", "pcc", "given pcc", "given"]

_FLOATS_BY_WORD = {"half": "float16", "float": "float32", "autocast": "bfloat16"}
_FLOATS_BY_WORD |= {name: name for name in ("bfloat16", "float16", "float32")}
_PRODUCT = re.compile(r"matmul|dot|einsum|conv|linear|attention|^(add)?b?mm$|^@$", re.IGNORECASE)

ORDINARY = '''
    def ordinary(want):
        """Where it is finite and no mask: a value such as -1e9, far above all the rest."""
        sizes = np.where(np.isfinite(want), np.abs(want), 0)
        rest = sizes < sizes.max(initial=0) / 4
        has_mask = 0 < sizes[rest].max(initial=0) < sizes.max(initial=0) / 20
        return np.isfinite(want) & (rest | ~has_mask)
'''
_REQUIRE = """
    def require(good, name, got, want):
        count, some = f"{(~good).sum()} of {good.size}", f"{got[~good][:3]} for {want[~good][:3]}"
        assert good.all(), f"Mismatched elements in {name}: {count}, such as {some}"
"""
_SAME_NANS = 'assert (np.isnan(got) == np.isnan(want)).all(), f"NaN in other places of {name}"'
_EQUAL_INTEGERS = [
    'if got.dtype.kind in "biu" and want.dtype.kind in "biu":',
    "    return require(got == want, name, got, want)",
]
_WIDEN = "got, want = (a.astype(np.promote_types(a.dtype, float)) for a in (got, want))"


class Precision(NamedTuple):
    """How a target computes by default, where that is coarser than the dtypes say."""

    products: str | None = None  # float32 operands of a matmul or convolution become tf32 or bfloat16
    narrow_products: bool = False  # a 16-bit matmul or convolution adds up in 16 bits
    flushes_float16: bool = False  # takes its subnormal numbers for zero
    pcc: float | None = None  # its users judge it by this PCC, as its kernels approximate


# By the kind of device, as the frameworks' documentation gives their defaults.
PRECISIONS = {"cuda": Precision("tf32"), "rocm": Precision("tf32"), "tpu": Precision("bfloat16")}


def limit_of(case: Case, precision: Precision) -> Limit:
    if case.tolerance:
        return "given pcc" if case.tolerance.keys() == {"pcc"} else "given"
    return "pcc" if precision.pcc else "rounding"


def rtol_of(case: Case, precision: Precision) -> float:
    """That of the coarsest float that the op computes in."""
    words = _words(case)
    dtypes = [_FLOATS_BY_WORD[word] for word in words & _FLOATS_BY_WORD.keys()]
    dtypes += [item.dtype for item in case.tensors if "float8" not in item.dtype]
    dtypes += [case.dtype] * bool(case.constructor)
    if precision.products and (case.constructor or any(map(_PRODUCT.search, words))):
        dtypes.append({"tf32": "float16"}.get(precision.products, precision.products))  # as many bits
    return max((DTYPES[dtype].rtol for dtype in dtypes), default=0) or DTYPES["float32"].rtol


def _words(case: Case) -> set[str]:
    """The names and strings in the op's code, or the types and ops of its MLIR. Comments do not count."""
    if case.mlir:
        text = re.sub(r'//.*|loc\(.*|"[^"\n]*\s[^"\n]*"', "", case.mlir)
        floats = {name for name, dtype in DTYPES.items() if re.search(rf"[<x]{dtype.mlir}>", text)}
        return floats | set(re.findall(r"hlo\.(\w+)", text))
    words = set()
    for text in filter(None, (case.constructor, case.call)):
        for node in ast.walk(code.parse(text)):
            match node:
                case ast.Attribute(attr=word) | ast.Constant(value=str(word)):
                    words.add(word)
                case ast.Name(id=word) if word != "float" and word not in case.names:
                    words.add(word)
                case ast.MatMult():
                    words.add("@")
    return words


def adds_up(case: Case) -> bool:
    """Whether a module holds a sum of many terms."""
    words = _words(case)
    return any(map(_PRODUCT.search, words)) or {"reduce", "add"} <= words


def check_functions(case: Case, precision: Precision) -> list[str]:
    """The last is `check(name, got, want, eps)`, for arrays whose dtype rounds by `eps`."""
    limit = limit_of(case, precision)
    if limit == "rounding":
        helpers, body = [ORDINARY, _REQUIRE], _within_rounding(rtol_of(case, precision))
    elif limit == "pcc":
        helpers, body = [ORDINARY, _REQUIRE], _correlated_and_near(precision.pcc or 0)
    else:
        helpers, body = [_REQUIRE] * (limit == "given"), _as_given(case)
    return [*helpers, "\n    ".join(["def check(name, got, want, eps):", *body])]


def _within_rounding(rtol: float) -> list[str]:
    return [
        *_EQUAL_INTEGERS,
        "if np.array_equal(got, want):",
        "    return",
        _SAME_NANS,
        "# Rounding may cost a share of each value, or of the typical one near zero.",
        "sizes = np.abs(want[ordinary(want) & (want != 0)])",
        f"rtol = max({rtol}, eps)",
        "atol = rtol * np.median(sizes) if sizes.size else 0",
        "require(np.isclose(got, want, rtol, atol, equal_nan=True), name, got, want)",
    ]


def _correlated_and_near(pcc: float) -> list[str]:
    return [
        *_EQUAL_INTEGERS,
        _SAME_NANS,
        "# PCC is undefined for constant output, so values that are close pass without it.",
        f"if np.allclose(got, want, rtol=max({DTYPES['bfloat16'].rtol}, eps), atol=0, equal_nan=True):",
        "    return",
        _WIDEN,
        "# It is also blind to scale, offset, infinities, a few wrong rows, and all that a mask dwarfs.",
        "kept = ordinary(want)",
        "spread = want[kept].std() if kept.any() else 0",
        "require(np.isclose(got, want, 0.25, 0.75 * spread, equal_nan=True), name, got, want)",
        "error, size = np.linalg.norm(got[kept] - want[kept]), np.linalg.norm(want[kept])",
        'assert error <= 0.2 * size, f"Mismatched elements in {name}: off by {error:.3g} of {size:.3g}"',
        "if spread:",
        *(f"    {line}" for line in _pcc("kept", pcc)),
    ]


def _pcc(kept: str, least: float) -> list[str]:
    said = f"PCC comparison failed. Calculated: pcc={{pcc}}. Required: pcc={least}, in {{name}}"
    return [f"pcc = np.corrcoef(got[{kept}], want[{kept}])[0, 1].real", f'assert pcc >= {least}, f"{said}"']


def _as_given(case: Case) -> list[str]:
    given, lines = case.tolerance, [_SAME_NANS]
    rtol, atol = literal(given.get("rtol", 0)), literal(given.get("atol", 0))
    if given.keys() - {"pcc"} and not (given.get("rtol") or given.get("atol")):
        lines += [
            "same_sign = np.signbit(got.real) == np.signbit(want.real)  # 0.0 is not -0.0",
            "require((got == want) & same_sign | np.isnan(want), name, got, want)",
        ]
    elif given.keys() - {"pcc"}:
        lines += [
            'if got.dtype.kind in "iu" and want.dtype.kind in "iu":  # a float cannot hold a large integer',
            f"    good = abs(got.astype(object) - want.astype(object)) <= {atol} + {rtol} * abs(want * 1.0)",
            "    require(np.asarray(good, bool), name, got, want)",
            f"require(np.isclose(got, want, {rtol}, {atol}, equal_nan=True), name, got, want)",
        ]
    if "pcc" in given:
        lines += [
            _WIDEN,
            "# PCC is undefined for constant output, so values that are close pass without it.",
            "if not np.allclose(got, want, rtol=0.01, atol=0, equal_nan=True):",
            *(f"    {line}" for line in _pcc("np.isfinite(want)", given["pcc"])),
        ]
    return lines
