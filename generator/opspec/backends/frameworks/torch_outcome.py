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
        lines += [
            "found |= {name: torch.tensor(np.array(n)) for name, n in found.items() if isinstance(n, Number | np.ndarray)}"
            if case.reference
            else "found |= {name: torch.tensor(np.array(n)) for name, n in found.items() if isinstance(n, Number)}",
            'found = {name: t.detach().to("cpu", copy=True) for name, t in found.items() if torch.is_tensor(t)}',
        ]
        # The first difference is the one reported, so what the spec expects comes first.
        expects_a_fact = case.expect.mismatch in (Kind.ALIASING, Kind.STRIDES)
        whole = "found" if not facts else "facts | found" if expects_a_fact else "found | facts"
    else:
        whole = "facts"
    if case.calls:
        parameters.append("label")
        whole = (
            f"{{name + label: value for name, value in {f'({whole})' if '|' in whole else whole}.items()}}"
        )
    head = [f"def outcome({', '.join(parameters)}):", f'"""All that a call {about}, by name."""']
    return "\n    ".join([*head, *lines, f"return {whole}"])
