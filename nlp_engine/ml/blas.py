"""Limits the threads of NumPy's matrix products."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController


def use_one_blas_thread() -> AbstractContextManager[object]:
    """Return a context with one BLAS thread. On a CRF's narrow matrices, more threads only spin between products."""
    return _find_blas_libraries().limit(limits=1)


@cache
def _find_blas_libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
