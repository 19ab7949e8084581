"""Tests nodes that are taken away, with notice and without. A file stands in for a cloud's notice."""
import os
import signal
import time
from pathlib import Path

import pytest

from harness import wait_until


@pytest.fixture
def head(make_cluster):
    return make_cluster().listen()


def start_spot(head, *options, name="spot"):
    agent = head.machine(name).start("rota", "join", f"--name={name}", "--cpus=1", "--foreground", *options,
                                     env={"ROTA_TOKEN": head.run("rota", "token")})
    head.wait_node(name, "idle")
    return agent


def see_off(agent):
    _, log = agent.communicate()
    assert agent.returncode == 0, log


def attempts(head, job):
    return head.accounted(job, "State,NodeList", "-X", "--duplicates")


def family(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid] + [descendant for child in children for descendant in family(int(child))]


def script(head, trap):
    """Returns a script that waits during its first attempt, and ends at once on its next."""
    return (f'[ "$SLURM_RESTART_COUNT" ] && {{ echo resumed; exit; }}; trap "{trap}" USR1; echo started; '
            f'{head.gate}')


def test_on_notice_a_job_checkpoints_and_keeps_its_place_and_its_dependents(head):
    agent = start_spot(head, "--notice", f"test -e {head.work}/notice")
    job = head.submit("--signal=B:USR1@60", "--wrap", script(head, "echo saved; exit 0"))
    later = head.submit("--wrap", f"cat slurm-{job}.out")
    on_success = head.submit(f"--dependency=afterok:{job}", "--wrap=true")
    on_failure = head.submit(f"--dependency=afternotok:{job}", "--kill-on-invalid-dep=yes", "--wrap=true")
    head.wait_text(f"slurm-{job}.out")
    (head.work / "notice").touch()
    see_off(agent)
    assert set(head.run("squeue", "-h", "-o", "%T").split()) == {"PENDING"}
    head.join("other", "--cpus=1")
    assert head.output_of(later) == "started\nsaved\nresumed\n"
    head.wait_done(on_success, on_failure)
    assert attempts(head, job) == ["NODE_FAIL|spot", "COMPLETED|other"]
    assert [head.queued(each, "%T") for each in (on_success, on_failure)] == ["COMPLETED", "CANCELLED"]


def test_a_job_that_outstays_the_grace_is_stopped(head):
    agent = start_spot(head, "--transient", "--grace=1")
    job = head.submit("--signal=B:USR1@600", "--wrap", script(head, "echo warned"))
    head.wait_text(f"slurm-{job}.out")
    agent.terminate()
    see_off(agent)
    assert "warned" in head.wait_text(f"slurm-{job}.out") and head.queued(job, "%T") == "PENDING"


def test_a_job_is_warned_of_notice_to_another_of_its_nodes(head):
    agents = {name: start_spot(head, "--transient", name=name) for name in ("a", "b")}
    # The first srun proves that the job has reached both nodes.
    commands = "srun true; " + script(head, "srun echo saved; exit 1")
    job = head.submit("-N2", "--signal=B:USR1@60", "--wrap", commands)
    head.wait_text(f"slurm-{job}.out")
    for name in "b", "a":
        agents[name].terminate()
        see_off(agents[name])
        head.wait_state(job, "PENDING")
    assert head.wait_text(f"slurm-{job}.out") == "started\nsaved\nsaved\n"


def test_a_shutdown_that_reaches_the_job_before_the_agent_is_no_failure(head):
    agent = start_spot(head, "--transient")
    job = head.submit("--wrap", script(head, ""))
    head.wait_text(f"slurm-{job}.out")
    for pid in reversed(family(agent.pid)):
        try:
            os.kill(pid, signal.SIGTERM)
        except ProcessLookupError:
            pass
    see_off(agent)
    assert attempts(head, job)[0] == "NODE_FAIL|spot" and head.queued(job, "%T") == "PENDING"


def test_a_job_that_is_killed_for_reasons_of_its_own_still_fails(head):
    head.join("spot", "--transient")
    head.wait_state(head.submit("--wrap", "kill $$"), "FAILED")


def test_a_node_with_an_end_starts_only_what_fits_and_requeues_the_rest(head):
    head.join("other", "--cpus=1")
    head.run("scontrol", "update", "NodeName=other", "State=DRAIN", "Reason=later")
    too_long, open_ended = head.submit("-t1", "--wrap=true"), head.submit("--wrap", script(head, ""))
    agent = head.machine("spot").start("rota", "join", head.run("rota", "token"), "--name=spot",
                                       "--foreground",
                                       "--grace=0", f"--end=@{int(time.time()) + 15}")
    see_off(agent)
    head.run("scontrol", "update", "NodeName=other", "State=RESUME")
    head.wait_done(too_long, open_ended)
    assert attempts(head, too_long) == ["COMPLETED|other"]
    assert attempts(head, open_ended)[-1] == "COMPLETED|other"


def test_a_script_whose_other_node_dies_without_notice_is_requeued(make_cluster):
    head = make_cluster("SlurmdTimeout=2\n").listen()
    head.join("a", "--cpus=1")
    agent = start_spot(head, "--transient", name="b")
    job = head.submit("-N2", "--wrap", f"srun sh -c 'echo started; {head.gate}'")
    wait_until(lambda: head.wait_text(f"slurm-{job}.out").count("started") == 2)
    for pid in family(agent.pid):
        try:
            os.kill(pid, signal.SIGKILL)
        except ProcessLookupError:
            pass
    agent.communicate()
    head.wait_state(job, "PENDING")
    assert attempts(head, job)[0] == "NODE_FAIL|a,b"


def test_bad_terms_are_refused(head):
    node, token = head.machine("spot"), head.run("rota", "token")
    assert "has passed" in node.refusal("rota", "join", token, "--end=@5", status=2)
    assert "number of seconds" in node.refusal("rota", "join", token, "--grace=soon")
