"""Convolutions and pools of StableHLO, TTIR and TTNN, as torch or jax has them."""

import re
from collections.abc import Sequence

from opspec.core.source import call
from opspec.sources.logs.ops import Known, Op, Tensor


def _short(values: Sequence[int]) -> str:
    return str(values[0]) if len(set(values)) == 1 else str(tuple(values))


def _unless(values: Sequence[int], default: int) -> str | None:
    return None if set(values) <= {default} else _short(values)


def _layer(name: str, x: Tensor, out: int, kernel: Sequence[int], bias: bool, **more: str | None) -> Known:
    arguments = str(x.shape[1]), str(out), _short(kernel)
    return Known(
        "constructor",
        call(f"torch.nn.{name}{len(kernel)}d", *arguments, **more, bias=None if bias else "False"),
        [x],
    )


def convolution(op: Op, is_torch: bool, bias: bool) -> Known | None:
    x, w = op.inputs[:2]
    rank = len(x.shape) - 2
    if printed := re.search(r"\[([bf\d, ]+)\]x\[([oi\d, ]+)\]->\[([bf\d, ]+)\]", op.text):
        layouts = ["".join(re.findall(r"\w", part)) for part in printed.groups()]
    elif op.numbers("input_feature") == [1] and op.numbers("kernel_output_feature") == [0]:
        layouts = [f"{lead}{'012'[:rank]}" for lead in ("bf", "oi", "bf")]
    else:
        return None
    stride = op.numbers("stride", "window_strides") or [1] * rank
    spread = op.numbers("lhs_dilate", "lhs_dilation", "input_dilation") or [1] * rank
    dilation = op.numbers("rhs_dilate", "rhs_dilation", "weight_dilation") or [1] * rank
    pads = op.numbers("pad", "padding") or [0]
    pads = pads * (2 * rank // len(pads))
    low, high, groups = pads[::2], pads[1::2], op.number("feature_group_count")
    if op.number("batch_group_count") != 1:
        return None
    if not is_torch:
        names = tuple(
            layout.translate(str.maketrans("bfoi012", "NCOI" + "DHW"[-rank:].ljust(3))) for layout in layouts
        )
        arguments = map(
            str,
            (tuple(stride), list(zip(low, high, strict=True)), tuple(spread), tuple(dilation), names, groups),
        )
        return Known("call", call("lax.conv_general_dilated", "x", "y", *arguments), [x, w])
    kernel, out = [w.shape[layouts[1].index(str(n))] for n in range(rank)], w.shape[layouts[1].index("o")]
    shared = {"dilation": _unless(dilation, 1), "groups": _unless([groups], 1)}
    if not layouts[0].startswith("bf"):
        return None
    if max(spread) > 1 or not layouts[1].startswith("oi"):  # how torch_xla lowers a transposed one
        padding = [d * (k - 1) - pad for d, k, pad in zip(dilation, kernel, low, strict=True)]
        extra = _unless([b - a for a, b in zip(low, high, strict=True)], 0)
        more = {"stride": _unless(spread, 1), "padding": _unless(padding, 0), "output_padding": extra}
        return _layer("ConvTranspose", x, out, kernel, bias, **more, **shared)
    if low != high:
        return None
    return _layer("Conv", x, out, kernel, bias, stride=_unless(stride, 1), padding=_unless(low, 0), **shared)


def _image(op: Op) -> Tensor:
    """As torch has it. Tenstorrent's ops take channels last, and often flatten the rest."""
    x = op.inputs[0]
    if op.numbers("input_height"):
        sizes = [op.number(name) for name in ("batch_size", "input_height", "input_width")]
        return Tensor([sizes[0], x.shape[-1], *sizes[1:]], x.dtype)
    channel = op.number("channel_dim", 3)
    return Tensor(
        [x.shape[0], x.shape[channel], *(s for n, s in enumerate(x.shape) if n not in (0, channel))], x.dtype
    )


def _padding(op: Op) -> list[int]:
    pads = op.numbers("padding") or [0]
    if len(pads) < 4:
        return pads
    # TTNN lists top, bottom, left, right; TTIR lists top, left, bottom, right.
    before, after = (pads[::2], pads[1::2]) if op.name.startswith("ttnn.") else (pads[:2], pads[2:])
    if before != after:
        raise ValueError("torch pads both sides alike")
    return before


def conv2d(op: Op, is_torch: bool, bias: bool) -> Known:
    w, transposed = op.inputs[1].shape, "transpose" in op.kind
    kernel, groups = op.numbers("kernel_size") or w[2:], op.number("groups")
    out = op.number("out_channels", w[1] * groups if transposed else w[0])
    more = {
        "stride": _unless(op.numbers("stride"), 1),
        "padding": _unless(_padding(op), 0),
        "output_padding": _unless(op.numbers("output_padding"), 0),
        "dilation": _unless(op.numbers("dilation"), 1),
        "groups": _unless([groups], 1),
    }
    has_bias = len(op.inputs) > 2 and op.inputs[2].shape[-1] == out and set(op.inputs[2].shape[:-1]) <= {1}
    return _layer("ConvTranspose" if transposed else "Conv", _image(op), out, kernel, has_bias, **more)


def pool(op: Op, is_torch: bool, bias: bool) -> Known:
    code = call(
        f"F.{op.kind}",
        "x",
        _short(op.numbers("kernel_size", "kernel")),
        stride=_short(op.numbers("stride")),
        padding=_unless(_padding(op), 0),
        dilation=_unless(op.numbers("dilation"), 1),
        ceil_mode="True" if "ceil_mode = true" in op.text else None,
    )
    return Known("call", code, [_image(op)])
