import json

import jsonschema
import pytest
from hypothesis import given

import opspec
from helpers import ROOT, cli
from opspec.core.case import bind
from opspec.sources.specs import files
from strategies import spec_data

CLEAN = """\
framework: torch
op:
  constructor: torch.nn.Conv2d(3, 8, 3)
inputs:
  x: [2, 3, 16, 16]
dtype: bfloat16
tolerance: {atol: 0.00001}
expect:
  error: "Check failed: a == b"
"""


def load(tmp_path, content):
    path = tmp_path / "my specs" / "a b.yaml"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return opspec.load(path)


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "---\n" + CLEAN + "...\n",
        CLEAN.replace("framework: torch", "Framework:\tTorch  # the usual"),
        CLEAN.replace("0.00001", "1e-5"),
        CLEAN.replace("bfloat16", "torch.BFloat16"),
        CLEAN.replace('"Check failed: a == b"', "Check failed: a == b"),
        CLEAN.replace('"Check failed: a == b"', "Check failed:\n    a == b"),
        CLEAN.replace("[2, 3, 16, 16]", "2x3x16x16xbf16"),
        CLEAN.replace("[2, 3, 16, 16]", "2 \u00d7 3 \u00d7 16 \u00d7 16"),
        CLEAN.replace("[2, 3, 16, 16]", "tensor<2x3x16x16xbf16, #ttnn_layout3>"),
        CLEAN.replace("[2, 3, 16, 16]", "bf16[2,3,16,16]{3,2,1,0}"),
        CLEAN.replace("[2, 3, 16, 16]", "torch.Size([2, 3, 16, 16])"),
        CLEAN.replace("[2, 3, 16, 16]", "(2, 3, 16, 16)"),
        CLEAN.replace("[2, 3, 16, 16]", "[N, 3, H, 2 * H // 2]") + "dims: {N: 2, H: {value: 16, min: 4}}\n",
    ],
)
def test_a_spec_as_people_type_it_is_the_clean_case(tmp_path, typed):
    assert bind(load(tmp_path, typed)) == bind(load(tmp_path, CLEAN))


@pytest.mark.parametrize(
    ("lines", "key", "value"),
    [
        ("op: x[:, 1:]", ("op", "call"), "x[:, 1:]"),
        ("op: jax.vmap(lambda a: a + 1)(x)", ("op", "call"), "jax.vmap(lambda a: a + 1)(x)"),
        ("op: lambda a: a + 1", ("op", "call"), "(lambda a: a + 1)(x)"),
        ("op:\n  call: [x, x]", ("op", "call"), "[x, x]"),
        ("op: x\nexpect:\n  error: 'ttir.add' op is wrong", ("expect", "error"), "'ttir.add' op is wrong"),
        ("op: x\ndescription: see issue #13", ("description",), "see issue #13"),
        ("op: x\nexpect: {signal: segv}", ("expect", "signal"), "SIGSEGV"),
        ("op: x\ncompile: {env: {A: 1.10, B: no}}", ("compile", "env"), {"A": "1.10", "B": "no"}),
        (
            "op: x\ncompile: {options: {a: no, b: 010, c: true}}",
            ("compile", "options"),
            {"a": "no", "b": "010", "c": True},
        ),
        ("op: GroupNorm(2, 4)", ("op",), {"constructor": "nn.GroupNorm(2, 4)"}),
        ("op: nn.GroupNorm(2, 4)(x)", ("op",), {"call": "nn.GroupNorm(2, 4)(x)"}),
        (
            "op:\n  constructor: (conv1): Conv2d(3, 8, kernel_size=(3, 3), padding_mode=reflect)",
            ("op", "constructor"),
            'nn.Conv2d(3, 8, kernel_size=(3, 3), padding_mode="reflect")',
        ),
    ],
)
def test_nothing_is_cut_or_retyped(lines, key, value):
    assert opspec.parse(f"framework: torch\ninputs: {{x: [4, 4]}}\n{lines}\n").get(*key) == value


def test_0x32_is_a_shape_and_a_column_major_one_keeps_its_layout():
    spec = opspec.parse("framework: torch\nop: x + y\ninputs:\n  x: 0x32\n  y: f32[4,8]{0,1}\n")
    assert spec.shapes == {"x": (0, 32), "y": (4, 8)}
    assert spec.get("inputs", "y", "layout") == [1, 0]


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("dtype:", "dtyp:", "6:1", "did you mean 'dtype'"),
        ("bfloat16", "bfloat61", "6:8", "'bfloat61'; did you mean 'bfloat16'"),
        ("torch\n", "troch\n", "1:12", "did you mean 'torch'"),
        ("16, 16]", "16, -1]", "5:17", "-1"),
        ("16, 16]", "16, W]", "5:17", "'W' is neither a number nor a dim"),
        ("16, 16]", "16, 0x10]", "5:17", "not a size"),
        ("16, 16]", "16, 1.5]", "5:17", "1.5"),
        ("dtype: ", "dtype:\u00a0", "6:7", "non-breaking space"),
        ("framework", "```yaml\nframework", "1:1", "Markdown fence"),
        ("  x:", "\tx:", "5:1", "a tab"),
        ("dtype: bfloat16", "dtype: f32\ndtype: f16", "7:1", "duplicate key 'dtype', first given on line 6"),
        ("3, 8, 3)", "3, 8, 3", "3:16", "is not Python"),
        ("torch.nn", "torh.nn", "3:16", "did you mean 'torch'"),
        ('"Check failed: a == b"', "Error #13", "9:10", "put the text in quotes"),
        (
            '"Check failed: a == b"',
            '"RuntimeError: INTERNAL: Error code: 13"',
            "9:10",
            "only that something failed",
        ),
        ('"Check failed: a == b"', "\u201cCheck failed\u201d", "9:10", "typographic quotes"),
        ("  error:", "error:", "9:1", "under 'expect'"),
        ("dtype:", "target: tt\ncompile: {options: {optimization_level: 3}}\ndtype:", "7:41", "aborts"),
        ("dtype:", "target: eager\ncompile: {options: {a: 1}}\ndtype:", "7:20", "no compiler"),
        ("dtype:", "version: 2\ndtype:", "6:10", "not allowed"),
        ("bfloat16", '"?"', "6:8", "fill it in"),
        ("[2, 3, 16, 16]", str([1] * 17), "5:6", "at most 16"),
        ("[2, 3, 16, 16]", "[" * 100 + "]" * 100, "5:1", "32 levels"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_spec_gets_its_place_and_a_cure(tmp_path, old, new, place, words):
    with pytest.raises(opspec.SpecError) as raised:
        load(tmp_path, CLEAN.replace(old, new))
    assert f"a b.yaml:{place}: " in str(raised.value)
    assert words in str(raised.value)


def test_limits_and_encodings(tmp_path):
    bomb = "a: &a0 [1, 1]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 25))
    bomb = "compile:\n  options:\n" + "".join(f"    {line}\n" for line in bomb.splitlines())
    for content, words in [
        (bomb, "aliases"),
        ("#" * (2 << 20), "1 MiB"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        ("", "empty"),
    ]:
        with pytest.raises(opspec.SpecError, match=words):
            load(tmp_path, content)


def test_validate_goes_on_after_a_wrong_file_and_runs_no_code(tmp_path):
    (tmp_path / "bad.yaml").write_text("framework: torch\n")
    (tmp_path / "two.yaml").write_text(
        f"{CLEAN}---\nframework: jax\ninputs: {{x: [1]}}\nop: open('{tmp_path}/ran', 'w')\n"
    )
    done = cli("validate", tmp_path)
    assert (done.returncode, done.stdout) == (2, "2 valid, 1 wrong\n")
    assert "bad.yaml:1:1: the key 'op' is missing" in done.stderr
    assert not (tmp_path / "ran").exists()


def test_an_unknown_tt_option_is_a_warning(tmp_path):
    (tmp_path / "a.yaml").write_text(CLEAN + "target: tt\ncompile: {options: {optimisation_level: 1}}\n")
    done = cli("validate", tmp_path)
    assert done.returncode == 0
    assert "did you mean 'optimization_level'" in done.stderr


@given(spec_data())
def test_a_written_spec_loads_back(data):
    (spec,) = files.parse(files.dump(data))
    assert spec.data == data
    assert bind(files.parse(files.dump(spec.data))[0]) == bind(spec)


def test_the_schema_is_valid_and_describes_every_key():
    schema = json.loads((ROOT / "schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)

    def undescribed(rules):
        for name, inner in rules.get("properties", {}).items():
            yield from [name] * ("description" not in inner)
            yield from undescribed(inner)
        if isinstance(rules.get("additionalProperties"), dict):
            yield from undescribed(rules["additionalProperties"])

    assert not list(undescribed(schema))
