"""Every process of a job that is stopped has KillWait to end, whatever becomes of its parent."""
import pytest

from harness import LAB_CONFIG, process_state, wait_until

PREEMPTING = """NodeName=n1 CPUs=1
PreemptType=preempt/partition_prio
PartitionName=low Nodes=n1 Default=YES PriorityTier=1 PreemptMode=CANCEL GraceTime={}
PartitionName=high Nodes=n1 PriorityTier=2
"""


def start_savers(cluster, command, *options, count=1, submit=("sbatch", "--parsable")):
    """On SIGTERM each waits at the gate, and then saves. Gives the job, and the ids of the savers' shells."""
    (cluster.work / "save").write_text(f"""
        rank=${{SLURM_PROCID:-0}}
        trap 'trap "" TERM; echo >told.$rank; {cluster.gate}; echo >saved.$rank; exit' TERM
        echo $PPID >up.$rank
        while :; do sleep 0.02; done""")
    script = f'#!/bin/sh\ncd {cluster.work}; [ "$SLURM_RESTART_COUNT" ] && exit; {command}\n'
    job = int(cluster.run(*submit, *options, stdin=script).split(".")[0])
    return job, [int(cluster.wait_text(f"up.{rank}")) for rank in range(count)]


def let_them_save(cluster, job, shells):
    wait_until(lambda: not any(map(process_state, shells)))
    for rank in range(len(shells)):
        cluster.wait_text(f"told.{rank}")
    assert cluster.queued(job, "%T") in ("RUNNING", "COMPLETING")
    cluster.open_gate()
    cluster.wait_done(job)
    assert len(list(cluster.work.glob("saved.*"))) == len(shells)
    return cluster.accounted(job, "State", "-X", "--duplicates")[0].split()[0]


@pytest.mark.parametrize("command, nodes", [("sh save; true", 1), ("srun sh -c 'sh save; true'; true", 1),
                                            ("srun sh -c 'sh save; true'; true", 3)])
@pytest.mark.parametrize("order, state", [("scancel {}", "CANCELLED"), ("scontrol requeue {}", "REQUEUED")])
def test_a_program_saves_its_work_after_its_shell_has_died(lab, command, nodes, order, state):
    job, shells = start_savers(lab, command, "-N", nodes, count=nodes)
    lab.run(*order.format(job).split())
    assert let_them_save(lab, job, shells) == state


@pytest.mark.parametrize("command, nodes", [("sh save; true", 1), ("srun sh -c 'sh save; true'; true", 2)])
def test_a_program_saves_its_work_at_the_time_limit(lab, command, nodes):
    # Only qsub takes a limit of less than a minute.
    job, shells = start_savers(lab, command, "-l", f"nodes={nodes},walltime=5", count=nodes,
                               submit=("qsub", "-V"))
    assert let_them_save(lab, job, shells) == "TIMEOUT"


def test_a_step_that_is_cancelled_alone_has_its_time(lab):
    job, shells = start_savers(lab, "srun sh -c 'sh save; true'", "-N2", count=2)
    lab.run("scancel", f"{job}.0")
    assert let_them_save(lab, job, shells) == "FAILED"


@pytest.mark.parametrize("command", ["sh save; true", "srun sh -c 'sh save; true'; true"])
@pytest.mark.parametrize("grace_s", [0, 600])
def test_a_preempted_program_saves_its_work(make_cluster, command, grace_s):
    cluster = make_cluster(PREEMPTING.format(grace_s)).up()
    job, shells = start_savers(cluster, command)
    cluster.submit("-p", "high", "--wrap", "true")
    assert let_them_save(cluster, job, shells) == "PREEMPTED"


def test_tasks_keep_their_time_when_their_srun_is_killed_meanwhile(lab):
    job, shells = start_savers(lab, "srun sh -c 'sh save; true' & echo $! >srun; wait", "-N2", count=2)
    lab.run("scancel", job)
    lab.wait_text("told.0")
    lab.wait_text("told.1")
    lab.run("sh", "-c", "kill -9 $(cat srun)")
    assert let_them_save(lab, job, shells) == "CANCELLED"


@pytest.mark.parametrize("command", ["sh save; true", "srun sh -c 'sh save; true'; true"])
def test_what_is_left_after_kill_wait_is_killed(make_cluster, command):
    cluster = make_cluster(LAB_CONFIG + "KillWait=1\n").up()
    job, _ = start_savers(cluster, command)
    cluster.run("scancel", job)
    cluster.wait_state(job, "CANCELLED")
    assert not list(cluster.work.glob("saved.*"))
