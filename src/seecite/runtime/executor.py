"""Running one function over many jobs: here, or on a Ray cluster."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from seecite.core.errors import SeeciteError, UsageError, first_line


def run_jobs[Job, Result](work: Callable[[Job], Result], jobs: Iterable[Job], address: str | None) -> Iterator[Result]:
    """Runs `work` on each job, on the Ray cluster at `address` if there is one, and yields the results in order.

    Ray runs a job again if its worker dies, so `work` must write nothing itself.
    """
    if address is None:
        yield from map(work, jobs)
        return
    ray = _connect(address)
    resources = ray.cluster_resources()
    needs = {"num_gpus": 1} if resources.get("GPU") else {"num_cpus": 1}
    workers = int(resources.get("GPU") or resources.get("CPU") or 1)
    # With GPUs, Ray would otherwise start a fresh process for every job, and load the models again.
    remote = ray.remote(**needs, max_calls=0, max_retries=5)(_run)
    pickled_work = ray.put(ray.cloudpickle.dumps(work))
    running: deque[Any] = deque()

    def next_result() -> Any:
        try:
            return ray.get(running.popleft())
        except ray.exceptions.RayError as error:
            if isinstance(cause := getattr(error, "cause", None), SeeciteError):
                raise cause from None
            raise SeeciteError(f"A job failed on the cluster ({first_line(cause or error)}).") from error

    try:
        for job in jobs:
            running.append(remote.remote(pickled_work, job))
            if len(running) >= 4 * workers:
                yield next_result()
        while running:
            yield next_result()
    finally:
        for job_in_flight in running:
            ray.cancel(job_in_flight)


def _run(pickled_work: bytes, job: Any) -> Any:
    return _unpickled(pickled_work)(job)


@lru_cache(maxsize=1)
def _unpickled(pickled_work: bytes) -> Any:
    """The function, unpickled once in each worker, so that what it opens or loads is there for its next job."""
    return pickle.loads(pickled_work)


def _connect(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ImportError:
        raise UsageError("--ray needs the extra `ray`. Install seecite with it, as in '.[ray]'.") from None
    try:
        if not ray.is_initialized():
            ray.init(address, logging_level="error", log_to_driver=False)
    except (ConnectionError, ValueError) as error:
        raise SeeciteError(f"There is no Ray cluster at {address} ({first_line(error)}). Start one.") from error
    return ray
