import json

import pytest

import opspec
from helpers import calls, cli, cli_json, compiler, shapes, write_spec


def minimize(tmp_path, bug, rule=False, **keys):
    spec = write_spec(tmp_path, target=compiler(tmp_path, bug), expect={"error": "the bug"}, **keys)
    return opspec.minimize(spec, tmp_path / "out", rule=rule)


@pytest.mark.parametrize(
    ("layer", "shape", "bug", "smallest"),
    [
        (
            "GroupNorm(32, 512)",
            [1, 512, 16, 16],
            "max(map(max, shapes)) >= 100",
            ("GroupNorm(1, 100)", [1, 100]),
        ),
        (
            "Conv2d(960, 320, 3, groups=32)",
            [2, 960, 16, 16],
            "'feature_group_count = 32' in text and any(s[1:2] > [100] for s in shapes)",
            ("Conv2d(128, 32, 1, groups=32)", [1, 128, 1, 1]),
        ),
    ],
)
def test_literal_numbers_keep_their_ties_and_divisibility(tmp_path, layer, shape, bug, smallest):
    bug = f"shapes = [s for s in shapes if s]\n{bug} and fail('the bug')"
    found = minimize(tmp_path, bug, framework="torch", op={"constructor": f"nn.{layer}"}, inputs={"x": shape})
    assert (found.spec.get("op", "constructor"), *shapes(found)) == (f"nn.{smallest[0]}", smallest[1])


@pytest.mark.parametrize(
    ("keys", "smallest"),
    [
        ({"op": "x @ y", "inputs": {"x": [64, 300], "y": [300, 64]}}, [[1, 41], [41, 1]]),
        ({"op": "x.reshape(16, 200, 1)", "inputs": {"x": [16, 200]}}, [[1, 41]]),
        ({"op": "lax.top_k(x, 50)", "inputs": {"x": [4, 900]}}, [[1, 41]]),
        ({"inputs": {"x": ["B", "N"]}, "dims": {"B": {"value": 4, "fixed": True}, "N": {"value": 96, "multiple_of": 32}}}, [[4, 64]]),
        ({"inputs": {"x": ["H", "W"]}, "dims": {"H": 96, "W": 96}, "where": ["H == W"]}, [[41, 41]]),
        ({"inputs": {"x": {"shape": [8, 96], "sharding": ["a", "b"]}}, "mesh": {"a": 2, "b": 4}}, [[2, 44]]),
    ],
    ids=str,
)  # fmt: skip
def test_cases_stay_valid(tmp_path, keys, smallest):
    assert shapes(minimize(tmp_path, "x[1] > 40 and fail('the bug')", **keys)) == smallest


def test_an_unsupported_op_is_tried_at_its_floor_first(tmp_path):
    found = minimize(tmp_path, "fail('the bug: failed to legalize')", inputs={"x": [8, 64, 32, 32]})
    assert (shapes(found), found.trials) == (
        [[]],
        4,
    )  # the start, the floor, its lowest rank, the confirmation


def test_what_does_not_matter_is_dropped(tmp_path):
    settings = {"options": {"needed": 1, "idle": True}, "env": {"NEEDED": "1", "IDLE": "1"}}
    bug = "'--needed=1' in sys.argv and 'NEEDED' in os.environ and fail('the bug')"
    found = minimize(tmp_path, bug, op="jnp.sum(x, keepdims=True)", compile=settings)
    assert found.spec.get("compile") == {"options": {"needed": 1}, "env": {"NEEDED": "1"}}
    assert found.spec.get("op", "call") == "jnp.sum(x)"


def test_the_result_as_json_counts_every_call(tmp_path):
    target = compiler(
        tmp_path, "x[1] > 64 and fail(f'the bug needs {x[1] * 4} of 256 bytes')\nx[1] > 9 and fail('another')"
    )
    spec = write_spec(tmp_path, target=target, expect={"error": "the bug needs 400 of 256 bytes"})
    code, (found,) = cli_json("minimize", spec, "--out", tmp_path / "out")
    assert (code, found["verdict"], found["confirmed"], found["elements"]) == (0, "reproduced", True, 65)
    assert found["inputs"] == {"x": {"shape": [1, 65], "dtype": "float32"}}
    assert found["failure"]["signature"] == "the bug needs N of N bytes"
    assert found["trials"] == len(calls(tmp_path))
    assert found["does_not_matter"] == ["x.shape[0]"]
    assert cli("minimize", spec, "--out", tmp_path / "out").stdout.splitlines()[-1] == str(tmp_path / "out")


def test_the_nearest_pass_and_the_rule(tmp_path):
    found = minimize(tmp_path, "x[1] > 32 and x[1] % 4 == 0 and fail('the bug')", rule=True)
    assert found.insight.rule == "fails when x.shape[1] > 32 and x.shape[1] % 4 == 0"
    assert 32 <= found.insight.nearest_pass["x.shape[1]"] < 40
    assert "a fit" in (tmp_path / "out" / "report.md").read_text()


def test_a_flaky_failure_gets_its_rate(tmp_path):
    bug = "x[1] > 32 and len(open(__file__ + '.calls').readlines()) % 2 == 0 and fail('the bug')"
    found = minimize(tmp_path, bug)
    assert found.confirmed and 0.1 < found.insight.flaky_rate < 0.9


def test_no_such_failure(tmp_path):
    spec = write_spec(tmp_path, target=compiler(tmp_path, ""), expect={"error": "the bug"})
    code, (result,) = cli_json("minimize", spec, "--out", tmp_path / "out", "--budget", "20")
    assert (code, result["verdict"]) == (1, "passed")
    assert not (tmp_path / "out" / "repro.py").exists()


def test_a_users_file_in_the_folder_is_not_overwritten(tmp_path):
    spec = write_spec(tmp_path)
    before = spec.read_text()
    done = cli("minimize", spec, "--out", tmp_path)
    assert (done.returncode, spec.read_text()) == (2, before)
    assert "by hand" in done.stderr


def test_a_layer_of_a_model_from_the_hub_becomes_a_constructor(tmp_path):
    op = {
        "constructor": 'transformers.ResNetModel.from_pretrained("microsoft/resnet-50")',
        "module_path": "encoder.stages[1].layers[0].layer[1].convolution",
    }
    bug = "'convolution' in text and fail('the bug')"
    found = minimize(tmp_path, bug, framework="torch", op=op, inputs={"x": [1, 128, 56, 56]})
    assert found.spec.get("op") == {"constructor": "torch.nn.Conv2d(1, 1, 1, bias=False)"}


def test_a_result_takes_its_files_along(tmp_path):
    import numpy as np

    (tmp_path / "data").mkdir()
    np.save(tmp_path / "data" / "x.npy", np.arange(40, dtype=np.float32).reshape(4, 10))
    (tmp_path / "mine.py").write_text("def clip(x):\n    return x.clip(max=5)\n")
    inputs = {"x": {"shape": [4, 10], "values": {"file": "data/x.npy"}}}
    spec = write_spec(
        tmp_path, op="mine.clip(x)", reference="x", inputs=inputs, expect={"mismatch": "values"}
    )
    found = opspec.minimize(spec, tmp_path / "out")
    assert found.spec.get("inputs", "x") == {"shape": [], "values": {"literal": 10.0}}
    (tmp_path / "mine.py").unlink()
    (tmp_path / "data" / "x.npy").unlink()
    assert opspec.run(tmp_path / "out" / "spec.yaml").verdict == "reproduced"
    assert json.dumps(found.to_json())
