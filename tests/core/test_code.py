import gc
import time
from concurrent.futures import ThreadPoolExecutor

from opspec.core.code import new_tree


def test_threads_can_parse_while_collections_run_python_code():
    def let_another_thread_run(*_):  # Hypothesis installs such a callback
        time.sleep(0)

    def parse(depth):
        return parse(depth - 1) if depth else len(new_tree("x = f(a + b, [1, 2])\n" * 300).body)

    gc.callbacks.append(let_another_thread_run)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(parse, range(40))) == {300}
    finally:
        gc.callbacks.remove(let_another_thread_run)
    assert gc.isenabled()
