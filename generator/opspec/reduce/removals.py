"""What a spec could do without: options, variables, arguments and the inputs that only those used."""

import ast
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opspec.core import code
from opspec.core.spec import REMOVE, Key, Spec


class Removal(NamedTuple):
    name: str
    key: Key
    span: code.Span | None = None  # in the code at this key; else the key itself goes


def removals(spec: Spec) -> Iterator[Removal]:
    for group in ("options", "torch_options", "env"):
        for name in spec.get("compile", group, default=()):
            yield Removal(name, ("compile", group, name))
    yield from (Removal(flag, (flag,)) for flag in ("grad", "train") if spec.get(flag))
    for name, entry in spec.data.get("inputs", {}).items():
        if "layout" in entry:
            yield Removal(f"the layout of {name}", ("inputs", name, "layout"))
    whole_model = spec.get("op", "module_path") or spec.get("op", "weights")
    if "reference" not in spec.data:  # it would have to lose the same argument
        for key in [("op", "call")] if whole_model else [("op", "constructor"), ("op", "call")]:
            yield from _arguments(key, spec.get(*key, default=""))


def _arguments(key: Key, text: str) -> Iterator[Removal]:
    for call in ast.walk(code.parse(text)):
        if isinstance(call, ast.Call):
            parts: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
            spans = [code.span(text, part) for part in parts]
            for n in range(max(len(call.args) - 1, 1), len(parts)):
                gap = text.encode()[spans[n - 1][1] : spans[n][0]]
                if gap.strip() == b",":  # else brackets or a comment lie between
                    yield Removal(ast.unparse(parts[n]), key, (spans[n - 1][1], spans[n][1]))


def without(spec: Spec, removed: Sequence[Removal]) -> Spec:
    spec = spec.edit({removal.key: REMOVE for removal in removed if not removal.span})
    for key in {removal.key for removal in removed if removal.span}:
        spans = [removal.span for removal in removed if removal.span and removal.key == key]
        outer = [s for s in spans if not any(t != s and t[0] <= s[0] and s[1] <= t[1] for t in spans)]
        before = _used(spec)
        spec = spec.edit({key: code.splice(spec.get(*key), [(span, "") for span in outer])})
        gone = (before - _used(spec)) & spec.data["inputs"].keys()
        if len(gone) < len(spec.data["inputs"]):
            spec = spec.edit({("inputs", name): REMOVE for name in gone})
    return spec


def _used(spec: Spec) -> set[str]:
    return {name.id for name in code.free_names(spec.get("op", "call", default=""))}
