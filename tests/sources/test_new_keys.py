"""Scalars, calls, pasted comparisons, and values that once ended in a traceback."""

import pytest

import opspec
from opspec.backends import scripts
from opspec.core.case import bind
from opspec.sources.specs import files

JAX = "framework: jax\nop: x + 1\ninputs: {x: [4]}\n"
SCALED = "framework: jax\nop: x * k\ndims: {N: 4}\ninputs: {x: [N], k: {scalar: 1}}\n"


def test_scalars_and_calls_read_back_as_they_were():
    spec = opspec.parse(SCALED + "calls: [{k: 1e-7}, {}, {N: 9, k: true}, {k: -.inf}]")
    assert files.parse(files.dump(spec.data))[0].data == spec.data
    assert spec.shapes == {"x": (4,), "k": ()}
    calls = bind(spec).calls
    assert [(x.shape, k.values) for x, k in calls] == [
        ((4,), 1e-7),
        ((4,), 1),
        ((9,), True),
        ((4,), float("-inf")),
    ]
    assert calls[0][0].variable == calls[3][0].variable != calls[2][0].variable


@pytest.mark.parametrize(
    ("line", "tolerance"),
    [
        ("AssertionError: PCC comparison failed. Calculated: pcc=0.22. Required: pcc=0.97.", {"pcc": 0.97}),
        ("Allclose comparison failed. Required: atol=0.01, rtol=1e-05.", {"atol": 0.01, "rtol": 1e-5}),
        ("Atol comparison failed. Calculated: atol=3.5. Required: atol=0.16.", {"atol": 0.16}),
        ("PCC comparison failed", None),
    ],
)
def test_a_pasted_comparison_means_wrong_values(line, tolerance):
    spec = opspec.parse(f"{JAX}expect:\n  error: {line}")
    assert (spec.get("expect"), spec.get("tolerance")) == ({"mismatch": "values"}, tolerance)


@pytest.mark.parametrize(
    "text",
    [
        JAX + "description:",
        JAX + "description: ''\nsource:",
        JAX + "description: ' '",
        JAX + "tolerance: {atol: .inf}\ncompile: {timeout: .inf, options: {limit: .inf}}",
        JAX + "imports: [os, 'from __future__ import annotations']",
        "framework: jax\nop: jnp.ones(3)\ninputs:",
    ],
)
def test_it_renders(text):
    case = bind(opspec.parse(text))
    compile(scripts.repro(case).text, "repro.py", "exec")
    assert case.timeout < 2**31 / 3000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (JAX + 'compile: {env: {A: "a\\0b"}}', "NUL"),
        (JAX + 'compile: {options: {"a\\0": 1}}', "NUL"),
        (JAX + 'target: {command: ["opt", "\\0"]}', "NUL"),
        (JAX.replace("[4]", '{shape: [4], values: {file: "\\0.npy"}}'), "NUL"),
        (JAX + "tolerance: {atol: .nan}", "nan"),
        (JAX + "compile: {timeout: .nan}", "nan"),
        (JAX.replace("[4]", "{shape: [4], values: {normal: {mean: .inf}}}"), "finite"),
        (JAX.replace("[4]", "{shape: [4], values: {uniform: [0, 1e999]}}"), "finite"),
        (JAX + "imports: ['from . import a']", "relative"),
        (JAX + "imports: ['from __future__ import nothing']", "future feature nothing"),
        (JAX.replace("x + 1", '"from math import *\\nx"'), "cannot stand here"),
        (SCALED + "calls: [{M: 1}]", "neither a scalar nor a dim"),
        (SCALED + "calls: [{N: 0.5}]", "not a size"),
        (SCALED + "calls: [{N: 2}]\ntarget: iree", "one call"),
        (SCALED.replace("scalar: 1", "scalar: 1, dtype: f32"), "does not go with scalar"),
        (JAX + "expect: {mismatch: strides}", "only torch"),
    ],
)
def test_it_is_refused_with_its_place(text, message):
    with pytest.raises(opspec.SpecError, match=rf"spec\.yaml:\d+:\d+: .*{message}"):
        opspec.parse(text)
