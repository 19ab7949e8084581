"""Tests jobs that ask for no memory: what they may use, what they count for, and what they are told."""
import json
import os

import pytest

from cgroups import container
from harness import wait_until

MIB = 1 << 20
NODE = "NodeName=n1 CPUs=8 RealMemory=400\n"

each_way = pytest.mark.parametrize("way", ["auto", "none"])


def start(make_cluster, way="auto", config=NODE):
    cluster = make_cluster(config)
    cluster.env["ROTA_CGROUPS"] = way
    return cluster.up()


def hog(mib, name, more_mib=0):
    """Returns a command that holds `mib` until the file NAME.go appears.

    The command then takes `more_mib`, and ends once NAME.end exists.
    """
    pause = "select undef, undef, undef, 0.02 until -e q({}.{})".format
    return (f"exec perl -e '$x = q(x); $x x= {mib} << 20; system q(echo >{name}); {pause(name, 'go')}; "
            f"$y = q(y); $y x= {more_mib} << 20; system q(echo >{name}.more); {pause(name, 'end')}'")


def hold(cluster, mib, name, *options, more_mib=0):
    job = cluster.submit(*options, "--wrap", hog(mib, name, more_mib))
    cluster.wait_text(name)
    return job


def tell(cluster, *names):
    for name in names:
        (cluster.work / name).touch()


def ending(cluster, job):
    cluster.wait_done(job)
    return cluster.accounted(job, "State", "-X")[0]


def assert_completes(cluster, job, name):
    tell(cluster, f"{name}.go", f"{name}.end")
    assert ending(cluster, job) == "COMPLETED"


def assert_killed(cluster, job, words):
    assert ending(cluster, job) == "OUT_OF_MEMORY"
    findings = json.loads(cluster.run("rota", "why", "--json", job))["findings"]
    assert [words in finding["text"] for finding in findings if finding["code"] == "out_of_memory"] == [True]


def wait_counted(cluster, mib):
    """Waits until the controller sees too little free memory for a job of that size."""
    def is_in_the_way():
        probe = cluster.submit("--hold", f"--mem={mib}", "--wrap", "true")
        told = cluster.run("rota", "why", probe)
        cluster.run("scancel", probe)
        return "short of memory" in told
    wait_until(is_in_the_way)


@each_way
def test_it_may_use_only_what_is_unreserved(make_cluster, way):
    cluster = start(make_cluster, way)
    neighbour = hold(cluster, 50, "neighbour", "--mem=300")
    greedy = cluster.submit("--wrap", hog(150, "greedy"))
    assert_killed(cluster, greedy, "reserved no memory, so it could use only the 100 MiB")
    assert "the job reserved no memory" in cluster.output_of(greedy)
    assert_completes(cluster, hold(cluster, 60, "modest"), "modest")
    assert_completes(cluster, neighbour, "neighbour")


@each_way
def test_its_limit_falls_and_rises_as_others_come_and_go(make_cluster, way):
    cluster = start(make_cluster, way)
    early = hold(cluster, 1, "early", more_mib=200)
    neighbour = hold(cluster, 1, "neighbour", "--mem=300")
    late = hold(cluster, 1, "late", more_mib=200)
    tell(cluster, "early.go")
    assert_killed(cluster, early, "other jobs left")
    assert_completes(cluster, neighbour, "neighbour")
    assert_completes(cluster, late, "late")


@each_way
def test_of_several_that_use_too_much_together_the_largest_is_killed(make_cluster, way):
    cluster = start(make_cluster, way)
    large = hold(cluster, 280, "large")
    small = hold(cluster, 150, "small")
    assert_killed(cluster, large, "first to be killed")
    assert_completes(cluster, small, "small")


@each_way
def test_it_counts_at_its_measured_use_across_restarts(make_cluster, way):
    cluster = start(make_cluster, way)
    user = hold(cluster, 200, "user")
    wait_counted(cluster, 250)
    assert "AllocMem=0" in cluster.run("scontrol", "show", "node", "n1")
    assert ending(cluster, cluster.submit("--mem=150", "--wrap", "true")) == "COMPLETED"
    waiter = cluster.submit("--mem=250", "--wrap", "true")
    wait_until(lambda: f"Job {user} holds 2" in cluster.run("rota", "why", waiter))
    for daemons in ["controller"], ["agent-n1"], ["controller", "agent-n1"]:
        cluster.kill(*daemons)
        cluster.up()
        assert f"Job {user} holds 2" in cluster.run("rota", "why", waiter)
    assert_completes(cluster, user, "user")
    assert ending(cluster, waiter) == "COMPLETED"


def test_it_waits_while_all_memory_is_reserved(make_cluster):
    cluster = start(make_cluster)
    whole = hold(cluster, 1, "whole", "--mem=0")
    job = cluster.submit("--wrap", hog(100, "job"))
    assert "short of memory" in cluster.run("rota", "why", job)
    assert_completes(cluster, whole, "whole")
    assert_completes(cluster, job, "job")


@each_way
@pytest.mark.parametrize("limit", ["MaxMemPerNode=100", "MaxMemPerCPU=50"])
def test_it_obeys_its_partitions_maximum(make_cluster, way, limit):
    cluster = start(make_cluster, way, f"{NODE}PartitionName=p Nodes=n1 {limit}\n")
    assert_killed(cluster, cluster.submit("-c2", "--wrap", hog(150, "over")), "100 MiB that partition p")
    assert_completes(cluster, hold(cluster, 70, "under", "-c2"), "under")
    assert "Out Of Memory" in cluster.attempt("srun", "-c2", "sh", "-c", hog(150, "step")).stderr


@each_way
def test_jobs_under_one_quota_obey_it_together(make_cluster, way):
    cluster = start(make_cluster, way, "NodeName=n[1-2] CPUs=4 RealMemory=1000\n")
    cluster.run("sacctmgr", "-i", "modify", "qos", "normal", "set", "MaxTRESPerUser=mem=200")
    assert_killed(cluster, cluster.submit("--wrap", hog(250, "alone")), "200 MiB that was left under")
    large = hold(cluster, 140, "large", "-w", "n1")
    small = hold(cluster, 90, "small", "-w", "n2")
    assert_killed(cluster, large, "memory quota")
    assert_completes(cluster, small, "small")


def test_a_step_that_passes_its_own_request_is_told_that(make_cluster):
    cluster = start(make_cluster)
    job = cluster.submit("--wrap", f"srun --mem=30 sh -c \"{hog(60, 'step').replace('$', chr(92) + '$')}\"")
    assert_killed(cluster, job, f"Step {job}.0 (sh) ran out")


@pytest.fixture
def small_machine():
    """List this fixture before make_cluster, so that its cgroup outlasts the clusters inside."""
    with container("memory", {"memory.limit_in_bytes": 380 * MIB, "memory.swappiness": 0}) as enter:
        yield enter


@each_way
def test_when_the_machine_runs_out_it_goes_first_and_nobody_is_blamed(small_machine, make_cluster, way):
    if way == "none" and os.geteuid():
        pytest.skip("only root may be able to read the kernel's log")
    cluster = make_cluster(NODE)
    cluster.run(*small_machine, "rota", "up", "--config", cluster.config, "--local-nodes",
                env={"ROTA_CGROUPS": way})
    reserved = hold(cluster, 200, "reserved", "--mem=300")
    unreserved = hold(cluster, 60, "unreserved")
    for job, name, mib, words in [(unreserved, "first", 130, "first to be killed when its node ran out"),
                                  (reserved, "second", 185, "within its 300 MiB")]:
        outsider = cluster.start(*small_machine, "sh", "-c", hog(mib, name))
        try:
            assert_killed(cluster, job, words)
        finally:
            outsider.kill()
            outsider.communicate()
    assert "not at fault" in cluster.run("rota", "why", reserved)
