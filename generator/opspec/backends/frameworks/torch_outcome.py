"""The function of a torch script that names and copies all that a call returned or changed."""

from opspec.core.case import Case
from opspec.core.failure import Kind

_ALIASING = [
    "owners = {}",
    "for name, t in reversed(found.items()):",
    "    if torch.is_tensor(t) and t.layout == torch.strided and t.numel():",
    '        facts[f"aliasing of {name}"] = f"in {owners.setdefault(t.untyped_storage().data_ptr(), name)}"',
]
_STRIDES = (
    'facts |= {f"strides of {name}": str(t.stride()) for name, t in found.items() if torch.is_tensor(t)}'
)


def source(case: Case, kinds: frozenset[Kind], changes: bool, tensors_only: bool) -> str:
    """`changes` adds the inputs and the module's state to the results."""
    parameters, about = ["result"], "returned"
    leaves = "filter(torch.is_tensor, tree_leaves(result))" if tensors_only else "tree_leaves(result)"
    lines = [f'found = {{f"result {{n}}": leaf for n, leaf in enumerate({leaves})}}']
    if changes:
        parameters, about = ["result", "inputs"], "returned or may have changed"
        lines.append('found |= {f"input {n}": t for n, t in enumerate(inputs) if torch.is_tensor(t)}')
    if changes and case.constructor:
        parameters.append("module")
        lines += [
            "state = module.state_dict() | dict(module.named_buffers(remove_duplicate=False))",
            'found |= {f"buffer {name}": state[name] for name in sorted(state)}',
        ]
    facts = _ALIASING * (Kind.ALIASING in kinds) + [_STRIDES] * (Kind.STRIDES in kinds)
    lines += ["facts = {}", *facts] * bool(facts)
    if kinds & {Kind.SHAPE, Kind.DTYPE, Kind.VALUES}:
        plain = "Number | np.ndarray" if case.reference else "Number"
        lines += [
            f"plain = {{name: n for name, n in found.items() if isinstance(n, {plain})}}",
            "found |= {name: torch.tensor(np.array(n)) for name, n in plain.items()}",
            "found = {name: t for name, t in found.items() if torch.is_tensor(t)}",
        ]
        copies = '{name: t.detach().to("cpu", copy=True) for name, t in found.items()}'
        lines += [f"found = {copies}"] * bool(facts or case.calls)
        # The first difference is the one reported, so what the spec expects comes first.
        expects_a_fact = case.expect.mismatch in (Kind.ALIASING, Kind.STRIDES)
        with_facts = "facts | found" if expects_a_fact else "found | facts"
        whole = with_facts if facts else "found" if case.calls else copies
    else:
        whole = "facts"
    if case.calls:
        parameters.append("label")
        whole = f"({whole})" if "|" in whole else whole
        whole = f"{{name + label: value for name, value in {whole}.items()}}"
    head = [f"def outcome({', '.join(parameters)}):", f'"""All that a call {about}, by name."""']
    return "\n    ".join([*head, *lines, f"return {whole}"])
