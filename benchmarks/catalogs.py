"""Runs the campaigns that docs/fuzz.md lists, one after another, and prints what each gave.

python benchmarks/catalogs.py [NAME...] [--budget 5m] [--out DIR]
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

LAZY = ["--catalog", "torch", "--set", "compile.mode=lazy"]
CAMPAIGNS = {
    "grown": ("20m", LAZY),
    "unchanged": ("20m", [*LAZY, "--vary", "none"]),
    "chains": ("30m", ["--catalog", "torch", "--set", "target=inductor", "--chain", "6"]),
    "iree": ("10m", ["--catalog", "jax", "--set", "target=iree"]),
    "tt": ("10m", ["--catalog", "jax", "--set", "target=tt", "--set", "compile.device=compile-only"]),
}
# Bugs of specs/ that no sample shows at its own size. Each is a test of one finding.
TO_REDISCOVER = {
    "cummax's RET_CHECK": lambda found: (
        "cummax" in found["ops"] and "when replacing" in found["failure"]["signature"]
    ),
    "cummax's segfault": lambda found: (
        "cummax" in found["ops"] and found["failure"]["signature"] == "SIGSEGV"
    ),
    "nearest resize in 16 bits": lambda found: (
        any("nearest" in op for op in found["ops"])
        and found["category"] == "wrong result"
        and found["inputs"]["x"]["dtype"] == "bfloat16"
    ),
}


def run(name: str, budget: str | None, out: Path) -> None:
    usual_budget, words = CAMPAIGNS[name]
    command = ["fuzz", *words, "--budget", budget or usual_budget, "--out", str(out / name), "--json"]
    done = subprocess.run([sys.executable, "-m", "opspec", *command], capture_output=True, text=True)
    if done.returncode == 2:
        sys.exit(done.stderr)
    (out / f"{name}.jsonl").write_text(done.stdout)
    confirmed = [found for found in map(json.loads, done.stdout.splitlines()) if found.get("confirmed")]
    print(f"opspec {' '.join(command)}\n{done.stderr.strip()}")
    print(f"confirmed: {len(confirmed)} {dict(Counter(found['category'] for found in confirmed))}")
    for bug, is_it in TO_REDISCOVER.items() if LAZY[-1] in words else ():
        print(f"{bug}: {'found' if any(map(is_it, confirmed)) else 'NOT found'}")
    print(f"load average of the last 15 minutes: {os.getloadavg()[2]:.1f} on {os.cpu_count()} cores\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(CAMPAIGNS)}; default: all")
    parser.add_argument("--budget", help="in place of each campaign's own")
    parser.add_argument("--out", type=Path, default=Path("opspec-out/catalogs"))
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or CAMPAIGNS:
        run(name, arguments.budget, arguments.out)
