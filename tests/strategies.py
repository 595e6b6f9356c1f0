"""Valid specs, with the worst free text that a user could paste."""

from hypothesis import strategies as st

from opspec.core.dtypes import DTYPES

_NASTY = [
    '"',
    "'",
    '"""',
    "\\",
    "\n",
    "#",
    ": ",
    "</script>",
    "{",
    "}",
    "%",
    "`",
    " ",
    "\t",
    "é",
    "0x32",
    "no",
    "a",
]
text = st.lists(st.sampled_from(_NASTY) | st.characters(codec="utf-8"), max_size=8).map("".join)
settings_text = text.map(lambda value: value.replace("\0", ""))  # no program takes a NUL
names = st.from_regex(r"[A-Z]{1,4}_[A-Z]", fullmatch=True)
_values = st.sampled_from(
    [
        {"normal": {"mean": -1e-5, "std": 2}},
        {"uniform": {"low": -1, "high": 0.5}},
        {"integers": {"low": 1, "high": 5}},
        {"constant": float("inf")},
    ]
)
_input = st.fixed_dictionaries(
    {"shape": st.lists(st.integers(0, 5000), max_size=5)},
    optional={"dtype": st.sampled_from(list(DTYPES)), "values": _values},
)
_scalar = st.fixed_dictionaries(
    {"shape": st.just([]), "scalar": st.booleans() | st.integers(-9, 9) | st.floats(allow_nan=False)}
)


@st.composite
def spec_data(draw):
    framework = draw(st.sampled_from(["torch", "jax"]))
    layer = "torch.nn.Linear(4, 8)" if framework == "torch" else "nnx.Linear(4, 8, rngs=nnx.Rngs(0))"
    op = draw(
        st.sampled_from(
            [{"call": "x + 1"}, {"call": "y = x[..., 1:]  # rest\ny * 2"}, {"constructor": layer}]
        )
    )
    targets = [
        "xla",
        "tt",
        "iree",
        "torq",
        {"command": ["opt", "x" + draw(settings_text), "{mlir}"]},
    ]
    optional = {
        "description": text,
        "source": text,
        "grad": st.booleans(),
        "seed": st.integers(0, 1000),
        "tolerance": st.sampled_from([{"pcc": 0.9}, {"atol": 1e-5}, {"pcc": 0.5, "rtol": 0}]),
        "expect": st.just("pass") | text.map(lambda t: {"error": f"cannot lower {t}"}),
        "compile": st.fixed_dictionaries(
            {},
            optional={
                "env": st.dictionaries(names, settings_text),
                "options": st.dictionaries(names, settings_text | st.integers(0, 9)),
            },
        ),
    }
    fixed = {
        "framework": st.just(framework),
        "op": st.just(op),
        "inputs": st.fixed_dictionaries({"x": _input}, optional={"k": _scalar}),
        "target": st.sampled_from(targets + ["inductor"] * (framework == "torch")),
    }
    return draw(st.fixed_dictionaries(fixed, optional=optional))
