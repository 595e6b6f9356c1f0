"""Wall times on whole models. Run them alone on an idle machine.

python benchmarks/models.py [sweeps depth script]
"""

import random
import statistics
import sys
import time

import opspec
from opspec.jobs.sweep import Sweeper
from opspec.report.sweep_folder import SweepFolder
from opspec.trial.lab import Lab, Settings, default_jobs
from timing import OPSPEC, command, main, plain_run

IDS = "{shape: [1, 32], dtype: int64, values: {integers: {high: 1000}}}"
GPT2 = (
    "transformers.GPT2Model(transformers.GPT2Config(n_layer={layers}, n_embd={width}))",
    "op(ids, use_cache=False).last_hidden_state",
    f"ids: {IDS}",
)
MODELS = {
    "ResNet-50": (
        "transformers.ResNetModel(transformers.ResNetConfig())",
        "op(x).pooler_output",
        "x: [1, 3, 224, 224]",
    ),
    "GPT-2": (GPT2[0].format(layers=12, width=768), *GPT2[1:]),
    "UNet": (
        "diffusers.UNet2DModel(block_out_channels=(64, 128, 192, 256))",
        "op(x, t).sample",
        "x: [1, 3, 32, 32], t: {shape: [1], dtype: int64, values: {constant: 10}}",
    ),
}
TARGETS = {"xla": "compile: {mode: lazy}", "tt": "target: tt\ndtype: bf16\ncompile: {device: compile-only}"}


def swept(folder, name, model, target):
    """The rows, and the seconds that the sweep took with no warm worker."""
    constructor, call, inputs = model
    path = folder / f"{name}-{target}.yaml"
    op = f"op: {{constructor: '{constructor}', call: '{call}'}}"
    path.write_text(f"framework: torch\n{op}\ninputs: {{{inputs}}}\n{TARGETS[target]}\n")
    started, out = time.perf_counter(), SweepFolder(path.with_suffix(""), name, force=False)
    with Lab(Settings(jobs=default_jobs())) as lab:
        rows = Sweeper(lab, out, tries_whole=False).of_paths([path]).rows
    return rows, time.perf_counter() - started


def sweeps(folder):
    """Against a new process for each distinct op, as the mean of two of them."""
    for name, model in MODELS.items():
        for target in TARGETS:
            rows, took = swept(folder, name, model, target)
            sample = random.Random(0).sample(
                [row for row in rows if row.outcome in ("passes", "compiles")], 2
            )
            each = statistics.mean(plain_run(row.spec, folder, repeats=1) for row in sample)
            share = f"1/{each * len(rows) / took:.0f}"
            print(
                f"| {name} | `{target}` | {len(rows)} | {took:.1f} s | {each:.1f} s | {share} |", flush=True
            )


def depth(folder):
    for layers in (4, 40):
        model = GPT2[0].format(layers=layers, width=192), *GPT2[1:]
        rows, took = swept(folder, f"depth{layers}", model, "xla")
        print(f"{layers} layers: {len(rows)} distinct ops, {took:.1f} s", flush=True)


SCRIPT = """
import os

os.environ["PJRT_DEVICE"] = "CPU"
import torch, torch_xla, transformers

class Peak(torch.nn.Module):
    def forward(self, x):
        return torch.cummax(x, dim=-1).values

model = transformers.GPT2Model(transformers.GPT2Config(n_embd=192, vocab_size=1000)).eval()
model.h[7].mlp.act = Peak()
with torch.no_grad():
    print(model.to("xla")(torch.randint(1000, (1, 32)).to("xla"), use_cache=False)[0].sum().cpu())
"""


def script(folder):
    """From a script to a report: a GPT-2 of 164 modules, one of which dies of a segfault."""
    (folder / "model.py").write_text(SCRIPT)
    words = sys.executable, folder / "model.py"
    plain, whole = command(*words), command(OPSPEC, "minimize", "--out", folder / "bug", "--", *words)
    assert "cummax" in opspec.load(folder / "bug" / "spec.yaml").op_text
    print(f"{whole:.1f} s, {whole / plain:.1f} times one plain run of {plain:.1f} s")


if __name__ == "__main__":
    main(sweeps, depth, script)
