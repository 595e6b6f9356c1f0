"""A case: a spec with its dims put in and its defaults filled, ready to render."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from opspec.core import code, imports
from opspec.core.dtypes import DTYPES, is_float
from opspec.core.inputs import Input as Input
from opspec.core.inputs import Partition as Partition
from opspec.core.inputs import inputs_of, passed_dims, share_tensors
from opspec.core.origin import Origin
from opspec.core.spec import CODE_KEYS, MISSING, Spec, command_words

_LONGEST_WAIT = 7 * 24 * 3600  # seconds; three times this still fits the system's timers


@dataclass(frozen=True)
class Expect:
    passes: bool = False
    error: str | None = None
    regex: str | None = None
    signal: str | None = None
    mismatch: str | None = None
    timeout: bool = False

    @property
    def has_text(self) -> bool:
        return bool(self.error or self.regex)


@dataclass(frozen=True)
class Case:
    framework: str
    imports: tuple[str, ...]
    constructor: str | None
    module_path: tuple[str, ...]
    weights: str | None
    loads_weights: bool  # in the constructor, so the meta device cannot build it
    call: str | None
    mlir: str | None
    flatten_tuples: bool
    inputs: tuple[Input, ...]
    calls: tuple[tuple[Input, ...], ...]  # the inputs of each call, if the spec has `calls`
    dtype: str  # of the parameters
    grad: bool
    train: bool
    mesh: Mapping[str, int]
    output_sharding: Partition | None
    target: str
    command: tuple[str, ...]
    options: Mapping[str, Any]
    mode: str
    torch_options: Mapping[str, Any]
    device: str | None
    board: str | None
    env: Mapping[str, str]
    timeout: float
    reference: str | None
    reference_dtype: str | None
    expect: Expect
    tolerance: Mapping[str, float]
    description: str
    source: str
    origin: Origin
    seed: int
    folder: Path
    decomposes: bool = False  # whether its StableHLO needs the tracer; backends/export.py finds that out

    @property
    def names(self) -> list[str]:
        return [item.name for item in self.inputs]

    @property
    def variables(self) -> list[str]:
        return [item.variable for item in self.inputs]

    @property
    def tensors(self) -> list[Input]:
        """Those of every call, each once."""
        calls = [self.inputs, *self.calls]
        return list({item.variable: item for call in calls for item in call if not item.is_scalar}.values())

    @property
    def input_bytes(self) -> int:
        return sum(item.size * DTYPES[item.dtype].size for item in self.tensors)

    @property
    def code_reads_mesh(self) -> bool:
        texts = filter(None, (self.constructor, self.call, self.reference))
        return bool(self.mesh) and any(name.id == "mesh" for text in texts for name in code.free_names(text))

    @property
    def returns_tuple(self) -> bool:
        """No runtime here hands a tuple back, so such a module is only compiled."""
        return bool(
            self.mlir and not self.flatten_tuples and re.search(r"@main\(.*\) -> \(?tuple<", self.mlir)
        )

    def file_beside(self, word: str) -> Path | None:
        """A word of the command that names a file relative to the spec means that file."""
        if ("." not in word and "/" not in word) or word.startswith(("/", "-")) or len(word) > 250:
            return None
        return path if (path := self.folder / word).is_file() else None

    def pieces(self, item: Input) -> list[int]:
        """Into how many parts the mesh splits each dimension."""
        parts = [[part] if isinstance(part, str) else part or [] for part in item.sharding or ()]
        return [math.prod(self.mesh[axis] for axis in part) for part in parts] + [1] * (
            len(item.shape) - len(parts)
        )


def bind(spec: Spec) -> Case:
    for name in spec.open_inputs:
        cure = "fill it in, or let `opspec minimize` search for it"
        raise spec.error(("inputs", name), f"{MISSING!r} marks a shape that is not known; {cure}")
    data, dims = spec.data, spec.dims
    op, compile_, target = data["op"], data.get("compile", {}), data.get("target", "xla")
    passed = passed_dims(spec)
    fixed = {name: value for name, value in dims.items() if name not in passed}
    constructor, call, reference = (
        code.substitute(text, dims if key[-1] == "constructor" else fixed)
        if (text := spec.get(*key))
        else None
        for key in CODE_KEYS
    )
    statements = _imports(spec, [text for text in (constructor, call, reference) if text])
    imported = {name for statement in statements for name in imports.bound_by(statement)}
    inputs = inputs_of(spec, {}, passed, imported)
    calls = share_tensors(inputs, [inputs_of(spec, one, passed, imported) for one in data.get("calls", ())])
    dtypes = [data.get("dtype", ""), *(item.dtype for item in inputs if not item.is_scalar)]
    floats = [dtype for dtype in dtypes if is_float(dtype)]
    expect, mlir = data.get("expect", {}), op.get("mlir")
    return Case(
        framework=data["framework"],
        imports=statements,
        constructor=constructor,
        module_path=tuple(op.get("module_path", ())),
        weights=op.get("weights"),
        loads_weights=any(word in (constructor or "") for word in ("pretrained", "load(", "weights=")),
        call=call,
        mlir=(spec.folder / mlir.strip()).read_text(errors="replace") if mlir and "{" not in mlir else mlir,
        flatten_tuples=op.get("flatten_tuples", False),
        inputs=inputs,
        calls=calls,
        dtype=floats[0] if floats else "float32",
        grad=data.get("grad", False),
        train=data.get("train", False),
        mesh=data.get("mesh", {}),
        output_sharding=data.get("output_sharding"),
        target=target if isinstance(target, str) else "command",
        command=() if isinstance(target, str) else tuple(command_words(target["command"])),
        options=compile_.get("options", {}),
        mode=compile_.get("mode", "compile"),
        torch_options=compile_.get("torch_options", {}),
        device=compile_.get("device"),
        board=compile_.get("board", "").lower() or None,
        env=compile_.get("env", {}),
        timeout=min(compile_.get("timeout", 120), _LONGEST_WAIT),
        reference=reference,
        reference_dtype=data.get("reference_dtype"),
        expect=Expect(passes=True) if expect == "pass" else Expect(**expect),
        tolerance=data.get("tolerance", {}),
        description=data.get("description", ""),
        source=data.get("source", ""),
        origin=Origin(**data.get("origin", {})),
        seed=data.get("seed", 0),
        folder=spec.folder,
    )


def _imports(spec: Spec, texts: list[str]) -> tuple[str, ...]:
    statements = [code.import_statement(entry) for entry in spec.data.get("imports", ())]
    defined = {"op", *spec.data.get("inputs", ()), *(n for s in statements for n in imports.bound_by(s))}
    defined |= (
        {*spec.dims} - {root.id for text in texts for root in code.attribute_roots(text)}
        if spec.dims
        else set()
    )
    defined |= {"mesh"} if "mesh" in spec.data else set()
    for text in texts:
        for name in sorted({name.id for name in code.free_names(text)} - defined):
            known = name in imports.ALIASES[spec.data["framework"]]
            if known or not (code.is_builtin(name) or "*" in defined):
                statements += imports.infer(name, text, spec.data["framework"], spec.folder)
    return tuple(dict.fromkeys(statements))
