"""The script that users get."""

import ast
import os
import subprocess
import sys
import tomllib
from importlib.metadata import version

import pytest

import opspec
from helpers import ROOT, SPECS, write_spec


def metadata(script):
    block = script.partition("# /// script\n")[2].partition("# ///")[0]
    return tomllib.loads(block.replace("# ", ""))


def test_a_crashs_script_has_no_checks_and_pins_what_showed_it():
    script = opspec.script(SPECS / "xla_cummax_segfault.yaml")
    assert "reference" not in script and "compare" not in script
    assert len([node for node in ast.parse(script).body if "print" not in ast.unparse(node)]) <= 12
    pins = metadata(script)
    assert pins["requires-python"] == "=={}.{}.*".format(*sys.version_info)
    assert {f"{name}=={version(name).partition('+')[0]}" for name in ("torch", "torch_xla")} <= {
        *pins["dependencies"]
    }


@pytest.mark.parametrize(("name", "python"), [("iree_linear_gelu", None), ("torq_matmul", "==3.12.*")])
def test_a_compilers_programs_are_pinned_too(name, python):
    pins = metadata(opspec.script(SPECS / f"{name}.yaml"))
    assert all("==" in requirement for requirement in pins["dependencies"])
    assert any(requirement.startswith(name[:4]) for requirement in pins["dependencies"])
    assert pins["requires-python"] == (python or "=={}.{}.*".format(*sys.version_info))


def test_a_mismatch_keeps_only_its_own_check():
    script = opspec.script(ROOT / "tests/data/verdicts/inductor_strides.yaml")
    assert "stride()" in script and "isclose" not in script and "data_ptr" not in script


BUG = "bool(os.environ.get('BUG'))"


@pytest.mark.parametrize(
    ("mismatch", "keys"),
    [
        (
            "values",
            {
                "op": f"(x @ x.T).at[0].multiply(1 + {BUG})",
                "reference": "np.asarray(x, float) @ np.asarray(x).T",
            },
        ),
        ("shape", {"op": f"x[int({BUG}) :]", "reference": "x"}),
        ("raises", {"op": f"x if {BUG} else x[0, 0, 0]", "reference": "x[0, 0, 0]", "target": "eager"}),
    ],
)
def test_it_fails_alone_and_passes_once_the_bug_is_fixed(tmp_path, mismatch, keys):
    (tmp_path / "repro.py").write_text(
        opspec.script(write_spec(tmp_path, expect={"mismatch": mismatch}, **keys))
    )
    broken, fixed = (
        subprocess.run(
            [sys.executable, "repro.py"],
            cwd=tmp_path,
            env=os.environ | {"BUG": bug},
            capture_output=True,
            text=True,
        )
        for bug in ("1", "")
    )
    assert broken.returncode == 1 and "AssertionError" in broken.stderr
    assert fixed.returncode == 0, fixed.stderr
