"""Hands MLIR files to Tenstorrent's plugin through PJRT's C API, since jaxlib would parse them first.

The plugin verifies what it parses. Valid TTIR fails only later, where StableHLO is wanted.
"""

import ctypes
import sys
from importlib import resources
from pathlib import Path

from jaxlib import xla_client

INITIALIZE, CREATE_CLIENT, COMPILE = 8, 15, 25  # places in PJRT_Api, in words
plugin = ctypes.CDLL(str(resources.files("jax_plugins.libtt") / "libtt.so"))
plugin.GetPjrtApi.restype = ctypes.POINTER(ctypes.c_void_p)


def struct(*fields):
    """Each of these starts with its size and an extension, and has only word-sized fields."""
    return (ctypes.c_size_t * (len(fields) + 2))(8 * (len(fields) + 2), 0, *fields)


def call(function, arguments):
    ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(plugin.GetPjrtApi()[function])(arguments)
    return arguments


def span(data):
    return ctypes.cast(data, ctypes.c_void_p).value, len(data)


call(INITIALIZE, struct())
client = call(CREATE_CLIENT, struct(*[0] * 9))[8]
options, kind = xla_client.CompileOptions().SerializeAsString(), b"mlir"
for name in sys.argv[1:]:
    print("FILE", file=sys.stderr, flush=True)
    text = Path(name).read_bytes()
    program = struct(*span(text), *span(kind))
    call(COMPILE, struct(client, ctypes.addressof(program), *span(options), 0))
