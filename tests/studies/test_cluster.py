"""A real Dask scheduler and worker processes, all on 127.0.0.1."""

import subprocess
import sys
import time
from pathlib import Path

import distributed
import pytest

import sim
from sim.execution import workers
from tests.support import DUEL, EXAMPLES, SIM, assert_same_tables

pytestmark = pytest.mark.slow

SCHEDULER = """
import asyncio, distributed
async def serve():
    here = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    async with distributed.Scheduler(port=0, **here) as scheduler:
        print(scheduler.address, flush=True)
        await scheduler.finished()
asyncio.run(serve())
"""
WORKER = """
import asyncio, sys, distributed, sim.version
sim.version.__version__ += sys.argv[2]
async def work():
    here = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "dashboard": False}
    async with distributed.Worker(sys.argv[1], nthreads=1, local_directory=".", **here) as worker:
        await worker.finished()
asyncio.run(work())
"""


class Farm:
    def __init__(self, address):
        self.address, self.workers = address, []

    def hire(self, *versions):
        """Each worker has a folder of its own, so nothing can pass by disk."""
        for suffix in versions:
            (folder := Path(f"worker-{len(self.workers)}")).mkdir()
            command = [sys.executable, "-c", WORKER, self.address, suffix]
            self.workers.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(len(self.workers), timeout=120)

    def dismiss(self):
        for worker in self.workers:
            worker.kill()
            worker.wait()


@pytest.fixture
def farm():
    here = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(
        n_workers=0, scheduler_kwargs={"dashboard": False}, **here
    ) as ours:
        farm = Farm(ours.scheduler_address)
        yield farm
        farm.dismiss()


def test_the_numbers_are_the_same_though_a_worker_is_killed(farm):
    options = {"sweep": "fight.foes.goblin=1..4", "trials": 10_000_000}
    local, killed_at = sim.run(DUEL, **options), []
    farm.hire("", "")

    def kill_one(done, total, stage):
        if done > total / 10 and not killed_at:
            killed_at.append(done / total)
            farm.workers[0].kill()

    remote = sim.run(DUEL, scheduler=farm.address, progress=kill_one, **options)
    assert killed_at[0] < 0.9
    assert_same_tables(remote, local)


def test_every_kind_of_work_travels(farm, monkeypatch):
    farm.hire("")
    jobs, submit = [], workers.Cluster.submit
    monkeypatch.setattr(workers.Cluster, "submit", lambda *given: jobs.append(1) or submit(*given))
    small_cells = {"sweep": "pool.difficulty=1..504", "trials": 100}
    sim.diff({"pool": "7k4"}, {"pool": "6k4"}, scheduler=farm.address, **small_cells)
    assert len(jobs) < 100
    for study, arguments, options in [
        (sim.compare, [EXAMPLES / "fighter-builds.yaml"], {"trials": 1000}),
        (sim.diff, [{"pool": "7k4"}, {"pool": "6k4"}], {"trials": 1000}),
        (sim.run, [DUEL], {"method": "exact"}),
        (sim.run, [DUEL], {"set": {"fight.foes.goblin": 2}, "play": "best", "trials": 1000}),
    ]:
        assert_same_tables(
            study(*arguments, scheduler=farm.address, **options), study(*arguments, **options)
        )
    saving = {"trials": 5000, "save_trials": True}
    remote = sim.run(DUEL, scheduler=farm.address, out="remote", **saving)
    assert remote.trials.collect().equals(sim.run(DUEL, out="local", **saving).trials.collect())


def test_a_worker_on_another_version_is_refused(farm, cli):
    farm.hire(".post1")
    ran = cli("run", DUEL, "--scheduler", farm.address)
    assert ran.status == 3
    assert f"version {sim.__version__}.post1" in ran.err


def test_a_cluster_without_workers_is_a_fault(farm, cli, monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE_SECONDS", 0.2)
    ran = cli("run", DUEL, "--scheduler", farm.address)
    assert (ran.status, "no workers" in ran.err) == (3, True)


def test_a_worker_that_joins_late_is_counted(farm, monkeypatch):
    """The count of threads decides how many jobs are handed out at once."""
    monkeypatch.setattr(workers, "_RECOUNT_SECONDS", 0)
    farm.hire("")
    cluster = workers.Cluster(farm.address)
    before = cluster.threads()
    farm.hire("")
    assert (before, cluster.threads()) == (1, 2)
    cluster.close()


def test_a_lost_scheduler_is_one_line_and_no_traceback():
    piped = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", SCHEDULER], **piped) as scheduler:
        farm = Farm(scheduler.stdout.readline().strip())
        command = ["run", DUEL, "--trials", "10000M", "--out", "lost", "--scheduler", farm.address]
        try:
            farm.hire("")
            with subprocess.Popen([*SIM, *command], **piped) as run:
                while run.poll() is None and not list(Path("lost").glob("unfinished/counts-*")):
                    time.sleep(0.01)
                scheduler.kill()
                _, said = run.communicate()
        finally:
            scheduler.kill()
            farm.dismiss()
    assert (run.returncode, "lost the cluster" in said, "Traceback" in said) == (3, True, False), (
        said
    )
