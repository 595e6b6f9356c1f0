"""Three real bisections, each twice: the answer, the environments it took, and the time.

    python benchmarks/bisections.py

It downloads about 2 GB into a temporary cache, and removes that at the end. It needs `opspec setup iree`.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from opspec.trial.toolchain import cache_folder

SPECS = Path(__file__).absolute().parents[1] / "specs"
TAN = "framework: jax\nop: jnp.tan(x)\ninputs: {x: [8, 128]}\ntarget: iree\n"


def opspec(folder: Path, *arguments: str | Path) -> dict:
    command = [sys.executable, "-m", "opspec", *arguments, "--json"]
    env = os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}
    done = subprocess.run(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True, check=False)
    return json.loads(done.stdout.splitlines()[-1])


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="opspec-") as name:
        folder = Path(name)
        (folder / "iree_tan.yaml").write_text(TAN)
        (folder / "cache/opspec").mkdir(parents=True)
        (folder / "cache/opspec/iree").symlink_to(cache_folder("iree"))
        print(
            "| Spec | Answer | Releases | Environments | 2 log2(n) | Built | Seconds | Built again | Seconds |"
        )
        print("|---" * 9 + "|")
        for spec in (SPECS / "iree_top_k.yaml", folder / "iree_tan.yaml", SPECS / "jax_sharded_pad.yaml"):
            runs = []
            for _ in range(2):
                started = time.monotonic()
                found = opspec(folder, "bisect", spec)
                runs += [found["installs"], round(time.monotonic() - started)]
            answer = f"{found['change']} between {found['package']} {found['before']} and {found['after']}"
            counts = found["releases"], len(found["tried"]) - 1, f"{2 * math.log2(found['releases']):.1f}"
            print("| " + " | ".join(map(str, (spec.stem, answer, *counts, *runs))) + " |", flush=True)
            print(found["steps"], file=sys.stderr)
        freed = opspec(folder, "clean")
        print(f"\n{freed['environments']} environments took {freed['bytes'] / 1e9:.1f} GB in all.")


if __name__ == "__main__":
    main()
