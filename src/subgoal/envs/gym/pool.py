"""Shares the copies of an environment among workers."""

from collections.abc import Sequence
from contextlib import closing

from subgoal.envs.gym.copies import Copies, Job, Raw, stack
from subgoal.envs.gym.maker import Maker
from subgoal.envs.gym.worker import Channel, Worker


class Pool:
    """Results do not depend on the number of workers, since every reset carries its own seed."""

    def __init__(self, local: Copies, workers: int) -> None:
        self._local = local
        self._workers = [Worker(serve, local.make, local.flags) for _ in range(workers)]

    def run(self, jobs: Sequence[Job]) -> Raw:
        if not self._workers:
            return stack(self._local.run(jobs))
        shares: dict[Worker, list[Job]] = {}
        for job in jobs:
            shares.setdefault(self._workers[job[0] % len(self._workers)], []).append(job)
        for worker, share in shares.items():
            worker.send(share)
        rows = {
            job[0]: row for worker, share in shares.items() for job, row in zip(share, worker.receive(), strict=True)
        }
        return stack([rows[number] for number, _ in jobs])

    def close(self) -> None:
        for worker in self._workers:
            worker.close()


def serve(channel: Channel, make: Maker, flags: tuple[str, ...]) -> None:
    with closing(Copies(make, flags, {})) as copies:
        while True:
            channel.send(copies.run(channel.receive()))
