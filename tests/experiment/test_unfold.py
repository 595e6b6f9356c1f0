"""Unfolded code is compared with the code that it came from, which is its `reference`."""

import json
import textwrap

import pytest

import opspec
from opspec.experiment.unfold import unfold
from opspec.jobs.run import run
from opspec.trial.lab import Lab

TORCH = """
    y = x.clone()
    y[1:, ::2] = -2.0 ** x[:1, :2]
    y += torch.arange(4, device=x.device)
    for part in y.t().chunk(2):
        part.mul_(0.5)
    with torch.autocast("cpu", torch.bfloat16):
        z = x @ y
    best = torch.cummax(y, -1)
    y, z, best.indices, F.max_pool2d(x[None], (2, 2)), 1 / x.where(x > 0, float("-inf")), x[i].sum().item() * x
"""
JAX = """
    key = jax.random.split(jax.random.key(0))[0]
    window = lambda a: lax.reduce_window(a, -jnp.inf, lax.max, (2, 2), (1, 1), "VALID").sum()
    [
        x @ x.T, x[1:, ::2], x[i], x.at[i].add(1.0), x[i[0]], jnp.pad(x, 1), jnp.sort(x), lax.top_k(x, 2),
        jax.nn.softmax(x), x.astype(jnp.bfloat16) * 0.1, jnp.linalg.solve(x, x), jax.grad(window)(x),
        lax.conv(x[None, None], x[None, None], (1, 1), "SAME"), jax.random.normal(key, (2,)),
        lax.scan(lambda total, row: (total + row.sum() * x[0, 0], row), 0.0, x, reverse=True),
        lax.cond(i[0] > 1, lambda: x, lambda: -x), lax.while_loop(lambda n: n < i[0], lambda n: n + 2, 0),
    ]
"""


@pytest.fixture(scope="module")
def lab():
    with Lab() as lab:
        yield lab


def unfolded(lab, folder, **keys):
    indices = {"shape": [2], "dtype": "int32", "values": {"integers": {"high": 4}}}
    data = {"framework": "torch", "inputs": {"x": [4, 4], "i": indices}, "target": "eager"} | keys
    return unfold(lab, opspec.parse(json.dumps(data)), folder)


@pytest.mark.parametrize(("framework", "code"), [("torch", TORCH), ("jax", JAX)], ids=["torch", "jax"])
def test_it_computes_the_same(lab, tmp_path, framework, code):
    code = textwrap.dedent(code)
    spec = unfolded(
        lab, tmp_path, framework=framework, op={"call": code}, reference=code, tolerance={"atol": 0}
    )
    assert spec.data["reference"] and len(spec.get("op", "call").splitlines()) > 20
    assert run(lab, spec).verdict.value == "passed"


def test_a_module_becomes_calls_on_its_weights(lab, tmp_path):
    model = "nn.Sequential(nn.ReLU(), nn.Sequential(nn.Conv1d(4, 4, 1, stride=2), nn.BatchNorm1d(4)))"
    op = {"constructor": model, "module_path": "1"}
    spec = unfolded(lab, tmp_path, op=op, inputs={"x": [2, 4, 4]}, grad=True, dtype="bfloat16")
    assert spec.data["op"]["call"].splitlines() == [
        "h1 = F.conv1d(x, p1_0_weight, p1_0_bias, stride=2)  # in 1.0",
        "h2 = F.batch_norm(h1, p1_1_running_mean.detach(), p1_1_running_var.detach(), p1_1_weight, p1_1_bias)  # in 1.1",
        "h2",
    ]
    assert run(lab, spec).verdict.value == "passed"


def test_an_op_that_raises_is_the_last_statement(lab, tmp_path):
    spec = unfolded(lab, tmp_path, op="x.exp().view(5).sum()")
    assert spec.data["op"]["call"].splitlines() == ["h1 = x.exp()", "h2 = h1.view(5)", "h2"]


def test_an_op_that_cannot_be_written_becomes_an_input(lab, tmp_path):
    spec = unfolded(lab, tmp_path, op="x.exp().apply_(lambda value: value) + 1")
    assert spec.data["op"]["call"].splitlines() == ["h1 = x.exp()", "h2 = x2 + 1", "h2"]
    assert unfolded(lab, tmp_path, framework="jax", op="jax.pure_callback(np.sin, jax.typeof(x), x)") is None
