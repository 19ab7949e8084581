"""A step's tasks get SIGTERM and KillWait when their node goes away, as a script does."""
import os
import signal

import pytest

from harness import process_state, wait_until
from terminals import Terminal
from test_kill_wait import start_savers
from test_spot import family, see_off, start_spot


def finish_saving(cluster, shells):
    """The savers' shells die of SIGTERM, and then each saver must still be able to save."""
    wait_until(lambda: not any(map(process_state, shells)))
    for rank in range(len(shells)):
        cluster.wait_text(f"told.{rank}")
    cluster.open_gate()
    for rank in range(len(shells)):
        cluster.wait_text(f"saved.{rank}")


@pytest.mark.parametrize("nodes", [1, 2])
@pytest.mark.parametrize("options", [[], ["--signal=B:URG@1"]])
def test_tasks_save_their_work_when_a_node_has_notice(make_cluster, nodes, options):
    head = make_cluster().listen()
    if nodes > 1:
        head.join("first", "--cpus=1")
    agent = start_spot(head, "--transient")
    _, shells = start_savers(head, "srun sh -c 'sh save; true'; touch done", "-N", nodes, *options,
                             count=nodes)
    agent.terminate()
    finish_saving(head, shells)
    see_off(agent)
    assert not (head.work / "done").exists()


@pytest.mark.parametrize("nodes", [1, 3])
def test_tasks_save_their_work_when_a_node_is_set_down(lab, nodes):
    job, shells = start_savers(lab, "srun sh -c 'sh save; true'; touch done", "-N", nodes, "-w", f"n{nodes}",
                               "--no-requeue", count=nodes)
    lab.run("scontrol", "update", f"NodeName=n{nodes}", "State=DOWN", "Reason=test")
    finish_saving(lab, shells)
    lab.wait_state(job, "NODE_FAIL")
    assert not (lab.work / "done").exists()


def test_a_script_does_not_go_on_when_its_tasks_die_of_another_nodes_notice(make_cluster):
    head = make_cluster().listen()
    head.join("first", "--cpus=1")
    agent = start_spot(head, "--transient")
    job = head.submit("-N2", "--no-requeue", "--wrap",
                      "srun sh -c 'echo >up.$SLURM_PROCID; exec sleep 600'; touch done")
    head.wait_text("up.0")
    head.wait_text("up.1")
    agent.terminate()
    see_off(agent)
    head.wait_state(job, "NODE_FAIL")
    assert not (head.work / "done").exists()


def test_a_program_saves_its_work_when_its_shell_dies_after_the_notice(make_cluster):
    head = make_cluster().listen()
    agent = start_spot(head, "--transient")
    _, shells = start_savers(head, "trap 'exit 0' USR1; sh save & wait", "--signal=B:USR1@60")
    agent.terminate()
    finish_saving(head, shells)
    see_off(agent)


@pytest.mark.parametrize("command", ["sh save; true", "srun sh -c 'sh save; true'; true"])
def test_a_program_saves_its_work_when_every_process_of_its_pilot_is_signalled(make_cluster, command):
    head = make_cluster().listen()
    agent = start_spot(head, "--transient")
    _, shells = start_savers(head, command)
    everyone = family(agent.pid)
    for number in signal.SIGCONT, signal.SIGTERM:
        for pid in filter(process_state, everyone):
            try:
                os.kill(pid, number)
            except ProcessLookupError:
                pass
    finish_saving(head, shells)
    see_off(agent)


def test_a_program_on_a_terminal_saves_its_work_after_its_shell_has_died(lab):
    (lab.work / "save").write_text(f"trap 'trap \"\" TERM; echo >told.0; {lab.gate}; echo >saved.0; "
                                   "exit' TERM\n"
                                   "echo $PPID $SLURM_JOB_ID >up; while :; do sleep 0.02; done")
    with Terminal(lab, "srun", "--pty", "sh", "-c", "sh save; true") as terminal:
        shell, job = map(int, lab.wait_text("up").split())
        lab.run("scancel", job)
        finish_saving(lab, [shell])
        assert terminal.wait() != 0


def test_a_leaving_node_starts_no_job_for_a_controller_that_has_restarted(make_cluster):
    head = make_cluster().listen()
    agent = start_spot(head, "--transient", "--cpus=2")
    _, shells = start_savers(head, "sh save; true")
    head.wait_done(head.submit("--wrap", "true"))  # This leaves an idle shepherd, which starts a job at once.
    agent.terminate()
    head.wait_text("told.0")
    later = head.submit("--wrap", "echo $SLURMD_NODENAME >>ran")
    head.kill("controller")
    head.run("rota", "up")
    wait_until(lambda: "node spot is here, with 1 job" in head.log())
    finish_saving(head, shells)
    see_off(agent)
    head.join("steady")
    head.wait_done(later)
    assert head.wait_text("ran") == "steady\n"
