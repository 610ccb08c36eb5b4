import numba
import pytest

from gapfit.support.kernels import kernel


def test_a_kernel_runs_where_its_cache_has_no_place():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # without a file, no folder can serve it
    with pytest.raises(RuntimeError, match="no locator available"):
        numba.njit(cache=True)(namespace["double"])
    assert kernel(namespace["double"])(21) == 42
