"""Counts trials on the failure rules: opspec, seeded Hypothesis and bisection, side by side.

    python benchmarks/trials.py [--seeds 100 101 102] [--rules hidden] [--each] [--tools command]

All three share a cache of answers and are told the ties. opspec's count includes its confirmation.
The tool `command` is the whole `opspec minimize` on a program with the rule as its bug, counting its calls.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import peers
from opspec.reduce.numbers import minimize
from opspec.reduce.numbers.history import Answer, History, Reply
from opspec.reduce.numbers.space import Number, Space
from rules import FAMILIES, conv, matmul


class Oracle:
    def __init__(self, rule, seed, index=0, family="suite"):
        self.rule, self.seed, self.index, self.family = rule, seed, index, family
        self.calls, self._rng = 0, random.Random(seed)
        self.asked = []

    def __call__(self, point):
        rule = self.rule
        self.calls += 1
        if rule.other and rule.other(*point):
            answer = Answer(Reply.OTHER)
        elif rule.fails(*point) and self._rng.random() < rule.rate:
            answer = Answer(Reply.FAILS, rule.says(*point) if rule.says else ())
        else:
            answer = Answer(Reply.PASSES)
        self.asked.append((point, answer.reply))
        return answer

    def fails(self, point):
        return self(point).reply is Reply.FAILS


def opspec(oracle, start):
    numbers = [Number(f"d{n}", value) for n, value in enumerate(start)]
    history = History(Space(numbers, lambda point: oracle.rule.elements(*point)), oracle)
    history.ask(start)
    if not (found := minimize.find(history, 0)):
        return start
    minimize.shrink(history, found, 0)
    return minimize.confirm(history, found, 0, oracle.fails) or start


def command(oracle, start):
    spec = {"framework": "jax", "op": "jnp.tanh(x)", "inputs": {"x": start}, "expect": {"error": "the bug"}}
    if oracle.rule.elements is matmul:
        spec |= {"op": "x @ w", "inputs": {"x": start[:2], "w": start[1:]}}
    if oracle.rule.elements is conv:
        spec |= {
            "op": "lax.conv(x, w, (S, S), 'SAME')",
            "inputs": {"x": start[:4], "w": [start[4], start[1], "K", "K"]},
            "dims": {"K": {"value": 3, "fixed": True}, "S": {"value": 1, "fixed": True}},
        }
    with tempfile.TemporaryDirectory() as folder:
        calls, path = Path(folder, "calls"), Path(folder, "spec.yaml")
        words = [
            sys.executable,
            Path(__file__).with_name("rule_compiler.py"),
            oracle.family,
            oracle.seed,
            oracle.index,
            calls,
        ]
        path.write_text(json.dumps(spec | {"target": {"command": [*map(str, words), "{mlir}"]}}))
        words = [sys.executable, "-m", "opspec", "minimize", path, "--out", Path(folder, "out"), "--json"]
        words += ["--jobs", "1"]  # idle cores would add trials that turn out not to be needed
        found = json.loads(subprocess.run(words, capture_output=True, check=False).stdout)
        oracle.calls = len(calls.read_text().splitlines())
    if "inputs" not in found:  # a flaky failure did not show
        return start
    return oracle.rule.point(*(entry["shape"] for entry in found["inputs"].values()))


TOOLS = {
    "opspec": opspec,
    "command": command,
    "hypothesis": lambda oracle, start: peers.hypothesis(oracle.fails, start),
    "bisection": lambda oracle, start: peers.bisection(oracle.fails, start),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[100, 101, 102])
    parser.add_argument("--tools", nargs="+", default=["opspec", "hypothesis", "bisection"], choices=TOOLS)
    parser.add_argument("--rules", default="suite", choices=FAMILIES, help="hidden: divisors and far windows")
    parser.add_argument("--each", action="store_true", help="a line for every rule")
    options = parser.parse_args()
    totals = defaultdict(lambda: [0, 0, 0])
    for seed in options.seeds:
        for n, rule in enumerate(FAMILIES[options.rules](seed)):
            least = rule.minimum()
            for name in options.tools:
                oracle = Oracle(rule, seed, n, options.rules)
                point = TOOLS[name](oracle, rule.start)
                assert rule.fails(*point) and not (rule.other and rule.other(*point))
                near = rule.elements(*point) <= 1.05 * least
                for kind in (rule.kind, "all"):
                    totals[kind, name] = [
                        a + b for a, b in zip(totals[kind, name], (oracle.calls, near, 1), strict=True)
                    ]
                if options.each:
                    print(seed, n, rule.kind, name, oracle.calls, point, "" if near else f"MISSES {least}")
    print(f"| rules | count | {' | '.join(f'{name}: trials (within 5%)' for name in options.tools)} |")
    print("|---" * (2 + len(options.tools)) + "|")
    for kind in sorted({kind for kind, _ in totals}, key=lambda kind: (kind == "all", kind)):
        cells = [f"{totals[kind, name][0]} ({totals[kind, name][1]})" for name in options.tools]
        print(f"| {kind} | {totals[kind, options.tools[0]][2]} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
