"""Keeps the steps of a torch.func transform together.

Dynamo writes vmap and grad as steps that enter a mode and leave it again. A part of them would
compute nonsense, and leave the mode on for whatever the process runs next.
"""

from __future__ import annotations

from .listing import Listing, Step, numbers_in, sequence


def enclose(listing: Listing) -> None:
    """Makes a function of each outermost transform, which one step then calls."""
    steps: list[Step] = []
    depth = start = 0
    for position, step in enumerate(listing.steps):
        if "_increment_nesting(" in step.code:
            start, depth = start if depth else position, depth + 1
        if not depth:
            steps.append(step)
        elif "_decrement_nesting(" in step.code and not (depth := depth - 1):
            steps += _as_function(listing, start, position + 1)
    listing.steps = steps


def _as_function(listing: Listing, start: int, end: int) -> list[Step]:
    body, name = listing.steps[start:end], listing.new_value()
    needed = {n for step in listing.steps[end:] for n in step.reads} | set(
        numbers_in(" ".join(listing.results))
    )
    results = [number for step in body for number in step.writes if number in needed]
    returned = Step(f"return {sequence(f'${number}' for number in results)}")
    call = Step(f"${name}()", results, unpacks=True, module=body[0].module, source=body[0].source)
    return [Step(f"def ${name}():", body=[*body, returned]), call]
