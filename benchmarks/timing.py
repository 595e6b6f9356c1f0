"""Wall times, each beside its alternative. Run them alone on an idle machine.

python benchmarks/timing.py [trial startup interfaces minimize slow_trials corpus draft memory isolate]
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

import opspec
import peers
from opspec.experiment.experiment import Experiment
from opspec.reduce.template import Template
from opspec.trial.lab import Lab

HERE = Path(__file__).parent
SPECS = HERE.parent / "specs"
OPSPEC = str(Path(sys.executable).with_name("opspec"))


def seconds(action, repeats=1):
    def once(n):
        started = time.perf_counter()
        action(n)
        return time.perf_counter() - started

    return statistics.median(map(once, range(repeats)))


def command(*words, repeats=1, env=None):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "env": os.environ | (env or {})}
    return seconds(lambda _: subprocess.run(list(map(str, words)), check=False, **quiet), repeats)


def plain_run(spec, folder, repeats=3):
    (folder / "plain.py").write_text(opspec.script(spec))
    return command(sys.executable, folder / "plain.py", repeats=repeats)


def trial(folder):
    """One trial in a worker, each at a new shape, against a new process."""
    conv = "op: {}\ninputs: {{x: [1, 4, 8, 8], w: [4, 4, 3, 3]}}"
    torch, jax = "framework: torch\n" + conv.format("F.conv2d(x, w)"), "framework: jax\n"
    jax += conv.format("lax.conv(x, w, (1, 1), 'VALID')")
    specs = {
        "torch_xla lazy, passing": opspec.parse(torch + "\ncompile: {mode: lazy}"),
        "torch_xla compile, passing": opspec.parse(torch),
        "jax, passing": opspec.parse(jax),
        "jax elementwise, passing": opspec.parse("framework: jax\nop: jnp.tanh(x)\ninputs: {x: [1, 64]}"),
        "torch_xla lazy, segfault": opspec.load(SPECS / "xla_cummax_segfault.yaml"),
        "jax, abort": opspec.load(SPECS / "jax_sharded_pad.yaml"),
        "tt compile-only, jax": opspec.parse(
            jax + "\ndtype: bf16\ntarget: tt\ncompile: {device: compile-only}"
        ),
    }
    for name, spec in specs.items():
        with Lab() as lab:
            experiment = Experiment(lab, spec)

            def run(n, spec=spec, experiment=experiment, passes="passing" in name or "tt" in name):
                assert experiment.observe(spec.edit({("inputs", "x", "shape", 0): n + 2})).clean == passes

            run(30)
            warm, new = seconds(run, 21), seconds(lambda _, e=experiment: e.observe(e.spec, plain=True), 3)
        print(f"{name}: {warm * 1000:.0f} ms in a worker, {new:.2f} s in a new process, 1/{new / warm:.0f}")


def startup(folder):
    print(f"--help: {command(OPSPEC, '--help', repeats=9):.2f} s")
    print(f"validate: {command(OPSPEC, 'validate', SPECS / 'xla_group_norm.yaml', repeats=9):.2f} s")


def interfaces(folder):
    """Each job on a small and a model-sized input: as a command, and as a second call from Python."""
    for shape in ([2, 16], [2048, 4096]):
        path = folder / f"{shape[0]}.yaml"
        path.write_text(
            f"framework: jax\nop: x / 3.0\ninputs: {{x: {shape}}}\n"
            "reference: np.asarray(x) / np.float32(3.0)\ntolerance: {atol: 0}\n"
        )
        for job in ("validate", "run", "generate", "minimize", "explain"):
            has_out = job not in ("validate", "run")
            whole = command(OPSPEC, job, path, *["--out", folder / f"{job}{shape[0]}"] * has_out)
            outs = ({"out": folder / f"{job}{shape[0]}-{n}"} if has_out else {} for n in range(2))
            _, warm = (seconds(lambda _, j=job, p=path, o=out: getattr(opspec, j)(p, **o)) for out in outs)
            print(f"{job} {shape}: command {whole:.2f} s, Python {warm:.3f} s")
    print(f"doctor: {command(OPSPEC, 'doctor'):.0f} s")


def warm_hypothesis(path):
    """Seeded Hypothesis with a cache, on opspec's own warm worker; it confirms nothing and writes nothing."""
    spec = opspec.load(path)
    with Lab() as lab:
        experiment, template = Experiment(lab, spec), Template(spec)
        sizes = [number.start for number in template.numbers if number.is_size]
        rest = [number.start for number in template.numbers if not number.is_size]
        first = experiment.observe(spec).finding

        def fails(point):
            finding = experiment.observe(template.fill([*point, *rest])).finding
            return bool(finding and finding.identity == first.identity)

        print(
            f"  Hypothesis ends at {peers.hypothesis(fails, tuple(sizes))} after {experiment.trials} trials"
        )


def minimize(folder):
    for name in ("xla_cummax_segfault", "xla_cummax_ret_check", "xla_bilinear_odd"):
        path = SPECS / f"{name}.yaml"
        plain = plain_run(path, folder)
        whole = statistics.median(
            command(OPSPEC, "minimize", path, "--out", folder / f"{name}{n}") for n in range(3)
        )
        print(f"{name}: {whole:.1f} s, {whole / plain:.1f} times one plain run of {plain:.1f} s")


def slow_trials(folder):
    names = ("inductor_bilinear_small", "inductor_conv1d_mono", "iree_top_k", "torq_matmul_long_k")
    for name in (*names, "torq_matmul_lram", "tt_conv_transpose3d"):
        path, times = SPECS / f"{name}.yaml", []
        peer = [sys.executable, "-c", f"import timing; timing.warm_hypothesis({str(path)!r})"]
        for words in ([OPSPEC, "minimize", path, "--out", folder / name], peer):
            # Each starts from the same Inductor cache, which holds its headers and no kernel of this op.
            cache = {"TORCHINDUCTOR_CACHE_DIR": str(folder / "cache"), "PYTHONPATH": str(HERE)}
            if "inductor" in name:
                if not (folder / "headers").exists():
                    command(
                        sys.executable,
                        "-c",
                        "import torch; torch.compile(torch.sin)(torch.ones(9))",
                        env=cache,
                    )
                    (folder / "cache").rename(folder / "headers")
                shutil.rmtree(folder / "cache", ignore_errors=True)
                shutil.copytree(folder / "headers", folder / "cache")
            times.append(
                seconds(lambda _, w=words, e=os.environ | cache: subprocess.run(w, env=e, check=True))
            )
        print(
            f"{name}: opspec {times[0]:.1f} s, Hypothesis {times[1]:.1f} s, {times[0] / times[1]:.2f} of it"
        )


def corpus(folder):
    ops = ["F.gelu(x)", "x.softmax(-1)", "x @ x.mT", "F.max_pool1d(x, 2)", "x.cumsum(1)"]
    for count in (1000, 10_000):
        specs, out = folder / f"specs{count}", folder / f"out{count}"
        specs.mkdir()
        for n in range(count):
            text = f"framework: torch\nop: {ops[n % 5]}\ninputs:\n  x: [2, {n % 97 + 1}, {n // 97 + 2}]\nexpect: pass\n"
            (specs / f"s{n}.yaml").write_text(text)
        validate = command(OPSPEC, "validate", specs)
        full, again = (command(OPSPEC, "generate", specs, "--out", out) for _ in range(2))
        assert len(list(out.glob("*/minimal.mlir"))) == count
        print(
            f"{count} specs: validate {validate:.2f} s, generate {full:.1f} s, with nothing changed {again:.2f} s"
        )
    each = command(OPSPEC, "generate", specs / "s0.yaml", "--out", folder / "one")
    print(f"one spec in a process of its own: {each:.1f} s")


def peak_memory(*words):
    """Seconds, and the most megabytes that the process itself held."""
    started, process = time.perf_counter(), subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL)
    usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def draft(folder):
    """The worst place for the failure: at the start, so that the whole log is read."""
    failure = "m.mlir:3:1: error: too long\n  %0 = stablehlo.sine %arg0 : tensor<4x9xf32>\n  ^\n"
    noise = (
        ' RuntimeTTNN | DEBUG | Tensor %12 = "ttnn.add"(%10, %11) : tensor<1x32x32xbf16> loc("add.7")\n'
        * 10_000
    )
    for megabytes in (100, 1000):
        with (folder / "big.log").open("w") as log:
            log.writelines([failure, *[noise] * (megabytes * 10**6 // len(noise))])
        print(
            "{} MB: {:.1f} s, {:.0f} MB".format(megabytes, *peak_memory(OPSPEC, "draft", folder / "big.log"))
        )


def memory(folder):
    spec = "framework: torch\nop: x + 1\ninputs: {x: [4, 8, 9, 5]}\ntarget: eager\nexpect: pass\n"
    (folder / "m.yaml").write_text(spec)
    words = [OPSPEC, "fuzz", folder / "m.yaml", "--out", folder / "m", "--budget", "10000", "-j1"]
    process, samples = psutil.Popen(words, stdout=subprocess.PIPE, text=True), []
    while process.poll() is None:
        samples.append(process.memory_info().rss >> 20)
        time.sleep(1)
    quarters = [max(samples[: len(samples) * n // 4]) for n in (1, 2, 3, 4)]
    print(f"{process.stdout.readline().strip()}; {len(samples)} s; MB by each quarter: {quarters}")


BURIED = """
import torch, torch.nn.functional as F, transformers

class Resized(torch.nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        y = self.inner(x)
        patch = F.interpolate(y[:, None, :7, :7], scale_factor=1.1, mode="bilinear")
        return y + 100 * F.pad(patch[:, 0], (0, 89, 0, 9))

def model():
    model = transformers.GPT2Model(transformers.GPT2Config(n_embd=96, vocab_size=100))
    model.h[7].mlp = Resized(model.h[7].mlp)
    return model
"""


def isolate(folder):
    """Against PyTorch's minifier, on wrong values of Inductor in a 12-layer GPT-2."""
    (folder / "buried.py").write_text(BURIED)
    op = "op: {constructor: buried.model(), call: 'op(x, use_cache=False).last_hidden_state'}"
    (folder / "m.yaml").write_text(f"framework: torch\n{op}\ninputs: {{x: 2x16xi64}}\ntarget: inductor\n")
    (folder / "m.py").write_text(opspec.script(folder / "m.yaml"))
    command(sys.executable, folder / "m.py")  # both start from the same warm cache
    words = [OPSPEC, "isolate", folder / "m.yaml", "--out", folder / "op"]
    print(f"opspec: {seconds(lambda _: subprocess.run(words, check=False)):.0f} s")
    env = os.environ | {"TORCHDYNAMO_REPRO_AFTER": "dynamo", "TORCHDYNAMO_REPRO_LEVEL": "4"}
    quiet = {"cwd": folder, "env": env, "capture_output": True, "text": True, "check": False}
    started = time.perf_counter()
    subprocess.run([sys.executable, "m.py"], **quiet)
    try:
        launcher = next(folder.rglob("minifier_launcher.py"))
        done = subprocess.run([sys.executable, launcher], timeout=150, **quiet | {"env": os.environ})
        print(
            f"PyTorch's minifier: {time.perf_counter() - started:.0f} s;",
            done.stderr.strip().splitlines()[-2:],
        )
    except (subprocess.TimeoutExpired, StopIteration) as error:
        print(
            f"PyTorch's minifier: no result after {time.perf_counter() - started:.0f} s ({type(error).__name__})"
        )


def main(*parts):
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        print(f"## {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            by_name[name](Path(folder))


if __name__ == "__main__":
    main(trial, startup, interfaces, minimize, slow_trials, corpus, draft, memory, isolate)
