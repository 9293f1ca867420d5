"""The GIL, Ctrl-C, and the number of threads."""

import _thread
import signal
import threading

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import minrisk as mr
from minrisk._threads import allowed


def test_ctrl_c_stops_long_work_while_other_threads_run():
    # The search takes long. The timer can fire during it only if the GIL is free.
    X = np.random.default_rng(0).random((400_000, 40), np.float32)
    model = mr.KNeighborsRegressor(1, p=1, n_jobs=1).fit(X, X[:, 0])
    # A process that a shell starts in the background ignores Ctrl-C.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.predict(X)
    assert (model.predict(X[:3]) == X[:3, 0]).all()


def test_threadpoolctl_limits_the_threads():
    with threadpool_limits(1):
        assert [allowed(n_jobs) for n_jobs in (None, -1, -5, 3)] == [1, 1, 1, 3]


def test_a_huge_n_jobs_does_not_swamp_the_cores():
    assert allowed(10**6) == 4 * joblib.cpu_count()


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblibs_workers_share_the_cores(backend, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    counts = joblib.Parallel(2, backend)(joblib.delayed(allowed)(n_jobs) for n_jobs in (None, -1, 64))
    assert max(counts) <= max(1, joblib.cpu_count() // 2)
