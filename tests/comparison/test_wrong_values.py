"""Planted errors are caught. The op stands for a miscompiled one, and `reference` for the right one."""

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

# Each changes y, of 12 rows and 32 columns. Row 3 and column 4 are within the band that a mask leaves.
ERRORS = {
    "zeroed row": "xp.where(row == 3, 0 * y, y)",
    "zeroed column": "xp.where(column == 4, 0 * y, y)",
    "scale": "y * 1.25",
    "offset": "y + 0.3 * abs(y).mean()",
    "sign": "xp.where(row == 3, -y, y)",
    "swapped elements": "xp.where((abs(row - 4) < 3) & (column // 2 == 2), y[:, column ^ 1], y)",
    "shifted by one": "y[:, (column + 1) % 32]",
    "repeated row": "xp.where(row == 3, y[2], y)",
    "one element": "xp.where((row == 3) & (column == 4), y + abs(y).max(), y)",
    "NaN": "xp.where((row == 3) & (column == 4), xp.nan * y, y)",
    "infinity": "xp.where((row == 3) & (column == 4), xp.inf + y, y)",
    "clipped": "xp.minimum(y, (y[3, :7].max() + y[3, :7].min()) / 2)",
    "stale tile": "xp.where((row < 4) & (column < 4), y[:, column % 4 + 8], y)",
}
OPS = [
    "x + w",
    "x * w",
    "x @ xp.concatenate([w, w, w])[:32]",
    "x.cumsum(1)",
    "xp.tanh(x)",
    "x - x.mean(0)",
    "softmax",
]
MASKS = [None, "-xp.inf", "xp.finfo(y.dtype).min", "-1e4"]
SOFTMAX = {"torch": "(x / {scale}).softmax(-1)", "jax": "jax.nn.softmax(x / {scale})"}


def program(framework, op, error, mask):
    lines = [
        "row, column = xp.arange(12)[:, None], xp.arange(32)",
        f"y = {op}",
        f"y = {error}",
        f"xp.where(abs(row - column) < 4, y, xp.full_like(y, {mask}))" if mask else "y",
    ]
    return "\n".join(lines).replace("xp.", "torch." if framework == "torch" else "jnp.")


@pytest.mark.parametrize("error", ERRORS)
@settings(max_examples=24)
@given(
    framework=st.sampled_from(["torch", "jax"]),
    op=st.sampled_from(OPS),
    dtype=st.sampled_from(["float32", "bfloat16", "float16"]),
    scale=st.sampled_from([1e-12, 1e-6, 0.01, 1, 30, 1e6]),
    mask=st.sampled_from(MASKS),
)
def test_every_planted_error_is_caught(trial, error, framework, op, dtype, scale, mask):
    assume(dtype != "float16" or 0.01 <= scale <= 1)
    assume(op != "xp.tanh(x)" or scale <= 1)  # beyond that it gives only 1 and -1, and a swap changes nothing
    entry = {"shape": [12, 32], "values": {"normal": {"std": scale}}}
    op = SOFTMAX[framework].format(scale=scale) if op == "softmax" else op
    wrong, right = (program(framework, op, change, mask) for change in (ERRORS[error], "y"))
    seen = trial(wrong, {"x": entry, "w": entry}, framework, dtype=dtype, reference=right)
    assert seen.finding and seen.finding.kind == "values", seen.obstacle
    assert "AssertionError" in seen.log, "the script must fail by itself too"


X, TIES = {"x": [8, 64]}, {"x": {"shape": [8, 64], "dtype": "int32"}}
LARGE = {"x": {"shape": [4], "dtype": "int64", "values": {"constant": 2**62}}}


@pytest.mark.parametrize(
    ("framework", "wrong", "right", "inputs"),
    [
        ("torch", "(x.topk(4).indices + 1) % 64", "x.topk(4).indices", TIES),
        ("torch", "x.topk(4).indices[:, [0, 0, 2, 3]]", "x.topk(4).indices", TIES),
        ("torch", "x.argmax(1) + 64", "x.argmax(1)", TIES),
        ("torch", "63 - x.flip(1).argsort(stable=True)", "x.argsort(stable=True)", TIES),
        ("torch", "x.topk(9, sorted=False).values[:, 1:]", "x.topk(8, sorted=False).values", X),
        ("torch", "x.topk(8).values.flip(1)", "x.topk(8).values", X),
        ("torch", "torch.linalg.eigh(x @ x.T)[1].flip(1)", "torch.linalg.eigh(x @ x.T)[1]", X),
        ("torch", "(x * 100).to(torch.int8) + 1", "(x * 100).to(torch.int8)", X),
        ("torch", "(x.float() * 0.5).floor() + (x == 4)", "(x.float() * 0.5).floor()", TIES),
        ("torch", "x + 1", "x", LARGE),
        ("torch", "(x + 1000) - 999.9", "(x + 1000) - 1000", X),
        (
            "torch",
            "x * torch.logspace(-20, 0, 8)[:, None].clamp(min=1e-19)",
            "x * torch.logspace(-20, 0, 8)[:, None]",
            X,
        ),
        ("torch", "x * 1.01  # as in bfloat16", "x", X),
        ("jax", "(lax.top_k(x, 4)[1] + 1) % 64", "lax.top_k(x, 4)[1]", TIES),
        ("jax", "x.argmin(1)", "x.argmax(1)", TIES),
        ("jax", "x[:, 1:].sum(1)", "np.asarray(x).sum(1)", X),
    ],
)
def test_no_freedom_hides_an_error(trial, framework, wrong, right, inputs):
    seen = trial(wrong, inputs, framework, reference=right)
    assert seen.finding and seen.finding.signature == "wrong values", seen.obstacle


@pytest.mark.parametrize(
    ("wrong", "right", "inputs"),
    [
        ("2 * x + 100", "x", X),
        ("x * 1.3", "x", X),
        ("x.masked_fill(x < 0, 0)", "x.masked_fill(x < 0, -torch.inf)", X),
        ("x * (torch.arange(1024) >= 16)[:, None]", "x", {"x": [1024, 64]}),
        ("x.argsort() + 1", "x.argsort()", X),
        ("(0 * x).masked_fill(x < 1, -1e9)", "x.masked_fill(x < 1, -1e9)", X),
        ("x + 0.17 * x.flip(1)", "x", X),
        ("x.sum() * 2", "x.sum()", {"x": {"shape": [64], "values": {"uniform": {}}}}),
    ],
)
def test_tenstorrents_check_catches_what_pcc_does_not(trial, as_on, wrong, right, inputs):
    as_on("tt")
    assert trial(wrong, inputs, reference=right, dtype="bfloat16").finding


@pytest.mark.parametrize("device", ["cuda", "tpu"])
def test_a_coarse_device_excuses_only_its_products(trial, as_on, device):
    as_on(device)
    assert trial("x * 1.002", X, reference="x").finding
    assert trial("x[:, 1:] @ x.T[1:]", X, reference="x @ x.T").finding


@pytest.mark.parametrize(
    ("wrong", "inputs", "tolerance", "fails"),
    [
        ("x + 1e-6", X, {"atol": 1e-7}, True),
        ("x + 0.4", X, {"atol": 0.5}, False),
        ("2 * x + 100", X, {"pcc": 0.99}, False),
        ("x + 1", LARGE, {"atol": 0.5}, True),
        ("-x", {"x": {"shape": [2], "values": {"constant": 0.0}}}, {"atol": 0}, True),
        ("x * 9", X, {"atol": float("inf")}, False),
    ],
)
def test_a_tolerance_is_the_users_word(trial, wrong, inputs, tolerance, fails):
    seen = trial(wrong, inputs, reference="x", tolerance=tolerance)
    assert bool(seen.finding) == fails and not seen.obstacle
