import html.parser
import os
import re
import resource
import subprocess
import time
from pathlib import Path

import distributed
import pytest
from hypothesis import given, settings

import opspec
from helpers import OPSPEC, calls, cli, cli_json, compiler, shapes, write_spec

TWO_BUGS = "x[1] > 200 and fail('too long </script><b>')\n0 < x[1] < 50 and x[0] > 9 and die('SIGFPE')"


def test_a_seed_repeats_the_run_with_any_number_of_workers(tmp_path):
    spec, runs = write_spec(tmp_path, target=compiler(tmp_path, ""), expect="pass"), []
    for seed, jobs in ((1, 1), (1, 2), (2, 1)):
        assert cli_json(
            "fuzz", spec, "--out", tmp_path / "out", "--budget", 30, "--seed", seed, "-j", jobs
        ) == (0, [])
        runs.append(sorted(calls(tmp_path)))
        (tmp_path / "compiler.py.calls").unlink()
    assert runs[0] == runs[1] != runs[2] and len(runs[0]) == 30


def test_findings_are_grouped_minimised_and_reported(tmp_path):
    spec = write_spec(tmp_path, target=compiler(tmp_path, TWO_BUGS), expect={"error": "too long"})
    campaign = opspec.fuzz([spec], tmp_path / "out", budget=80)
    assert sorted((shapes(f), f.new) for f in campaign.findings) == [([[1, 201]], False), ([[10, 1]], True)]
    tags = []
    parser = html.parser.HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed((tmp_path / "out" / "report.html").read_text())
    assert not {"script", "b", "link", "img"} & {tag for tag, _ in tags}
    assert {"passed", "failure0", "failure1"} <= {found["class"] for tag, found in tags if tag == "circle"}
    links = [found["href"] for tag, found in tags if tag == "a"]
    assert all((tmp_path / "out" / link).is_file() for link in links if link[0] != "#")
    assert {link[1:] for link in links if link[0] == "#"} <= {found.get("id") for _, found in tags}


def test_dtypes_and_options_vary_on_request(tmp_path):
    bug = "'f16>' in text and 'bf16' not in text and '--fast=false' in sys.argv and fail('half')"
    spec = write_spec(
        tmp_path, target=compiler(tmp_path, bug), compile={"options": {"fast": True}}, expect="pass"
    )
    (finding,) = opspec.fuzz([spec], tmp_path / "out", budget=150, vary=["dtype", "options"]).findings
    assert finding.inputs == {"x": {"shape": [], "dtype": "float16"}}


def test_a_known_mismatch_swallows_none_in_another_dtype(tmp_path):
    wrong = {"op": "x + 1", "reference": "x + 9", "inputs": {"x": [1]}, "expect": {"mismatch": "values"}}
    spec = write_spec(tmp_path, **wrong)
    findings = opspec.fuzz([spec], tmp_path / "out", budget=8, vary=["dtype"]).findings
    assert [finding.new for finding in findings[:2]] == [False, True]
    assert len({finding.out for finding in findings}) == len(findings)


def test_a_spec_gets_the_variations_of_a_catalogue(tmp_path):
    spec, drawn = opspec.load(write_spec(tmp_path, inputs={"x": [4, 6]})), []

    @settings(max_examples=60, derandomize=True)
    @given(opspec.cases(spec, vary=["rank", "values", "gradients"]))
    def collect(case):
        drawn.append(case)

    collect()
    assert {len(case.shapes["x"]) for case in drawn} == {0, 1, 2, 3}
    assert any(case.get("grad") for case in drawn)
    assert any(re.search("nan|inf", str(case.get("inputs", "x", "values"))) for case in drawn)


def test_the_public_strategy_draws_valid_cases():
    spec = opspec.parse(
        "framework: torch\nop: {constructor: 'nn.Conv2d(8, 12, 3, groups=4)'}\ninputs: {x: [1, 8, 9, 9]}\ntarget: eager"
    )
    seen = set()

    @settings(max_examples=25)
    @given(opspec.cases(spec))
    def is_valid(case):
        seen.add(case.shapes["x"])
        assert opspec.run(case).verdict == "passed"

    is_valid()
    assert len({shape[1] for shape in seen}) > 2


@pytest.mark.parametrize("job", [["fuzz", "--budget", "30", "--seed", "1", "-j1"], ["minimize"]], ids=str)
def test_kills_and_a_full_disk_lose_nothing(tmp_path, job):
    waits_for_the_kill = "len(open(__file__ + '.calls').readlines()) in (3, 6) and time.sleep(100)"
    spec = write_spec(
        tmp_path, target=compiler(tmp_path, f"{waits_for_the_kill}\nx[1] > 40 and fail('wide')")
    )
    words = [*job, spec, "--out", tmp_path / "out"]
    for count in (3, 6):
        with subprocess.Popen([*OPSPEC, *words], stdout=subprocess.DEVNULL) as process:
            while len(calls(tmp_path)) < count and process.poll() is None:
                time.sleep(0.005)
            process.kill()
        assert process.returncode == -9 and len(calls(tmp_path)) >= count, "the run ended before the kill"
        assert not list((tmp_path / "out").rglob("report.md")), "the kill came after the result"
    found = cli_json(*words)[1][0]
    assert (found["confirmed"], found["elements"]) == (True, 41)
    script = Path(found["out"], "repro.py").read_text()
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))}
    limited["env"] = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
    assert cli(*words, **limited).returncode == 2
    assert Path(found["out"], "repro.py").read_text() == script
    assert cli_json(*words)[1][0]["inputs"] == found["inputs"]


def test_a_cluster_finishes_the_campaign_when_a_worker_is_killed(tmp_path):
    spec = write_spec(tmp_path, target=compiler(tmp_path, "x[1] > 200 and fail('too long')"), expect="pass")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        cluster.get_client() as client,
    ):
        victim = next(iter(client.run(os.getpid).values()))
        command = [
            *OPSPEC,
            "fuzz",
            spec,
            "--out",
            tmp_path / "out",
            "--budget",
            "80",
            "--cluster",
            cluster.scheduler_address,
        ]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        while len(calls(tmp_path)) < 15 and process.poll() is None:
            time.sleep(0.02)
        os.kill(victim, 9)
        assert 15 <= len(calls(tmp_path)) < 80, "the kill must land in the middle of the campaign"
        output = process.communicate(timeout=200)[0]
    assert process.returncode == 1
    assert "80 cases" in output and "float32[1, 201]" in output
