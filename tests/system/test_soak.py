"""`make soak` runs mixed jobs of several users while daemons are killed at random. Nothing may be lost or
leak.

Killing a daemon hides its leaks. So the soak has three phases, and two of them each spare one kind of
daemon.
"""
import collections
import os
import pwd
import random
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import free_address, wait_until
from soak_jobs import JobLog, Submitter

SECONDS = float(os.environ.get("SOAK_SECONDS", 900))
SEED = int(os.environ.get("SOAK_SEED", 1))
MEAN_S_BETWEEN_KILLS = 1.5
MEMORY_SLACK_KIB = 1024  # SQLite's cache takes some thousands of jobs to fill.
KINDS = ("controller", "agent", "shepherd", "relay")
LASTING_SPOOL_FILES = ("id", "claims", "live", "agent.sock", "steps.sock")

CONFIG = """\
MinJobAge=2
KillWait=1
DefMemPerCPU=100
NodeName=n[1-2] CPUs=8 RealMemory=4000
"""


class Site:
    """Two local nodes, two that have joined, and a login node."""

    def __init__(self, cluster):
        # as_user runs a private copy of the programs, which tells this cluster's processes from all others.
        self.head = cluster.as_user(pwd.getpwuid(0))
        self.head.up("--listen", free_address())
        far = [self.head.join(name, "--cpus=8", "--mem=4000") for name in ("far1", "far2")]
        self.door = self.head.join("door", "--login")
        self.machines = {"controller": self.head, "agent-n1": self.head, "agent-n2": self.head,
                         **{f"agent-{node.name}": node for node in (*far, self.door)}}
        self.kills = collections.Counter()
        self.cgroup_prefixes = set(re.findall(r"rota-[0-9a-f]{12}-",
                                              self.head.run("srun", "-N4", "cat", "/proc/self/cgroup")))

    def is_ours(self, pid, program):
        try:
            return (os.readlink(f"/proc/{pid}/exe") == f"{self.head.root}/libexec/rota-{program}"
                    and Path(f"/proc/{pid}/comm").read_text() != "rota-forker\n")
        except OSError:
            return False

    def processes(self, program):
        return [int(pid) for pid in os.listdir("/proc") if pid.isdigit() and self.is_ours(pid, program)]

    def kill_one(self, kind, rng):
        if daemons := [name for name in self.machines if name.startswith(kind)]:
            daemon = rng.choice(daemons)
            self.machines[daemon].kill(daemon)
            time.sleep(rng.choice([0, 0, 0.5, 2]))  # Some jobs should end while the daemon is away.
            self.machines[daemon].up()
        elif pids := self.processes(kind):
            try:
                os.kill(rng.choice(pids), signal.SIGKILL)
            except ProcessLookupError:
                return
        else:
            return
        self.kills[kind] += 1

    def storm(self, submitters, kinds, seconds, rng):
        end = time.monotonic() + seconds
        with ThreadPoolExecutor(len(submitters)) as threads:
            working = [threads.submit(submitter.work_until, end) for submitter in submitters]
            while time.monotonic() < end:
                time.sleep(rng.uniform(0, 2 * MEAN_S_BETWEEN_KILLS))
                self.kill_one(rng.choice(kinds), rng)
        for work in working:
            work.result()

    def cgroups(self):
        mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines()
                  if " cgroup" in line]
        homes = {line.split(":", 2)[2] for line in Path("/proc/self/cgroup").read_text().splitlines()}
        return [group for mount in mounts for home in homes for prefix in self.cgroup_prefixes
                for group in Path(mount + home).glob(f"{prefix}*")]

    def leftovers(self):
        spooled = [path for machine in set(self.machines.values())
                   for path in machine.dir.glob("local/spool-*/*") if path.name not in LASTING_SPOOL_FILES]
        return [*self.processes("shepherd"), *self.processes("relay"), *self.cgroups(), *spooled]

    def jobs(self):
        """Returns the jobs that squeue lists, and deletes any that a killed shepherd has left in Eqw."""
        lines = self.head.run("squeue", "-h", "-t", "all", "-o", "%i %T %r").splitlines()
        for line in lines:
            if line.endswith("PENDING JobHeldUser"):
                self.head.run("scancel", line.split()[0])
        return lines

    def settle(self):
        """Waits until the cluster has nothing to do, and its jobs have left nothing behind."""
        for look in self.jobs, self.leftovers:
            try:
                wait_until(lambda: not look())
            except AssertionError:
                pytest.fail(f"these {look.__name__} stay: {look()}")
        assert self.head.run("sinfo", "-h", "-o", "%D %T") == "4 idle"

    def footprints(self, kind):
        """Returns the KiB of memory and the count of open descriptors, for each daemon of a kind."""
        def footprint(pid):
            memory = re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
            return int(memory[1]), len(os.listdir(f"/proc/{pid}/fd"))
        # The links of the last commands need time to close, and nothing shows when they have closed.
        time.sleep(1)
        return {name: footprint(machine.pid(name)) for name, machine in self.machines.items()
                if name.startswith(kind)}


def measure_growth(site, submitters, spared, rng):
    """Runs one phase of the soak. The first half of the phase fills the caches and buffers."""
    readings = []
    for _ in range(2):
        site.storm(submitters, [kind for kind in KINDS if kind != spared], SECONDS / 6, rng)
        site.settle()
        readings.append(site.footprints(spared))
    for daemon, (memory, descriptors) in readings[0].items():
        memory_after, descriptors_after = readings[1][daemon]
        print(f"{daemon}: {memory} to {memory_after} KiB, {descriptors} to {descriptors_after} descriptors")
        if memory_after > memory + MEMORY_SLACK_KIB or descriptors_after > descriptors:
            yield f"{daemon} has grown"


@pytest.mark.slow
def test_nothing_is_lost_doubled_or_leaked(make_cluster, users):
    site, rng = Site(make_cluster(CONFIG)), random.Random(SEED)
    job_log = JobLog(site.head)
    seats = site.head, site.head.as_user(users[0]), site.door.as_user(users[1])
    submitters = [Submitter(seat, job_log, random.Random(rng.random())) for seat in seats]

    site.storm(submitters, KINDS, SECONDS / 3, rng)
    site.settle()
    problems = [problem for spared in ("controller", "agent")
                for problem in measure_growth(site, submitters, spared, rng)]
    print(f"kills: {dict(site.kills)}")
    problems += job_log.audit(excused=site.kills["shepherd"] + site.kills["relay"])
    assert not problems, "\n".join(problems)
    assert set(site.kills) == set(KINDS), "too short to kill every kind of daemon"
