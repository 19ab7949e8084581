"""Commands say what is hung, follow a takeover, and wait for an outage as long as the manual says."""
import contextlib
import os
import signal

import pytest

from harness import TIMEOUT_S, free_address, paused, wait_until
from terminals import Terminal

CONFIG = "NodeName=n1 CPUs=8 RealMemory=8000\n"
DAEMON_VERBS = "status", "doctor", "up", "down"


def failure_of(command):
    text = "".join(command.communicate(timeout=TIMEOUT_S))
    assert command.returncode, (command.args, text)
    return text


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(CONFIG).up()


@pytest.mark.parametrize("daemon", ["controller", "agent"])
def test_the_verbs_that_manage_daemons_name_the_one_that_is_hung(make_cluster, daemon):
    head = make_cluster().listen()
    host = head if daemon == "controller" else head.join("far")
    pid = host.pid("controller" if daemon == "controller" else "agent-far")
    with paused(pid):
        for command in [host.start("rota", verb) for verb in DAEMON_VERBS]:
            text = failure_of(command)
            assert f"the {daemon} in {host.dir} runs but does not answer" in text
            assert f"kill -9 {pid}" in text and "`rota status`" not in text
    host.run("rota", "status")


def test_status_on_a_joined_node_blames_the_controller_that_is_hung(make_cluster):
    head = make_cluster().listen()
    node = head.join("far")
    with paused(head.pid("controller")):
        text = failure_of(node.start("rota", "status"))
    assert "This node" in text and "error: the controller" in text and "`rota status`" not in text


def test_a_command_that_makes_two_requests_waits_for_a_hung_controller_once(cluster):
    job = cluster.submit("--hold", "--wrap", "true")
    with paused(cluster.pid("controller")):
        for command in [cluster.start(*words.split())
                        for words in ("qstat", "qselect", f"qdel {job}", f"qalter -N x {job}")]:
            assert "gave no answer (it is hung)" in failure_of(command)


def test_down_outwaits_a_job_that_takes_longer_to_end_than_a_hang_takes_to_report(make_cluster):
    cluster = make_cluster(f"{CONFIG}KillWait=16\n").up()
    cluster.submit("--wrap", f"trap '' TERM; echo >began; {cluster.gate}")
    cluster.wait_text("began")
    assert "is down" in cluster.run("rota", "down", "--cancel")


def test_followers_that_start_during_an_outage_outwait_it(cluster):
    job = cluster.submit("--hold", "--wrap", "echo done")
    cluster.kill("controller")
    with contextlib.ExitStack() as stack:
        wait, logs, events = (stack.enter_context(Terminal(cluster, "rota", *words.split()))
                              for words in (f"wait {job}", f"logs -f {job}", "events --after=0"))
        for terminal in wait, logs, events:
            terminal.expect("waiting for the cluster")
        # These start later than the followers, and still give up.
        for command in [cluster.start("rota", "logs", job), cluster.start("rota", "events", "--no-follow")]:
            assert "is not running" in failure_of(command)
        cluster.up().run("scontrol", "release", job)
        logs.expect("done")
        events.expect("COMPLETED")
        assert wait.wait() == logs.wait() == 0


def test_followers_do_not_wait_for_a_cluster_that_was_taken_down(cluster):
    cluster.run("rota", "down")
    for words in "wait 1", "logs -f 1", "events":
        assert "no cluster is running" in cluster.refusal("rota", *words.split())


@pytest.mark.parametrize("fault, finding", [(signal.SIGTERM, "is not running"),
                                            (signal.SIGSTOP, "does not answer")])
def test_status_and_doctor_reach_the_new_leader_from_the_old_leaders_host(database, make_cluster, fault,
                                                                          finding):
    first = make_cluster(f"{CONFIG}StateDatabase={database.new_database()}\n")
    second = first.machine("second")
    addresses = free_address(), free_address()
    first.up("--listen", addresses[0], "--advertise", ",".join(addresses))
    second.up("--standby", "--config", first.config, "--listen", addresses[1])
    wait_until(lambda: "Standby" in first.run("rota", "status"))
    leader = first.pid("controller")
    os.kill(leader, fault)
    try:
        if fault == signal.SIGTERM:
            wait_until(lambda: second.attempt("rota", "status").stdout.startswith("Cluster"))
        commands = [host.start("rota", verb) for host in (first, second) for verb in ("status", "doctor")]
        status, doctor, *others = ("".join(each.communicate(timeout=TIMEOUT_S)) for each in commands)
    finally:
        if fault == signal.SIGSTOP:
            os.kill(leader, signal.SIGCONT)
    for text in status, others[0]:
        assert f"process {second.pid('controller')} on" in text
    for text in doctor, others[1]:
        assert "ok  Controller" in text
    assert finding in status and finding in doctor and commands[0].returncode == 0
    wait_until(lambda: "stands by" in first.attempt("rota", "up").stdout)
    first.run("rota", "down")
