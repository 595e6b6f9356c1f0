"""The op in the errors of torch itself, whichever compiler is behind it."""

import re

from opspec.backends.frameworks.op_names import function_named, is_method, operator_named, torch_function
from opspec.backends.frameworks.printed_calls import OPERATORS, Call, Unreadable, closing, sizes_of
from opspec.backends.log_cues import Excerpt, LoggedInput, LoggedOp
from opspec.core.dtypes import parse_dtype
from opspec.core.spec import MISSING


def _function(kind: str, printed: str) -> str:
    """From `<built-in method matmul of type object at 0x7f>`, `torch._C._nn.gelu`, `view` and the like."""
    described = re.match(r"<(built-in function|built-in method|function) (?:\S*\.)?(\w+)[ >]", printed)
    module, _, name = printed.rpartition(".")
    if described:
        module, name = described[1], described[2]
    if module in ("operator", "built-in function") and (name in OPERATORS or name == "getitem"):
        return OPERATORS.get(name, "[]")
    if kind == "call_method" and is_method(name):
        return f".{name}"
    namespaces = ("torch", "F") if module == "built-in method" else ("F", "torch")
    if function := operator_named(printed) or function_named(printed) or torch_function(name, *namespaces):
        return function
    raise Unreadable


def _fake_tensor(text: str) -> tuple[LoggedInput, str]:
    size, dtype = re.search(r"size=(\(.*)", text, re.DOTALL), re.search(r"dtype=(torch\.\w+)", text)
    shape = sizes_of(size[1]) if size else MISSING
    return LoggedInput(shape, parse_dtype(dtype[1]) if dtype else "float32"), ""  # the default is not printed


def fake_call(excerpt: Excerpt) -> LoggedOp | None:
    """Dynamo's `call_function <function f at 0x7f>(*(FakeTensor(..., size=(2, 3)), 1), **{}): got ...`."""
    text = excerpt.ending
    if not (start := re.search(r"(call_function|call_method) (<[^<>]*(?:<\w+>[^<>]*)*>|[\w.]+)\(\*\(", text)):
        return None
    call = Call(r"\b(?:Parameter|FunctionalTensor|FakeTensor)\(", _fake_tensor)
    try:
        end = closing(text, start.end(2))
        arguments, _, keywords = text[start.end(2) + 2 : end - 1].rpartition(", **")
        op = call.op(
            _function(start[1], start[2]), getattr(call.parse(arguments), "elts", []), call.parse(keywords)
        )
    except Unreadable:
        return None
    # The rest of the message changes with every shape, and holds an address.
    cause = re.match(r""":(?: got \w+\((['"])(.{4,}?)(?:\\n|\1\)$)|\n(.{4,}))""", text[end:], re.MULTILINE)
    return op._replace(keys={"expect": {"error": cause[2] or cause[3]}}) if cause else op


def fx_node(excerpt: Excerpt) -> LoggedOp | None:
    """FX's `While executing %y : ... = call_function[target=torch.sin](args = (%x,), kwargs = {})`."""
    pattern = (
        r"While executing %.*?(call_function|call_method)\[target=([\w.]+)\]\(args = (.*), kwargs = (.*)\)$"
    )
    if not (node := re.search(pattern, excerpt.ending, re.MULTILINE)):
        return None

    def tensor(name: str) -> tuple[LoggedInput, str]:
        """A printed graph gives the types: `mul: "f16[4, 3][3, 1]cpu"`."""
        typed = re.findall(rf'\b{name[1:]} ?: (?:Tensor )?"(\w+)(\[[^"\]]*\])', excerpt.whole, re.IGNORECASE)
        return LoggedInput(sizes_of(typed[-1][1]), parse_dtype(typed[-1][0])) if typed else LoggedInput(), ""

    call = Call(r"%\w+", tensor, bare_words=True)
    try:
        return call.op(
            _function(node[1], node[2]), getattr(call.parse(node[3]), "elts", []), call.parse(node[4])
        )
    except Unreadable:
        return None


def named_operator(excerpt: Excerpt) -> LoggedOp | None:
    """An ATen op that the message or a C++ stack only names."""
    names = r"\baten(?:\.|::|__)(\w{2,40})|at::_ops::(?!to_|copy|item)([a-z]\w{1,40})::"
    if not (named := re.search(names, excerpt.message) or re.search(names, excerpt.ending)):
        return None
    return usual_call(named[1] or named[2])


# How these ops are usually called, for a log that gives only the name.
_USUAL_CALLS = {
    "cumsum cumprod cummax cummin logcumsumexp logsumexp softmax log_softmax": "{}(x, -1)",
    "mm bmm matmul add sub mul div maximum minimum pow remainder fmod atan2 cdist": "{}(x, y)",
    "abs exp log sqrt rsqrt tanh sigmoid relu gelu silu erf sin cos tan floor ceil round sign": "{}(x)",
    "sum mean prod var std argmax argmin sort argsort median nonzero unique tril triu": "{}(x)",
    "topk roll": "{}(x, 1, -1)",
    "max_pool2d avg_pool2d adaptive_avg_pool2d adaptive_max_pool2d": "{}(x, 2)",
}


def usual_call(name: str) -> LoggedOp:
    name = name.lstrip("_").removesuffix("_with_indices")
    form = next((form for names, form in _USUAL_CALLS.items() if name in names.split()), None)
    described = {"description": f"Drafted from a log, which names the op {name}."}
    if not form:
        return LoggedOp(MISSING, missing=[f"the arguments of {name}"], keys=described)
    return LoggedOp(
        form.format(torch_function(name, "torch", "F")),
        [LoggedInput()] * (1 + ("y" in form)),
        "torch",
        missing=[f"the arguments of {name}; usual ones are assumed"],
        keys=described,
    )
