"""Living in someone else's process: signals, forks, threads and other libraries."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import pairlens as pl
from pairlens import _core
from pairlens._counting import native
from plans import forced

PRELUDE = """
import numpy as np, pairlens as pl
X = np.random.default_rng(0).normal(size=(900, 40))
def count(_=None):
    pl.count_pairs(np.tile(X, (9, 1)), radii=1, threads=2)  # long enough to start OpenMP
    return pl.count_pairs(X, radii=[8, 9], threads=2).total.tolist()
"""
needs_openmp = pytest.mark.skipif(not _core.HAS_OPENMP, reason="built without OpenMP")


def run(tmp_path, script, before="", **environment):
    path = tmp_path / "script.py"
    path.write_text(before + PRELUDE + textwrap.dedent(script))
    done = subprocess.run(
        [sys.executable, path], env=os.environ | environment, capture_output=True, timeout=300
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def hours_of_work():
    return np.random.default_rng(0).random((1_000_000, 16), np.float32)


def test_counting_imports_numpy_alone(tmp_path):
    script = """
        import sys
        count()
        print([name for name in ("scipy", "sklearn", "rich", "pandas") if name in sys.modules])
    """
    assert run(tmp_path, script) == "[]"


@pytest.mark.parametrize("job", [pl.count_pairs, pl.nearest_neighbors])
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_a_run(job, threads):
    """The signal comes from a Python thread, which runs only because the GIL is released."""
    X, counting = hours_of_work(), threading.Event()

    def interrupt():
        counting.wait()
        os.kill(os.getpid(), signal.SIGINT)

    sender = threading.Thread(target=interrupt, daemon=True)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        sender.start()
        with forced("int16"), pytest.raises(KeyboardInterrupt):
            job(X, None, 2, threads=threads, progress=lambda done, _: done and counting.set())
    finally:
        signal.signal(signal.SIGINT, previous)


def test_an_exception_from_progress_stops_a_run():
    with pytest.raises(ZeroDivisionError):
        pl.count_pairs(hours_of_work(), radii=2, progress=lambda done, total: 1 / 0)


@pytest.mark.parametrize(("n", "radius"), [(0, 1), (5, 1), (14_000, 9), (100_000, 0.05)])
def test_progress_rises_to_the_total_on_the_calling_thread(n, radius):
    calls = []
    X = np.random.default_rng(0).normal(size=(n, 5))
    pl.count_pairs(
        X, radii=radius, progress=lambda *now: calls.append((*now, threading.get_ident()))
    )
    done, totals, callers = zip(*calls, strict=True)
    assert list(done) == sorted(done)
    assert set(totals) == {done[-1]} == {n * (n - 1) // 2}
    assert done.count(done[-1]) == 1
    assert set(callers) == {threading.get_ident()}


def test_exit_with_a_daemon_thread_counting_is_clean(tmp_path):
    script = """
        import threading, time
        counting = threading.Event()
        arguments = {"X": np.tile(X, (500, 1)), "radii": 9, "progress": lambda *_: counting.set()}
        threading.Thread(target=pl.count_pairs, kwargs=arguments, daemon=True).start()
        counting.wait()
        class SlowToShutDown:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)
        time.kept = SlowToShutDown()
        print("done")
    """
    assert run(tmp_path, script) == "done"


def test_python_threads_count_at_once():
    sets = [np.random.default_rng(seed).normal(size=(700, 20)) for seed in range(12)]

    def count(X):
        return pl.count_pairs(X, per_point=True, threads=2).point_total

    with ThreadPoolExecutor(6) as pool:
        assert_array_equal(list(pool.map(count, sets)), [count(X) for X in sets])


def test_child_processes_count_after_the_parent_has(tmp_path):
    script = """
        import multiprocessing, joblib
        if __name__ == "__main__":
            results = [count()]
            for method in ("fork", "spawn"):
                with multiprocessing.get_context(method).Pool(2) as pool:
                    results += pool.map_async(count, range(2)).get(120)
            results += joblib.Parallel(2)(joblib.delayed(count)() for _ in range(2))
            print(results.count(results[0]))
    """
    assert run(tmp_path, script) == "7"


@pytest.mark.parametrize("first", ["pairlens", "the others"])
def test_other_openmp_libraries_load_before_or_after(tmp_path, first):
    others = ["sklearn.cluster", *(name for name in ("torch", "faiss") if find_spec(name))]
    imports = f"import {', '.join(others)}\n"
    script = f"""
        import os
        expected = count()
        {imports}
        sklearn.cluster.KMeans(2, n_init=1).fit(X)
        if os.fork() == 0:
            os._exit(count() != expected)
        print(os.wait()[1], count() == expected)
    """
    assert run(tmp_path, script, before=imports * (first != "pairlens")) == "0 True"


def test_counts_stay_exact_under_flush_to_zero(tmp_path):
    if not find_spec("torch"):
        pytest.skip("torch sets the mode; tests/native/self_check.cpp covers it too")
    script = """
        import torch
        jobs = [((X * 1e-41).astype("f4"), [9e-41, 8e-41]), (X * 1e-160, [9e-160, 8e-160])]
        expected = [pl.count_pairs(A, radii=r, backend="numpy").total for A, r in jobs]
        assert torch.set_flush_denormal(True)
        for threads in (1, 2):
            found = [pl.count_pairs(A, radii=r, threads=threads).total for A, r in jobs]
            assert np.array_equal(found, expected)
        print(np.float32(1e-30) * np.float32(1e-10), 0 < expected[1][1] < expected[1][0])
    """
    assert run(tmp_path, script) == "0.0 True"


@needs_openmp
def test_default_threads_honour_every_limit(tmp_path, monkeypatch):
    assert "threads: 1 " in run(tmp_path, "pl.show_config()", OMP_NUM_THREADS="1")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(6), raising=False)
    monkeypatch.setattr(native, "cores_allowed", lambda: np.inf)
    for allowed, expected in [(3, 3), (8, 6)]:
        with threadpool_limits(allowed, "openmp"):
            assert native.default_threads() == expected
    monkeypatch.setattr(native, "cores_allowed", lambda: 1.5)
    with threadpool_limits(8, "openmp"):
        assert native.default_threads() == 2


def test_show_config_names_the_forced_kernel(kernel, capsys):
    pl.show_config()
    assert f"\nkernel: {kernel}\n" in capsys.readouterr().out


def test_an_unknown_kernel_is_refused(monkeypatch):
    monkeypatch.setenv("PAIRLENS_KERNEL", "avx1024")
    with pytest.raises(ValueError, match=r"PAIRLENS_KERNEL is 'avx1024'.*portable"):
        pl.count_pairs([0, 1], radii=1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce the cap")
def test_a_memory_cap_is_seen_before_the_work(tmp_path):
    script = """
        import resource
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        try:
            pl.count_pairs(np.arange(10**5), n_radii=1024, per_point=True)
        except ValueError as error:
            print(error)
    """
    assert "at most 2.0 GiB" in run(tmp_path, script)
