"""Tests nodes that share a machine, or that have only a part of the machine's CPU time."""
import os

import pytest

from cgroups import container

OWN_CPUS = os.sched_getaffinity(0)

pytestmark = pytest.mark.skipif(len(OWN_CPUS) < 2, reason="it takes two CPUs")


def cpus_of_a_job(cluster, *options):
    """Returns the number of hardware threads on which a job of one CPU may run."""
    return int(cluster.run("srun", *options, "nproc"))


def is_bound(cluster, *options):
    return cluster.run("srun", *options, "sh", "-c", "echo $ROTA_TASK_CPUS") != ""


def test_nodes_that_offer_a_part_of_their_machine_are_not_bound(make_cluster):
    for cluster in make_cluster().listen(), make_cluster().listen():
        if cluster.run("sinfo", "-h", "-o", "%c") == "1":
            pytest.skip("it takes two cores")
        cluster.join("part", "--cpus", "1")
        assert cpus_of_a_job(cluster) == len(OWN_CPUS)


def test_only_the_first_node_to_offer_a_whole_machine_is_bound(make_cluster):
    if len(OWN_CPUS) < os.cpu_count():
        pytest.skip("this test has only a part of the machine")
    cluster = make_cluster().listen()
    cluster.join("first")
    cluster.join("second")
    assert is_bound(cluster, "-w", "first")
    assert cpus_of_a_job(cluster, "-w", "second") == len(OWN_CPUS)


def test_nodes_that_are_given_cpus_of_their_own_are_bound_to_them(make_cluster):
    cluster = make_cluster().listen()
    for name, cpu in ("low", min(OWN_CPUS)), ("high", max(OWN_CPUS)):
        cluster.machine(name).run("taskset", "-c", cpu, "rota", "join", cluster.run("rota", "token"),
                                  "--name", name)
        assert cluster.run("srun", "-w", name, "printenv", "ROTA_TASK_CPUS") == str(cpu)


@pytest.fixture
def quota():
    """List this fixture before make_cluster, so that its cgroup outlasts the clusters inside."""
    with container("cpu", {"cpu.cfs_period_us": 100000, "cpu.cfs_quota_us": 150000}) as enter:
        yield enter


def test_a_cpu_quota_limits_what_a_node_offers_and_names_no_cores(quota, make_cluster):
    cluster = make_cluster()
    cluster.run(*quota, "rota", "up")
    assert cluster.run("sinfo", "-h", "-o", "%c") == "1"
    assert cpus_of_a_job(cluster) == len(OWN_CPUS)
