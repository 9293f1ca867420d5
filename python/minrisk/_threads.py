"""How many threads a call may use."""

import os
from functools import cache
from typing import Any

import joblib
import sklearn  # noqa: F401  (it loads the OpenMP library whose limit is read)
from threadpoolctl import ThreadpoolController


def allowed(n_jobs: int | None) -> int:
    """The threads for `n_jobs`. None and -1 mean all that this process or worker may use, -2 all but one."""
    # OpenMP's limit stands for ours: OMP_NUM_THREADS, threadpoolctl and joblib's processes all set it.
    limit = min([_cores(), *(library.num_threads for library in _openmp())])
    in_worker = joblib.parallel.get_active_backend()[0].nesting_level
    if in_worker and "OMP_NUM_THREADS" not in os.environ:
        limit = 1
    if n_jobs is None or n_jobs < 0:
        return max(1, limit + 1 + (n_jobs or -1))
    # Idle threads spin, so hundreds on a few cores would stall the machine.
    return min(n_jobs, limit if in_worker else 4 * _cores())


@cache
def _cores() -> int:
    return joblib.cpu_count()


@cache
def _openmp() -> list[Any]:
    return ThreadpoolController().select(user_api="openmp").lib_controllers
