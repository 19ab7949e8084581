"""Tests kill -9 of the daemons in the middle of thousands of submissions."""
import collections
import random

import pytest

from harness import SANITIZED, wait_until

CONFIG = "NodeName=n1 CPUs=8 RealMemory=8000\n"
SUBMITTERS, JOBS_EACH, KILLS = (3, 80, 3) if SANITIZED else (3, 350, 12)


def count_lines(path):
    return path.read_text().count("\n") if path.exists() else 0


@pytest.mark.parametrize("victims", [["controller"], ["agent-n1"], ["controller", "agent-n1"]], ids="+".join)
def test_no_job_is_lost_or_run_twice_and_no_id_is_reused(make_cluster, victims):
    cluster = make_cluster(CONFIG).up()
    survivor = cluster.submit("--wrap", f"echo up >started; {cluster.gate}; exit 7")
    cluster.wait_text("started")
    # Each line of `acks` is a mark and the id that sbatch gave for it. A job writes the same pair to `runs`.
    loop = """for mark in $(seq $1 $2); do
                id=$(sbatch --parsable -o /dev/null --wrap "echo $mark \\$SLURM_JOB_ID >>runs") &&
                  echo $mark $id >>acks
              done; true"""
    submitters = [cluster.start("sh", "-c", loop, "sh", n * JOBS_EACH, (n + 1) * JOBS_EACH - 1, stderr=None)
                  for n in range(SUBMITTERS)]
    acks, runs = cluster.work / "acks", cluster.work / "runs"
    dice, kills = random.Random(1), 0
    while kills < KILLS:
        goal = count_lines(acks) + dice.randrange(10, 70)
        wait_until(lambda: count_lines(acks) >= goal or all(each.poll() is not None for each in submitters))
        if count_lines(acks) < goal:
            break
        cluster.kill(*victims)
        cluster.up()
        kills += 1
    for submitter in submitters:
        submitter.communicate()
    cluster.open_gate()
    wait_until(lambda: not cluster.run("squeue", "-h"))

    acknowledged, ran = acks.read_text().splitlines(), collections.Counter(runs.read_text().splitlines())
    ids = [line.split()[1] for line in acknowledged]
    assert kills >= 3 and len(acknowledged) > SUBMITTERS * JOBS_EACH // 2
    assert len(set(ids)) == len(ids)
    assert {ran[line] for line in acknowledged} == {1}
    assert len({line.split()[0] for line in ran}) == sum(ran.values())
    history = cluster.run("sacct", "-nPXD", "-S", "now-1hour", "-o", "JobID,State,ExitCode").splitlines()
    completed = [f"{line.split()[1]}|COMPLETED|0:0" for line in ran]
    assert sorted(history) == sorted([f"{survivor}|FAILED|7:0", *completed])


def test_sbatch_wait_rides_through_a_crash(make_cluster):
    cluster = make_cluster(CONFIG).up()
    waiter = cluster.start("sbatch", "--wait", "--wrap", f"echo up >started; {cluster.gate}; exit 5")
    cluster.wait_text("started")
    cluster.kill("controller", "agent-n1")
    cluster.open_gate()
    cluster.up()
    waiter.communicate()
    assert waiter.returncode == 5
