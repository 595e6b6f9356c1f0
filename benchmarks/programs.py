"""Counts trials on whole programs: opspec, against ddmin over statements followed by seeded Hypothesis.

    python benchmarks/programs.py [--count 30] [--seed 0]

Each program is a random graph of 5 to 200 ops on tensors of rank 2 to 4. Its bug needs one, two or three of
the ops, and a length above some limit. Planted bugs are in a compiler made to order, which reads the StableHLO; the last programs hide
a real bug of torch_xla or IREE. The alternative has a cache, drops any statement by making its result an
input, and is told that all tensors share one shape. opspec's count includes its confirmation.
"""

import argparse
import random
import re
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import NamedTuple

import opspec
import peers
from opspec.core.case import bind
from opspec.experiment.experiment import Experiment
from opspec.reduce.size import count_ops
from opspec.trial.lab import Lab

FILLERS = {
    "jax": ["jnp.tanh({0})", "jnp.abs({0})", "{0} + {1}", "{0} * 0.5", "{0} - {1}", "jnp.maximum({0}, {1})", "-{0}", "jnp.flip({0}, 1)"],
    "torch": ["{0}.tanh()", "{0}.abs()", "{0} + {1}", "{0} * 0.5", "{0} - {1}", "torch.maximum({0}, {1})", "F.gelu({0})", "{0}.softmax(-1)"],
}  # fmt: skip
PLANTED = {
    "jnp.sin": "sine",
    "jnp.cos": "cosine",
    "jnp.floor": "floor",
    "jnp.ceil": "ceil",
    "jnp.exp": "exponential",
}
COMPILER = """\
import re, sys
text = open(sys.argv[1]).read()
length = re.search(r"stablehlo.{ops[0]} .*?(\\d+)xf32>", text)
if all(f"stablehlo.{{op}} " in text for op in {ops}) and length and int(length[1]) > {limit}:
    sys.exit("error: the bug")
"""


class Program(NamedTuple):
    lines: list[str]  # line n sets hn
    culprits: list[str]
    keys: dict
    sizes: tuple[int, ...]

    def spec(self, kept, sizes):
        """What a dropped line gave is an input, and what a kept line gave to a dropped one is a result."""

        def reads(lines):
            return {name for n in lines for name in re.findall(r"\b(?:h\d+|x|y)\b", self.lines[n])}

        written, dropped = [f"h{n}" for n in kept], set(range(len(self.lines))) - set(kept)
        results = [name for name in written if name in reads(dropped) or name not in reads(kept)]
        call = "\n".join([*(f"h{n} = {self.lines[n]}" for n in kept), ", ".join(results)])
        inputs = {name: list(sizes) for name in sorted(reads(kept) - set(written))}
        return opspec.parse(
            "{framework: jax, op: '1'}", set=self.keys | {"inputs": inputs, "op": {"call": call}}
        )


def graph(rng, count, framework, culprits):
    """Each line reads the one before it, so that no line is idle. Culprits stand together half of the time."""
    together = rng.random() < 0.5
    first = rng.randrange(count - len(culprits) + 1)
    places = (
        range(first, first + len(culprits)) if together else sorted(rng.sample(range(count), len(culprits)))
    )
    forms, lines = dict(zip(places, culprits, strict=True)), []
    for n in range(count):
        earlier = ["x", "y", *(f"h{k}" for k in range(max(n - 8, 0), n - 1))]
        lines.append(
            (forms.get(n) or rng.choice(FILLERS[framework])).format(
                f"h{n - 1}" if n else "x", rng.choice(earlier)
            )
        )
    return lines


def programs(count, seed, folder):
    rng = random.Random(seed)
    for n in range(count):
        length = round(5 * 40 ** (n / (count - 1)))
        leading = [rng.choice([2, 4, 8]), rng.choice([8, 12, 16]), rng.choice([24, 32, 50])]
        sizes = *leading[: rng.randint(1, 3)], rng.choice([384, 500, 1000, 1536])
        ops = rng.sample(sorted(PLANTED), n % 3 + 1)
        path = folder / f"compiler{n}.py"
        path.write_text(
            COMPILER.format(
                ops=[PLANTED[op] for op in ops], limit=rng.choice([16, 64, 100, 256, rng.randrange(20, 300)])
            )
        )
        keys = {"target": {"command": [sys.executable, "-S", str(path), "{mlir}"]}}
        yield Program(graph(rng, length, "jax", [op + "({0})" for op in ops]), ops, keys, sizes)
    for length in (12, 60):
        keys = {"framework": "torch", "compile": {"mode": "lazy"}}
        yield Program(
            graph(rng, length, "torch", ["torch.cummax({0}, -1).values"]), ["cummax"], keys, (8, 1000)
        )
        yield Program(
            graph(rng, length, "jax", ["jnp.fft.fft({0}).real"]), ["fft"], {"target": "iree"}, (8, 100)
        )


def alternative(lab, program):
    experiment = Experiment(lab, whole := program.spec(range(len(program.lines)), program.sizes))
    first = experiment.observe(whole).finding

    @cache
    def fails(kept, sizes):
        finding = experiment.observe(program.spec(kept, sizes)).finding
        return bool(finding and finding.identity == first.identity)

    kept = peers.ddmin(lambda kept: fails(kept, program.sizes), tuple(range(len(program.lines))))
    sizes = peers.hypothesis(lambda sizes: fails(kept, sizes), program.sizes)
    return experiment.trials, len(kept), experiment.elements(program.spec(kept, sizes))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as name, Lab() as lab:
        for n, program in enumerate(programs(options.count, options.seed, Path(name))):
            found = opspec.minimize(
                program.spec(range(len(program.lines)), program.sizes), Path(name, str(n)), jobs=1
            )
            is_exact = found.confirmed and count_ops(bind(found.spec))[1] == len(program.culprits)
            is_exact = is_exact and all(op in found.spec.op_text for op in program.culprits)
            rows.append((len(program.culprits), found.trials, is_exact, *alternative(lab, program)))
            print(
                f"{len(program.lines)} ops: {found.spec.op_text!r}, {found.elements} elements; {rows[-1]}",
                flush=True,
            )
    print(
        "| Ops in the bug | Programs | opspec: trials | Ends at those ops | ddmin and Hypothesis: trials | Ends at those ops |"
    )
    for label, counts in (("1", [1]), ("2", [2]), ("3", [3]), ("All", [1, 2, 3])):
        group = [row for row in rows if row[0] in counts]
        totals = [sum(row[column] for row in group) for column in (1, 2, 3)]
        print(
            f"| {label} | {len(group)} | {' | '.join(map(str, totals))} | {sum(row[4] == row[0] for row in group)} |"
        )


if __name__ == "__main__":
    main()
