"""The part of Inductor's first compilation that needs no op, and so can be done once, before any fork."""

import ctypes
import os
import pkgutil
import re
import subprocess
from types import SimpleNamespace

from torch._inductor import codecache, cpu_vec_isa

_EMPTY_KERNEL = '#include <torch/csrc/inductor/cpp_prefix.h>\nextern "C" void kernel(float* out) {}\n'


def prime() -> None:
    # Inductor learns which vector instructions work by loading a library for each, in a new Python
    # that imports torch. A fork has torch already, and answers in a hundredth of the time.
    cpu_vec_isa.subprocess = SimpleNamespace(**vars(subprocess) | {"check_call": _load_in_a_fork})
    try:
        cpu_vec_isa.valid_vec_isa_list()
    finally:
        cpu_vec_isa.subprocess = subprocess
    # Imports the C++ builder, and checks the precompiled header, which means preprocessing it.
    codecache.CppPythonBindingsCodeCache.load_pybinding(["float*"], _EMPTY_KERNEL)
    # The keys of its caches hash all of torch's source and triton's, and are then remembered.
    codecache.torch_key()
    pkgutil.resolve_name("torch._inductor.runtime.triton_compat:triton_key")()  # last: it may be missing


def _load_in_a_fork(command: list[str], **options: object) -> None:
    if not (library := re.search(r'LoadLibrary\("(.+)"\)', command[-1])):
        subprocess.check_call(command, **options)  # type: ignore[arg-type]
        return
    if not (pid := os.fork()):
        try:
            ctypes.CDLL(library[1])
            os._exit(0)
        finally:
            os._exit(1)
    if status := os.waitpid(pid, 0)[1]:
        raise subprocess.CalledProcessError(status, command)
