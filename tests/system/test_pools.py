"""Tests pools that grow and shrink. Their machines are processes on this host."""
import contextlib
import json
import os
import random
import signal
import time
from pathlib import Path

import pytest

from harness import Cluster, free_address, wait_until
from pools import Cloud, findings, status, wait_empty


@pytest.fixture
def head(make_cluster):
    """Gives a cluster that has no node that takes jobs."""
    return make_cluster().listen()


def test_an_empty_pool_grows_for_an_array_and_returns_to_zero(head):
    cloud = Cloud(head, "burst", "MaxNodes=4", "Features=fast", "Price=3600")
    assert head.run("sinfo", "-h", "-n", "burst-[1-4]", "-o", "%N %T") == "burst-[1-4] idle~"
    assert "not responding" not in head.run("rota", "status")
    assert "at most 2" in head.refusal("sbatch", "-C", "fast", "-c", "3", "--wrap", "true")
    job = head.submit("-C", "fast", "-a", "1-5", "--wrap", head.gate)
    head.wait_state(job, "RUNNING")
    assert cloud.made() == ["burst-1", "burst-2", "burst-3"]
    assert "jobs run on" in head.refusal("rota", "pool", "remove", "burst")
    head.open_gate()
    wait_empty(head, "burst")
    assert not cloud.machines() and "burst" not in head.run("rota", "members")

    by_job = json.loads(head.run("rota", "report", "--by", "job", "--json"))
    assert len(by_job["rows"]) == 5
    assert by_job["total"]["cost"] == pytest.approx(by_job["total"]["cpu_hours"] * 1800, abs=0.01)
    assert 0 < by_job["total"]["cost"] < status(head, "burst")["spent"]
    assert "COST" in head.run("rota", "report")


def test_a_token_lets_one_machine_join_and_rota_down_returns_it(head):
    cloud = Cloud(head, "warm", "MinNodes=1", "MaxNodes=2")
    head.wait_node("warm-1", "idle")
    second = head.attempt("sh", next(cloud.dir.glob("boot.*")))
    assert second.returncode and "used up" in second.stderr
    head.run("rota", "down")
    assert not cloud.machines()


def test_failing_and_hanging_providers_are_explained_and_passed_over(head):
    # gawk switches its streams to appending, and the provider's error message must survive that.
    complain = "awk 'BEGIN {}'; echo no capacity in zone b >&2; exit 1"
    Cloud(head, "spot", "MaxNodes=1", "Weight=1", fault=complain)
    Cloud(head, "stuck", "MaxNodes=1", "Weight=2", "CallTimeout=0:01", fault="sleep 600")
    job = head.submit("--wrap", "echo $SLURM_JOB_NODELIST")
    wait_until(lambda: all(text in findings(head, job) for text in ("no capacity", "did not end within")))
    assert "spot: start failed: no capacity in zone b" in head.run("rota", "pool", "status")
    Cloud(head, "sure", "MaxNodes=1", "Weight=3")
    assert head.output_of(job) == "sure-1\n"


def test_a_crash_during_a_start_neither_doubles_nor_leaks_the_machine(head):
    cloud = Cloud(head, "burst", "MaxNodes=3", fault=f"echo >>entered; {head.gate}")
    job = head.submit("--wrap", "true")
    wait_until((cloud.dir / "entered").exists)
    stray = cloud.dir / (status(head, "burst")["nodes"][0]["machine"].rpartition("-")[0] + "-7")
    stray.write_text("0")
    head.kill("controller")
    head.up()
    wait_until(lambda: not stray.exists(), "the stray to be stopped")
    head.open_gate()
    head.wait_state(job, "COMPLETED")
    wait_empty(head, "burst")
    assert cloud.made() == ["burst-1"] and not cloud.machines()


def test_only_the_clusters_owner_adds_a_pool(make_cluster, users):
    cluster = make_cluster(f"Operators={users[0].pw_name}\n").listen()
    operator, user = map(cluster.as_user, users)
    Cloud(cluster, "burst", "MaxNodes=1")
    assert "who started" in operator.refusal("rota", "pool", "add", "mine", "Provider=/bin/sh")
    assert "operator" in user.refusal("rota", "pool", "pause", "burst")
    operator.run("rota", "pool", "pause", "burst")
    assert "paused" in findings(cluster, cluster.submit("--wrap", "true"))
    assert status(user, "burst")["state"] == "paused"


def test_a_pool_in_the_file_runs_its_own_commands_and_takes_notice(make_cluster):
    cluster = make_cluster("")
    work = cluster.work
    cluster.config.write_text(
        f'PoolName=vm Provider=command MaxNodes=1 CPUs=1 RealMemory=100 IdleTime=0 '
        f'Notice="rm {work}/notice" '
        'Start="cat >$ROTA_MACHINE; setsid sh $ROTA_MACHINE >log 2>&1 &" Stop="rm $ROTA_MACHINE" List=ls\n'
        "PartitionName=cloud Nodes=vm\n")
    cluster.listen().run("scontrol", "update", "NodeName=vm-1", "State=RESUME")
    job = cluster.submit("--wrap", f'[ "$SLURM_RESTART_COUNT" ] || {{ touch notice; {cluster.gate}; }}')
    cluster.wait_state(job, "COMPLETED")
    assert len(cluster.accounted(job, "State", "-XD")) == 2
    wait_empty(cluster, "vm")


def test_slurms_power_saving_programs_switch_a_node_off_and_on(make_cluster):
    cluster = make_cluster("")
    for name, command in ("on", "up"), ("off", "down"):
        (cluster.work / name).write_text(
            f"#!/bin/sh\necho {name} $1 >>{cluster.work}/switched\n"
            f"exec $ROTA_POOL_PROGRAM {command} --dir {cluster.root}/node0/state\n")
        (cluster.work / name).chmod(0o755)
    cluster.config.write_text(f"NodeName=c1 CPUs=1 RealMemory=100 State=CLOUD\nSuspendTime=1\n"
                              f"ResumeProgram={cluster.work}/on\nSuspendProgram={cluster.work}/off\n")
    cluster.run("rota", "up", "--config", cluster.config, "--listen", free_address())
    cluster.join("c1")
    wait_until(lambda: (cluster.work / "switched").exists())
    cluster.wait_node("c1", "idle~")
    cluster.wait_state(cluster.submit("--wrap", "true"), "COMPLETED")
    assert (cluster.work / "switched").read_text().startswith("off c1\non c1\n")


def tree_of(pid):
    children = []
    for path in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            children += path.read_text().split()
    return [pid] + [below for child in children for below in tree_of(int(child))]


def reclaim(machine, with_notice):
    """Takes a machine away. Without notice, all of its processes die at once, as in a power cut."""
    with contextlib.suppress(OSError, ValueError):
        pid, frozen = int(machine.read_text()), set()
        if machine.name not in Path(f"/proc/{pid}/cmdline").read_text():
            return
        if with_notice:
            return os.kill(pid, signal.SIGTERM)
        while fresh := set(tree_of(pid)) - frozen:
            for each in fresh:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(each, signal.SIGSTOP)
            frozen |= fresh
        for each in frozen:
            with contextlib.suppress(ProcessLookupError):
                os.kill(each, signal.SIGKILL)


def run_pipeline_under_fire(cluster: Cluster, stages, width, nodes, seconds_between_strikes):
    cloud = Cloud(cluster, "spot", f"MaxNodes={nodes}")
    marks = cluster.work / "marks"
    marks.mkdir()
    # The gate keeps the first jobs running until one machine has gone with notice and one without.
    script = (f"{cluster.gate}; for i in 1 2 3 4; do "
              "echo ${SLURM_RESTART_COUNT:-0} >>marks/$SLURM_JOB_NAME.$SLURM_ARRAY_TASK_ID; sleep 0.1; done")
    arrays = []
    for stage in range(stages):
        after = ["-d", f"aftercorr:{arrays[-1]}"] if arrays else []
        arrays.append(cluster.submit("-J", stage, "-a", f"1-{width}", *after, "--wrap", script))
    chance, reclaims = random.Random(1), 0
    while cluster.run("squeue", "-h"):
        busy = cluster.run("squeue", "-h", "-t", "R", "-o", "%N").split()
        targets = [node for node in status(cluster, "spot")["nodes"] if node["name"] in busy]
        if targets and reclaims < stages * width // 8:
            reclaim(cloud.dir / chance.choice(targets)["machine"], with_notice=reclaims % 2)
            reclaims += 1
        if reclaims == 2:
            cluster.open_gate()
        time.sleep(seconds_between_strikes if targets else 0.05)

    jobs = ",".join(map(str, arrays))
    assert cluster.accounted(jobs, "State", "-X") == ["COMPLETED"] * (stages * width)
    attempts = [[int(line) for line in path.read_text().split()] for path in marks.iterdir()]
    assert len(attempts) == stages * width and all(marks == sorted(marks) for marks in attempts)
    requeued = len(cluster.accounted(jobs, "State", "-XD")) - stages * width
    assert requeued
    print(f"{reclaims} reclaims, {requeued} attempts lost, {len(cloud.made())} machines")
    wait_empty(cluster, "spot")
    assert not cloud.machines()


def test_a_pipeline_survives_machines_that_die(make_cluster):
    run_pipeline_under_fire(make_cluster("SlurmdTimeout=2\n").listen(), 3, 6, 4, 0.3)


@pytest.mark.slow
def test_a_pipeline_of_500_jobs_survives_machines_that_die_throughout(make_cluster):
    run_pipeline_under_fire(make_cluster("SlurmdTimeout=4\n").listen(), 10, 50, 8, 1)
