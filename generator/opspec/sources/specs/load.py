"""Specs from paths, checked against their targets too."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from opspec.backends.registry import target_of
from opspec.backends.target import Problem
from opspec.core.case import bind
from opspec.core.errors import SpecError
from opspec.core.spec import Spec
from opspec.sources.specs import files
from opspec.sources.specs.overrides import Override, apply, read


class Loaded(NamedTuple):
    """One file: its specs, or what is wrong with it."""

    path: Path
    folder: Path  # relative to the path that named it
    specs: list[Spec]
    warnings: list[str]
    error: str | None = None


def warnings_of(spec: Spec) -> list[str]:
    """Raises for what the target cannot do."""
    case = bind(spec.with_open_sizes(size=math.prod(spec.data.get("mesh", {}).values()), rank=4))
    problems = list(target_of(case).problems(case))
    for name in spec.open_inputs:
        problems.append(
            Problem(("inputs", name), "its shape is not known, so only `minimize` takes it", True)
        )
    for problem in problems:
        if not problem.is_warning:
            raise spec.error(problem.key, problem.message)
    return [spec.locate(problem.key, f"warning: {problem.message}") for problem in problems]


def overridden(spec: Spec, overrides: Sequence[Override]) -> Spec:
    """`--set` for a spec that is already in memory. Raises SpecError."""
    if overrides:
        spec = apply(spec, overrides)
        warnings_of(spec)
    return spec


def load_file(path: Path, folder: Path = Path(), overrides: Sequence[Override] = ()) -> Loaded:
    try:
        specs = read(path, overrides)
        return Loaded(path, folder, specs, [warning for spec in specs for warning in warnings_of(spec)])
    except SpecError as error:
        return Loaded(path, folder, [], [], str(error))


def load_all(paths: Iterable[Path], overrides: Sequence[Override] = ()) -> Iterator[Loaded]:
    """One wrong file does not stop the rest."""
    return (load_file(path, folder, overrides) for path, folder in files.find(paths))


def only_spec(loaded: Loaded) -> Spec:
    if loaded.error:
        raise SpecError(loaded.error)
    if len(loaded.specs) > 1:
        raise loaded.specs[1].error((), f"this job takes one spec, and the file holds {len(loaded.specs)}")
    return loaded.specs[0]
