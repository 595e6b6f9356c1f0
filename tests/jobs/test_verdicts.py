"""Specs whose verdict is easy to get wrong. The right ones, in expected.json, are model-labelled."""

import json

import pytest

import opspec
from helpers import ROOT, need

FOLDER = ROOT / "tests" / "data" / "verdicts"
ALLOWED = json.loads((FOLDER / "expected.json").read_text())


def test_every_spec_has_a_label():
    assert {path.stem for path in FOLDER.glob("*.yaml")} == set(ALLOWED)


@pytest.mark.parametrize("name", ALLOWED)
def test_the_verdict_is_right(name):
    spec = opspec.load(FOLDER / f"{name}.yaml")
    need(spec.get("target") if isinstance(spec.get("target"), str) else "")
    result = opspec.run(spec)
    assert result.verdict in ALLOWED[name], f"{result.reason}\n{result.log}"
    assert "opspec's own check" not in result.reason
