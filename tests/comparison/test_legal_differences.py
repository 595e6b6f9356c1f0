"""What a correct compiler may do is no finding."""

import itertools

import pytest

import opspec
from helpers import need, write_spec

# Over x and y of one shape, and w, a square matrix.
TORCH_OPS = """
x * y + x; x / 3.0; (x * 10).floor() + (x * y).round(); x.exp() - y.exp(); F.gelu(x) * F.silu(y); F.softplus(x) - x.sigmoid()
x.tanh() + F.elu(y); (x * x).rsqrt().clamp(max=9); x.abs().pow(1.7); (x * 50).sin(); torch.remainder(x * 9, 0.7); x * y > 0.25
x.sum(-1); x.mean(0); x.abs().sum(); x.var(-1); (x + 30).std(-1); x.cumsum(-1); x.logsumexp(-1); x.norm(dim=-1)
x.softmax(-1); (x * 8).log_softmax(-1); F.layer_norm(x + 5, x.shape[-1:]); F.normalize(x); F.cosine_similarity(x, y)
x @ w; (x * y).sum(); F.linear(x, w, w[0]).relu(); (x @ w).argmax(-1); (x @ y.T).softmax(-1) @ y; x.abs() @ w.abs()
F.conv1d(x[None], y[None, :, :1]); F.avg_pool1d(x, 3, 1, 1); F.scaled_dot_product_attention(x[None], y[None], y[None], is_causal=True)
x.round().max(-1); x.round().sort(-1); (x * 2).round().topk(1); (x * 200).to(torch.int8); F.mse_loss(x, y); x.masked_fill(y > 0, -1e4).softmax(-1)
((x * x).sum(-1)[:, None] + (x * x).sum(-1) - 2 * x @ x.T).sqrt()
"""
JAX_OPS = """
x * y + x; x / 3.0; jnp.floor(x * 10 + y); jax.nn.gelu(x) * jax.nn.silu(y); jnp.sin(x * 50 + y); x * y - y * x; x / 3 * 3 == x; x * y + x > 0.25
(x * y).sum(-1); (x + 30).std(-1); jnp.cumsum(x * y, -1); jax.nn.softmax(x * 3); jax.nn.log_softmax(x + y); jax.nn.standardize(x + 5)
jnp.tanh(x @ w) @ w; (x @ w + y).argmax(-1); (x * 200).astype(jnp.int8); jnp.log(jnp.exp(x) / jnp.exp(y)); jnp.sqrt(x * x + y * y) - jnp.abs(x)
"""


def ops(text):
    return [op.strip() for op in text.replace("\n", ";").split(";") if op.strip()]


def inputs(rows, columns):
    return {"x": [rows, columns], "y": [rows, columns], "w": [columns, columns]}


def healthy_cases():
    """Real compilers. One row of few elements is where a reducer ends up."""
    dtypes, lazy = ["float32", "bfloat16", "float16"], {"compile": {"mode": "lazy"}}
    for op, dtype, shape in itertools.product(ops(TORCH_OPS), dtypes, [(1, 3), (4, 33), (16, 256)]):
        yield "xla", "torch", op, inputs(*shape), {"dtype": dtype, **lazy}
    for op, dtype, shape in itertools.product(ops(JAX_OPS), dtypes, [(1, 3), (16, 256)]):
        yield "xla", "jax", op, inputs(*shape), {"dtype": dtype}
    for op in ops(TORCH_OPS)[12:32:2]:
        yield "xla", "torch", op, inputs(4, 33), {"dtype": "bfloat16", "grad": True, **lazy}
    for op, dtype in zip(ops(JAX_OPS), itertools.cycle(dtypes)):
        yield "iree", "jax", op, inputs(4, 256), {"dtype": dtype}
    yield "iree", "jax", "x * y", inputs(4, 256), {"grad": True}  # its cosine is too rough to make weights
    for op in ("x.abs().sum(-1)", "x.abs() @ w.abs()", "x @ w"):
        yield "iree", "torch", op, inputs(4, 1024), {"dtype": "bfloat16"}
    for dtype in dtypes[:2]:  # all in one graph, since each costs seconds
        yield (
            "inductor",
            "torch",
            ", ".join(f"({op})" for op in ops(TORCH_OPS)[:24]),
            inputs(4, 33),
            {"dtype": dtype},
        )


HEALTHY = list(healthy_cases())


def test_there_are_enough_healthy_cases():
    assert len(HEALTHY) >= 500


@pytest.mark.parametrize(("target", "framework"), dict.fromkeys(case[:2] for case in HEALTHY))
def test_healthy_cases_give_no_finding(trial, target, framework):
    need(target)
    cases = [case[2:] for case in HEALTHY if case[:2] == (target, framework)]
    seen = [
        trial(op, shapes, framework, target, seed=n, **keys) for n, (op, shapes, keys) in enumerate(cases)
    ]
    assert [(case, one.finding.headline) for case, one in zip(cases, seen, strict=True) if one.finding] == []
    assert sum(one.clean for one in seen) >= 0.5 * len(seen), "too few could be judged"


X, TIES = {"x": [8, 64]}, {"x": {"shape": [8, 64], "dtype": "int32"}}
POSITIVE = {"x": {"shape": [2, 600], "dtype": "bfloat16", "values": {"uniform": {}}}}


@pytest.mark.parametrize(
    ("framework", "other", "reference", "shapes", "can_tell"),
    [
        ("torch", "63 - x.flip(1).argmax(1)", "x.argmax(1)", TIES, True),
        ("torch", "63 - x.flip(1).argsort()", "x.argsort()", TIES, True),
        ("torch", "(63 - x.flip(1).topk(4).indices)[:, 0]", "x.topk(4).indices[:, 0]", TIES, False),
        ("torch", "x.topk(8).values.flip(1)", "x.topk(8, sorted=False).values", X, True),
        ("torch", "-torch.linalg.eigh(x @ x.T)[1]", "torch.linalg.eigh(x @ x.T)[1]", X, True),
        ("torch", "-torch.linalg.svd(x)[2].T * 2", "torch.linalg.svd(x)[2].T * 2", X, False),
        ("torch", "[-t for t in torch.linalg.qr(x.T)]", "torch.linalg.qr(x.T)", X, True),
        ("torch", "torch.linalg.eigvals(x[:, :8]).flip(0)", "torch.linalg.eigvals(x[:, :8])", X, True),
        ("torch", "(x * 200).clamp(-128, 127).to(torch.int8)", "(x * 200).to(torch.int8)", X, False),
        ("torch", "sum(x.unbind(1))", "x.sum(1)", POSITIVE, False),
        (
            "torch",
            "(x.float() * 99).square().sum(1).sqrt().half()",
            "(x * 99).square().sum(1).sqrt()",
            {"x": {"shape": [2, 64], "dtype": "float16"}},
            False,
        ),
        (
            "torch",
            "x.scatter(1, x.long().flip(1), x.cumsum(1).int().flip(1))",
            "x.scatter(1, x.long(), x.cumsum(1).int())",
            TIES,
            False,
        ),
        ("torch", "torch.ones_like(x)", "torch.empty_like(x)", X, False),
        ("torch", "F.dropout(x, 0.01)", "F.dropout(x, 0.01)", X, False),
        ("torch", "x + np.random.rand()", "x + np.random.rand()", X, False),
        ("jax", "63 - lax.top_k(x[:, ::-1], 4)[1]", "lax.top_k(x, 4)[1]", TIES, True),
        ("jax", "63 - x[:, ::-1].argsort()", "jnp.argsort(x, stable=False)", TIES, True),
        ("jax", "-jnp.linalg.eigh(x @ x.T)[1]", "jnp.linalg.eigh(x @ x.T)[1]", X, True),
        (
            "jax",
            "-jnp.linalg.svd(x, full_matrices=False)[2]",
            "jnp.linalg.svd(x, full_matrices=False)[2]",
            X,
            True,
        ),
        (
            "jax",
            "jnp.zeros(8).at[x[0, ::-1]].set(jnp.arange(64.0)[::-1])",
            "jnp.zeros(8).at[x[0]].set(jnp.arange(64.0))",
            TIES,
            False,
        ),
        (
            "jax",
            "lax.scan(lambda total, a: (total + a, None), x[:, 0] * 0, x.T)[0]",
            "x.sum(1)",
            {"x": {"shape": [8, 64], "dtype": "bfloat16"}},
            None,
        ),
        ("jax", "(x @ x.T - x[:, ::-1] @ x[:, ::-1].T)", "np.zeros((8, 8))", X, False),
    ],
)
def test_another_right_answer_is_no_finding(trial, framework, other, reference, shapes, can_tell):
    seen = trial(other, shapes, framework, reference=reference)
    assert "AssertionError" in seen.log or can_tell is None, "the two must really differ"
    assert not seen.finding
    assert seen.clean if can_tell else seen.clean or seen.obstacle.verdict == "inconclusive"


def test_a_widened_reference_allows_the_targets_own_rounding(trial):
    keys = {"dtype": "bfloat16", "reference_dtype": "float32", "compile": {"mode": "lazy"}}
    assert not trial("x.softmax(-1).sum(-1) - 1, (x * 1e6).int()", X, target="xla", **keys).finding
    assert trial("x * (1.5 if x.is_xla else 1)", X, target="xla", **keys).finding


def test_ties_are_legal_under_an_exact_tolerance_too(trial):
    assert trial("63 - x.flip(1).argmax(1)", TIES, reference="x.argmax(1)", tolerance={"atol": 0}).clean


@pytest.mark.parametrize(("device", "bits"), [("cuda", 13), ("tpu", 16)])
def test_a_device_may_round_the_operands_of_a_product(trial, as_on, device, bits):
    rounded = (
        f"a = ((x.view(torch.int32) + {1 << bits - 1}) >> {bits} << {bits}).view(torch.float32)\na @ a.T"
    )
    assert trial(rounded, X, reference="x @ x.T").finding
    as_on(device)
    assert trial(rounded, X, reference="x @ x.T").clean


@pytest.mark.parametrize("tolerance", [{}, {"tolerance": {"pcc": 0.99}}], ids=["default", "given"])
def test_one_element_is_not_judged_by_pcc(trial, as_on, tolerance):
    as_on("tt")
    in_bfloat16, vectors = "sum((x * y).unbind())", {"x": [32], "y": [32]}
    for seed in range(60):
        assert not trial(
            in_bfloat16, vectors, reference="x @ y", dtype="bfloat16", seed=seed, **tolerance
        ).finding


def test_tenstorrents_check_passes_the_noise_that_pcc_passes(trial, as_on):
    as_on("tt")
    assert trial("x + 0.1 * x.flip(1)", {"x": [256, 256]}, reference="x", dtype="bfloat16").clean


def test_one_step_between_the_smallest_float16_numbers_is_rounding(trial):
    x = {"shape": [5], "values": {"literal": [-7.4, 8.0, 3.0, -0.1, -6.0]}}
    seen = trial("F.softmin(x, dim=0)", {"x": x}, target="xla", dtype="float16", compile={"mode": "lazy"})
    assert seen.clean


def test_a_gradient_may_go_to_any_element_of_a_large_tie(trial):
    tied = {"x": {"shape": [2, 300], "values": {"integers": {"low": 0, "high": 2}}}}
    lazy = {"compile": {"mode": "lazy"}, "grad": True}
    assert not trial("torch.kthvalue(x, 3, dim=1).values", tied, target="xla", **lazy).finding


def test_a_running_product_may_overflow_in_another_order(trial):
    factors = {"x": {"shape": [4], "values": {"literal": [0.01, 1e20, 1e20, 1e-9]}}}
    other = "x[0] * torch.cat([x.new_ones(1), x[1:].double().cumprod(0).float()])"
    assert not trial(other, factors, reference="x.cumprod(0)").finding
    assert trial(f"2 * {other}", factors, reference="x.cumprod(0)").finding


@pytest.mark.parametrize(
    ("op", "shapes", "dtype"),
    [
        ("F.conv_transpose3d(x, w, dilation=2)", {"x": [1, 1023, 5, 2], "w": [1, 1, 1023, 3, 1]}, "float16"),
        (
            "F.embedding_bag(x.long() * 0, w, mode='sum', per_sample_weights=x)",
            {"x": [50, 300], "w": [1, 1]},
            "bfloat16",
        ),
    ],
    ids=["transposed convolution", "embedding bag"],
)
def test_ops_that_add_up_in_16_bits_may_drift(trial, op, shapes, dtype):
    assert not trial(op, shapes, target="xla", dtype=dtype, compile={"mode": "lazy"}).finding


def test_the_mean_beside_a_deviation_may_drift_as_any_16_bit_mean(trial):
    x = {"x": {"shape": [4, 363, 5], "values": {"uniform": {"low": -9, "high": 9}}}}
    keys = {"target": "xla", "dtype": "bfloat16", "compile": {"mode": "lazy"}, "seed": 1}
    seen = trial("torch.std_mean(x)", x, **keys)
    assert "AssertionError" in seen.log and not seen.finding
    assert trial("torch.std_mean(x + x.is_xla)", x, **keys).finding


def test_no_difference_is_a_finding_if_a_release_has_removed_what_variants_need(tmp_path):
    """Not through `trial`, whose specs all share a worker."""
    result = opspec.run(write_spec(tmp_path, op="jax.dtypes.extended = 'removed'\nx / 3 * 3 == x"))
    assert result.verdict == "inconclusive" and "this release of the framework" in result.reason
