"""What the tests share: the command line, small specs, and a compiler with a bug made to order."""

import json
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import yaml

from opspec.trial.toolchain import installed

ROOT = Path(__file__).parents[1]
SPECS = ROOT / "specs"
OPSPEC = [sys.executable, "-m", "opspec"]

_COMPILER = """\
import os, re, signal, sys, time
text = open(sys.argv[1]).read()
main = re.search(r"@main\\((.*?)\\) ->", text)[1]
shapes = [[int(n) for n in dims.split("x")[:-1]] for dims in re.findall(r"tensor<((?:\\d+x)*)", main)]
x = shapes[0]
with open(__file__ + ".calls", "a") as calls:
    print(shapes, file=calls)
def fail(message):
    sys.exit(f"error: {message}")
def die(name):
    os.kill(os.getpid(), getattr(signal, name))
"""


def heed_ctrl_c():
    """A shell starts its background jobs with SIGINT ignored, and that is inherited."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def cli(*arguments, **options):
    done = subprocess.run([*OPSPEC, *map(str, arguments)], capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr or "--log" in arguments, done.stderr
    return done


def cli_json(*arguments, **options):
    done = cli(*arguments, "--json", **options)
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]


def write_spec(folder, name="spec", **keys):
    path = Path(folder, f"{name}.yaml")
    path.parent.mkdir(parents=True, exist_ok=True)
    data = {"framework": "jax", "op": "x + 1", "inputs": {"x": [8, 100]}} | keys
    path.write_text(yaml.safe_dump(data, sort_keys=False, width=10_000))
    return path


def compiler(folder, bug):
    """A target whose bug is Python over `x` and `shapes`, the argument shapes of the module."""
    path = Path(folder, "compiler.py")
    path.write_text(_COMPILER + textwrap.dedent(bug))
    return {"command": [sys.executable, "-S", str(path), "{mlir}"]}


def calls(folder):
    path = Path(folder, "compiler.py.calls")
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def shapes(finding):
    return [entry["shape"] for entry in finding.inputs.values()]


def need(target):
    if target in ("tt", "iree", "torq") and not installed(target):
        pytest.skip(f"needs `opspec setup {target}`")
