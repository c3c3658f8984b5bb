"""Parallel execution of embedding tasks, locally with joblib or on a dask cluster.

``run_local`` and ``run_distributed`` both yield results in completion order.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import ExitStack, nullcontext, suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING
from warnings import warn

import joblib
import numpy as np

from hypertraj._utils.signals import ignore_interrupt
from hypertraj.embedding import ALGORITHM_VERSION

if TYPE_CHECKING:
    from distributed import Client, Future

type Scheduler = str | Client  # an address, or a connected client
# A cache key with a snapshot's links, or with its packed record.
KeyedArray = tuple[str, np.ndarray]
EmbedFunction = Callable[[np.ndarray], np.ndarray]  # maps links to a packed record

# Threads start immediately, but hold the GIL for a third of a small embedding. Processes take about
# a second to start, which is the time needed to embed this many links.
_MULTIPROCESSING_MIN_LINKS = 1_500_000

# The dask settings are heuristics; tests/tracking/test_executors.py exercises them. The timeouts
# trade prompt failure for tolerance of a slow cluster, and the queue depth trades memory for worker
# utilisation.
_INITIAL_POLL_SECONDS = 2.0
_RESPONSE_TIMEOUT_SECONDS = 60.0  # after this, an unresponsive scheduler counts as lost
_IDLE_TIMEOUT_SECONDS = 60.0  # without workers; only for a scheduler given by address
_TASKS_PER_THREAD = 4
# Queue tasks for at least this many threads, so that an adaptive cluster scales up.
_MIN_QUEUED_THREADS = 16


class ClusterWarning(UserWarning):
    """The dask scheduler has no workers, so the run is waiting for one.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("ignore", ht.ClusterWarning)
    """


def _run_remote_task(embed: EmbedFunction, version: int, key: str, links: np.ndarray) -> KeyedArray:
    if version != ALGORITHM_VERSION:
        raise ValueError(
            f"a worker has another version of hypertraj (ALGORITHM_VERSION {ALGORITHM_VERSION}, "
            f"expected {version}); install the client's version on the cluster"
        )
    return key, embed(links)


def _count_worker_threads(client: Client) -> int:
    return sum(client.nthreads(callback_timeout=_RESPONSE_TIMEOUT_SECONDS).values())


def _poll_with_backoff[T](
    blocking_call: Callable[..., T], client: Client, idle_timeout: float | None
) -> T:
    """Retry ``blocking_call(timeout=...)`` with exponential backoff until it returns.

    Raise ConnectionError once the cluster has had no workers for ``idle_timeout`` seconds. If
    ``idle_timeout`` is None, wait indefinitely.
    """
    timeout = _INITIAL_POLL_SECONDS
    idle_since = None
    while True:
        with suppress(Empty, TimeoutError):
            return blocking_call(timeout=timeout)
        if _count_worker_threads(client):
            idle_since = None
            timeout *= 2  # otherwise a large result on a slow network would always time out
        elif idle_since is None:
            idle_since = time.monotonic()
            timeout = _INITIAL_POLL_SECONDS
            timeout_text = "" if idle_timeout is None else f" up to {idle_timeout:g} s"
            message = f"the dask scheduler has no workers; waiting{timeout_text} for one"
            warn(message, ClusterWarning, stacklevel=1)
        elif idle_timeout is not None and time.monotonic() - idle_since > idle_timeout:
            raise ConnectionError(
                f"the dask scheduler has had no workers for {idle_timeout:g} s; start some, or run "
                "without it"
            )


def _collect_results(
    client: Client, embed: EmbedFunction, tasks: Iterable[KeyedArray], idle_timeout: float | None
) -> Iterator[KeyedArray]:
    """Submit ``tasks`` with a bounded number in flight, and yield their results.

    The scheduler reruns the tasks of a worker that dies.
    """
    finished: SimpleQueue[Future] = SimpleQueue()

    def wait_for_result() -> KeyedArray:
        future = _poll_with_backoff(finished.get, client, idle_timeout)
        return _poll_with_backoff(future.result, client, idle_timeout)

    max_in_flight = _TASKS_PER_THREAD * max(_count_worker_threads(client), _MIN_QUEUED_THREADS)
    in_flight = 0
    for task in tasks:
        future = client.submit(_run_remote_task, embed, ALGORITHM_VERSION, *task, pure=False)
        future.add_done_callback(finished.put)
        if in_flight == max_in_flight:
            yield wait_for_result()
        else:
            in_flight += 1
    for _ in range(in_flight):
        yield wait_for_result()


def run_distributed(
    embed: EmbedFunction, tasks: Iterable[KeyedArray], scheduler: str | Client
) -> Iterator[KeyedArray]:
    """Apply ``embed`` to each task's links on a dask cluster, and yield (key, record) pairs."""
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError as error:
        raise ImportError(
            "a cluster needs dask: install hypertraj with its [cluster] extra"
        ) from error

    with ExitStack() as stack:
        if isinstance(scheduler, Client):
            client = scheduler
            idle_timeout = None  # the caller may be waiting for workers in a batch queue
        else:
            client = stack.enter_context(Client(scheduler, set_as_default=False))
            idle_timeout = _IDLE_TIMEOUT_SECONDS
        try:
            yield from _collect_results(client, embed, tasks, idle_timeout)
        except KilledWorker as error:
            raise ChildProcessError(
                "one snapshot has killed several dask workers, most likely for lack of memory"
            ) from error
        except Exception as error:
            is_disconnected = isinstance(error, CancelledError | CommClosedError | TimeoutError)
            if is_disconnected or client.status != "running":
                raise ConnectionError(
                    "lost the dask scheduler; another run resumes from what the cache holds"
                ) from error
            raise


def _run_local_task(embed: EmbedFunction, key: str, links: np.ndarray) -> KeyedArray:
    return key, embed(links)


def _build_warmup_graph() -> np.ndarray:
    """Return the links of a ring lattice of 100 nodes, each linked to the next two."""
    pairs = [sorted((node, (node + offset) % 100)) for node in range(100) for offset in (1, 2)]
    return np.array(sorted(pairs), np.int32)


def run_local(
    embed: EmbedFunction, tasks: Iterable[KeyedArray], jobs: int, total_links: int
) -> Iterator[KeyedArray]:
    """Apply ``embed`` to each task's links on ``jobs`` cores, and yield (key, record) pairs."""
    backend = "threading"
    if total_links > _MULTIPROCESSING_MIN_LINKS:
        backend = "loky"
        # Compile the kernels once in the parent, where it is announced, not in every worker.
        embed(_build_warmup_graph())
    parallel = joblib.Parallel(jobs, backend, return_as="generator_unordered", max_nbytes=None)
    try:
        # Ctrl-C signals the whole process group, and each worker would print a traceback.
        with ignore_interrupt() if backend == "loky" else nullcontext():
            results = parallel(joblib.delayed(_run_local_task)(embed, *task) for task in tasks)
        yield from results
    except BrokenExecutor as error:
        raise ChildProcessError(
            "a worker process was killed, most likely for lack of memory; try fewer jobs (--jobs)"
        ) from error
