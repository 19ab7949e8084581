"""Tests jobs whose start is held up by a file system that hangs."""
from pathlib import Path

import pytest

from harness import process_state, wait_until
from hung_mount import HungMount


@pytest.fixture
def cluster(make_cluster):
    cluster = make_cluster("NodeName=n1 CPUs=2 RealMemory=4000\nPartitionName=all Nodes=n1\n").up()
    (cluster.root / "remote").mkdir()
    return cluster


def status_of(pid, key):
    return Path(f"/proc/{pid}/status").read_text().partition(f"\n{key}:")[2].split()[0]


def release_into(mount, cluster, job):
    cluster.run("scontrol", "release", job)
    return wait_until(lambda: mount.caller, "the job to use the mount")


def has_free_shepherd(pid):
    """A shepherd that waits for a vfork is in state D."""
    return process_state(status_of(pid, "PPid")) == "S"


def is_being_killed(pid):
    return int(status_of(pid, "SigPnd"), 16)


@pytest.mark.parametrize("is_cancelled", [True, False])
def test_a_job_starts_after_the_hang_only_if_it_is_still_wanted(cluster, is_cancelled):
    (cluster.work / "out").write_text("older text\n")
    job = cluster.submit("--hold", "-D", cluster.root / "remote", "-o", cluster.work / "out", "--wrap",
                         "echo ran")
    with HungMount(cluster.root / "remote") as mount:
        child = release_into(mount, cluster, job)
        wait_until(lambda: is_being_killed(child) or has_free_shepherd(child))
        if not is_being_killed(child):
            pytest.skip("the job did not start with a vfork")
        if is_cancelled:
            cluster.run("scancel", job)
            # The agent passes the cancellation on before it starts a later job.
            cluster.run("sbatch", "--wait", "--wrap", "true")
    cluster.wait_state(job, "CANCELLED" if is_cancelled else "COMPLETED")
    assert (cluster.work / "out").read_text() == ("older text\n" if is_cancelled else "ran\n")


def test_an_interpreter_that_hangs_does_not_hold_the_shepherd(cluster):
    (cluster.work / "script").write_text(f"#!/usr/bin/../..{cluster.root}/remote/sh\n")
    job = cluster.submit("--hold", "script")
    with HungMount(cluster.root / "remote") as mount:
        child = release_into(mount, cluster, job)
        wait_until(lambda: has_free_shepherd(child))
        cluster.run("scancel", job)
        wait_until(lambda: is_being_killed(child))
    cluster.wait_state(job, "CANCELLED")
