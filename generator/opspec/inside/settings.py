"""The frameworks' settings that hold for a whole process, to tell whether a script has changed any."""

import contextlib
import operator
import sys
import warnings
from typing import Any

# By module: attributes, and functions to call. Any may be missing in another release.
_SETTINGS = {
    "numpy": ("geterr",),
    "torch": (
        "get_default_dtype",
        "get_default_device",
        "get_num_threads",
        "get_float32_matmul_precision",
        "get_deterministic_debug_mode",
        "is_grad_enabled",
        "is_inference_mode_enabled",
        "is_anomaly_enabled",
        "is_autocast_enabled",
        "is_autocast_cpu_enabled",
        "backends.mkldnn.enabled",
        "backends.cudnn.enabled",
        "backends.cudnn.benchmark",
        "backends.cudnn.deterministic",
        "backends.mha.get_fastpath_enabled",
        "backends.cuda.flash_sdp_enabled",
        "backends.cuda.math_sdp_enabled",
        "backends.cuda.mem_efficient_sdp_enabled",
        "backends.cuda.fp16_bf16_reduction_math_sdp_allowed",
        "nn.modules.module._global_forward_hooks.__len__",
        "nn.modules.module._global_forward_pre_hooks.__len__",
    ),
}


def snapshot() -> dict[str, Any]:
    values = dict(sys.modules["jax"].config.values) if "jax" in sys.modules else {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # some of them are deprecated
        for module in _SETTINGS.keys() & sys.modules.keys():
            for name in _SETTINGS[module]:
                with contextlib.suppress(Exception):
                    value = operator.attrgetter(name)(sys.modules[module])
                    values[f"{module}.{name}"] = value() if callable(value) else value
    return values


def changed_since(before: dict[str, Any]) -> bool:
    """A setting that has only appeared, with the import of its module, has not changed."""
    now = snapshot()
    return any(now[name] != before[name] for name in now.keys() & before.keys())
