"""Tests jobs that are cut off when every process of their node gets SIGTERM, in any order."""
import contextlib
import json
import os
import signal

import pytest

from harness import process_state, wait_until
from test_spot import family, see_off, start_spot

AGAIN = '[ "$SLURM_RESTART_COUNT" ] && { echo finished; exit; }'
SAVERS = {
    "shell": "trap 'exit 0' TERM; sleep 600 & echo $$ >up; wait",
    "program": "exec python3 -c \"import os, signal, sys; signal.signal(15, lambda *_: sys.exit(0)); "
               "print(os.getpid(), file=open('up', 'w'), flush=True); signal.pause()\"",
    "step": "srun sh -c 'trap \"exit 0\" TERM; sleep 600 & echo $$ >up; wait'",
}


def terminate(pids, number=signal.SIGTERM):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def states(cluster, job):
    return cluster.accounted(job, "State", "-X", "--duplicates")


def start_saver(cluster, kind):
    job = cluster.submit("--wrap", f"{AGAIN}; {SAVERS[kind]}")
    pid = int(cluster.wait_text("up"))
    # The shepherd answers this command, and has by then seen which signals the job traps.
    cluster.run("rota", "usage", job)
    return job, pid


@pytest.mark.parametrize("kind, continues", [("shell", False), ("program", True), ("step", True)])
def test_a_job_that_saves_and_exits_before_its_pilot_is_signalled_runs_again(make_cluster, kind, continues):
    head = make_cluster().listen()
    agent = start_spot(head, "--transient")
    job, saver = start_saver(head, kind)
    everyone = family(agent.pid)
    terminate(everyone if continues else [], signal.SIGCONT)
    terminate([saver])
    wait_until(lambda: not os.path.exists(f"/proc/{saver}"))
    terminate(reversed(everyone))
    see_off(agent)
    head.join("steady")
    assert head.output_of(job).endswith("finished\n")
    assert states(head, job) == ["NODE_FAIL", "COMPLETED"]


@pytest.mark.parametrize("kind", SAVERS)
def test_a_job_that_saves_and_exits_at_a_hosts_shutdown_runs_again(make_cluster, kind):
    host = make_cluster("NodeName=n1 CPUs=1\n").up()
    job, saver = start_saver(host, kind)
    terminate([host.pid("controller"), *family(host.pid("agent-n1"))])
    wait_until(lambda: not any(map(process_state, (saver, host.pid("agent-n1"), host.pid("controller")))))
    host.up()
    assert host.output_of(job).endswith("finished\n")
    assert states(host, job) == ["NODE_FAIL", "COMPLETED"]


def test_at_a_shutdown_a_program_may_save_its_work_after_its_shell_has_died(make_cluster):
    host = make_cluster("NodeName=n1 CPUs=1\n").up()
    (host.work / "save").write_text(f"trap 'trap \"\" TERM; {host.gate}; echo >saved; exit' TERM\n"
                                    "echo $PPID >up; while :; do sleep 0.02; done")
    job = host.submit("--no-requeue", "--wrap", "sh save; true")
    shell = int(host.wait_text("up"))
    terminate(family(host.pid("agent-n1")))
    wait_until(lambda: not process_state(shell) and "NODE FAILURE" in host.wait_text(f"slurm-{job}.out"))
    host.open_gate()
    host.wait_text("saved")
    host.up().wait_state(job, "NODE_FAIL")


@pytest.mark.parametrize("signals_shepherd", [False, True])
def test_a_job_that_traps_sigterm_and_finishes_is_completed(make_cluster, signals_shepherd):
    head = make_cluster().listen()
    agent = start_spot(head, "--transient")
    job = head.submit("--wrap", f"trap 'exit 0' TERM; sleep 600 & echo $PPID >up; {head.gate}")
    shepherd = int(head.wait_text("up"))
    terminate([shepherd] if signals_shepherd else [])
    head.open_gate()
    head.wait_done(job)
    assert states(head, job) == ["COMPLETED"]
    agent.terminate()
    see_off(agent)


def test_time_frozen_for_want_of_a_lease_is_told_apart(make_cluster):
    head = make_cluster("SlurmdTimeout=2\n").listen()
    far = head.join("far", "--cpus=2")
    job = head.submit("--wrap", f"echo $$ >up; while [ ! -e gate ] && [ -d {head.work} ]; do :; done")
    shell = int(head.wait_text("up"))
    # The controller is killed too, so that the node is not declared lost.
    head.kill("controller")
    far.kill("agent-far")
    wait_until(lambda: process_state(shell) == "T")
    far.run("rota", "up")
    head.run("rota", "up")
    wait_until(lambda: process_state(shell) != "T")

    def findings():
        answer = json.loads(head.run("rota", "why", job, "--json"))
        return {each["code"]: each["text"] for each in answer["findings"]}
    wait_until(lambda: "frozen" in findings())
    head.open_gate()
    head.wait_state(job, "COMPLETED")
    assert "because far had lost touch with the controller" in findings()["frozen"]
