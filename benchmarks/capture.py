"""What `capture` adds to a script, in time and in memory. Run it alone on an idle machine.

python benchmarks/capture.py [time memory]
"""

import os
import resource
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
from pathlib import Path

import psutil

SHARED = Path(__file__).parents[1] / "tests" / "data" / "scripts"
GPT2 = """
    import torch, transformers
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer={layers})).eval()
    ids = torch.randint(50000, (1, 32))
    with torch.no_grad():
        {call}
"""
SCRIPTS = {
    "GPT-2, plain": GPT2.format(layers=12, call="print(model(ids).logits.sum())"),
    "GPT-2 of 2 layers, Inductor": GPT2.format(
        layers=2, call="print(torch.compile(model)(ids).logits.sum())"
    ),
    "GPT-2, lazy XLA": GPT2.format(
        layers=12, call="import torch_xla; print(model.to('xla')(ids.to('xla')).logits.sum().cpu())"
    ),
    "200 training steps, lazy XLA": """
        import torch, torch_xla
        model = torch.nn.Sequential(*(torch.nn.Linear(256, 256) for _ in range(8))).to("xla")
        optimizer = torch.optim.SGD(model.parameters(), 0.01)
        for _ in range(200):
            optimizer.zero_grad()
            model(torch.randn(64, 256).to("xla")).square().mean().backward()
            optimizer.step()
            torch_xla.sync()
    """,
    "2,000 calls, nnx.jit": """
        import jax.numpy as jnp
        from flax import nnx
        rngs = nnx.Rngs(0)
        model = nnx.Sequential(*(nnx.Linear(256, 256, rngs=rngs) for _ in range(8)))
        step = nnx.jit(lambda model, x: model(x).sum())
        for _ in range(2000):
            step(model, jnp.ones((64, 256)))
    """,
}
PARAMETERS = 60 * 4096 * 4096
BILLION = """
    import torch
    model = torch.nn.Sequential(*(torch.nn.Linear(4096, 4096, bias=False, dtype=torch.bfloat16) for _ in range(60)))
    with torch.no_grad():
        print(torch.compile(model, backend="eager")(torch.randn(1, 4096, dtype=torch.bfloat16)).sum())
"""
SCRIPTS["A billion parameters"] = BILLION


def measure(words, folder):
    """Wall seconds, CPU seconds, and the peak of the memory of all its processes together."""
    with tempfile.TemporaryDirectory() as cache:  # or the second run would find its kernels compiled
        env = os.environ | {"TORCHINDUCTOR_CACHE_DIR": cache, "PJRT_DEVICE": "CPU"}
        before, started, peak = cpu_seconds(), time.perf_counter(), 0
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = psutil.Popen(words, cwd=folder, env=env, **quiet)
        while process.poll() is None:
            peak = max(peak, memory_of(process))
            time.sleep(0.05)
        return time.perf_counter() - started, cpu_seconds() - before, peak


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def memory_of(process):
    try:
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    except psutil.NoSuchProcess:
        return 0


def both(words, folder, *options):
    out = Path(tempfile.mkdtemp(dir=folder))
    plain = measure(words, folder)
    captured = measure(
        [sys.executable, "-m", "opspec", "capture", "--out", out, *options, "--", *words], folder
    )
    assert list(out.glob("*.yaml")), f"nothing was captured from {words}"
    return plain, captured


def script(folder, text):
    Path(folder, "script.py").write_text(textwrap.dedent(text))
    return [sys.executable, "script.py"]


def times(folder):
    shutil.copytree(SHARED, folder, dirs_exist_ok=True)
    print("| Script | Alone | Captured | Added | Added CPU time |\n|---|---|---|---|---|")
    for name in ("jit_overflow.py", "lazy_segfault.py", "test_packing.py", *SCRIPTS):
        runner = ["-m", "pytest"] if name.startswith("test_") else []
        words = script(folder, SCRIPTS[name]) if name in SCRIPTS else [sys.executable, *runner, name]
        (wall, cpu, _), (wall_with, cpu_with, _) = both(words, folder)
        added = f"{wall_with / wall - 1:.0%} | {cpu_with / cpu - 1:.0%} of {cpu:.1f} s"
        print(f"| {name} | {wall:.1f} s | {wall_with:.1f} s | {added} |", flush=True)


def memory(folder):
    (_, cpu, alone), (_, cpu_with, captured) = both(script(folder, BILLION), folder, "--values", "all")
    weights = PARAMETERS * 2
    print(f"{PARAMETERS:,} parameters in bfloat16, {weights / 1e9:.2f} GB, with --values all")
    print(f"peak: {alone / 1e9:.2f} GB alone, {captured / 1e9:.2f} GB captured")
    print(
        f"added: {(captured - alone) / weights:.2f} copies of the weights, {cpu_with / cpu - 1:.0%} CPU time"
    )


if __name__ == "__main__":
    for part in sys.argv[1:] or ("time", "memory"):
        with tempfile.TemporaryDirectory() as scratch:
            {"time": times, "memory": memory}[part](scratch)
