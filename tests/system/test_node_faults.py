"""Nodes that are unfit or keep failing, and the jobs that may be the cause."""
import json

import pytest

from harness import wait_until


def with_prolog(make_cluster, body):
    cluster = make_cluster("")
    script = cluster.root / "prolog"
    script.write_text(f"#!/bin/sh\n{body}\n")
    script.chmod(0o755)
    cluster.config.write_text(f"NodeName=n[1-4] CPUs=2\nProlog={script}\n")
    return cluster.up()


def drained(cluster):
    return cluster.run("sinfo", "-hN", "-t", "drain", "-o", "%N").split()


def held_text(cluster, job):
    findings = json.loads(cluster.run("rota", "why", "--json", job))["findings"]
    return next(each["text"] for each in findings if each["code"] == "held")


@pytest.mark.parametrize("shape", ["-N1", "-N4", "--array=1-50"])
def test_a_job_whose_prolog_fails_drains_one_node_and_is_held(make_cluster, shape):
    cluster = with_prolog(make_cluster, '[ "$SLURM_JOB_NAME" != unlucky ]')
    job = cluster.submit("-J", "unlucky", shape, "--wrap", "true")
    wait_until(lambda: set(cluster.run("squeue", "-h", "-o", "%T %r").splitlines())
               == {"PENDING launch failed requeued held"})
    assert len(drained(cluster)) == 1
    assert "Prolog failed" in held_text(cluster, f"{job}_1" if "array" in shape else job)
    assert cluster.run("srun", "-N3", "echo", "fine") == "fine\nfine\nfine"


def test_a_prolog_that_drains_its_node_and_fails_costs_one_node(make_cluster):
    cluster = with_prolog(make_cluster,
                          "scontrol update NodeName=$SLURMD_NODENAME State=DRAIN Reason=own; exit 1")
    job = cluster.submit("--wrap", "true")
    wait_until(lambda: cluster.queued(job, "%r") == "launch failed requeued held")
    assert cluster.run("sinfo", "-hN", "-t", "drain", "-o", "%E") == "own"


def test_one_bad_node_does_not_stop_an_array(make_cluster):
    cluster = with_prolog(make_cluster, '[ "$SLURMD_NODENAME" != n1 ]')
    job = cluster.submit("--array=1-20", "--wrap", "true")
    wait_until(lambda: set(cluster.run("squeue", "-h", "-o", "%r").split("\n"))
               == {"launch failed requeued held"})
    assert drained(cluster) == ["n1"] and len(cluster.run("squeue", "-hr", "-o", "%i").split()) <= 2
    cluster.run("scontrol", "release", job)
    cluster.wait_done(job)
    assert cluster.accounted(job, "State", "-X") == ["COMPLETED"] * 20


def test_a_job_that_keeps_bringing_its_node_down_is_held(network, make_cluster):
    head = make_cluster(host=network.add_host("head")).listen()
    node = head.join("w1", host=network.add_host("w1"))
    job = head.submit("--wrap", f"echo >attempt-${{SLURM_RESTART_COUNT:-0}}; {head.gate}")
    for attempt in range(4):
        head.wait_text(f"attempt-{attempt}")
        node.host.reboot(head.root)
        node.run("rota", "up")
    wait_until(lambda: head.queued(job, "%r").split()[-1] == "JobHoldMaxRequeue")
    assert "without notice 4 times" in held_text(head, job)
    head.open_gate()
    head.run("scontrol", "release", job)
    head.wait_state(job, "COMPLETED")


def test_a_node_with_far_less_memory_than_it_declares_is_drained_until_that_is_mended(make_cluster):
    cluster = make_cluster("NodeName=localhost RealMemory=90000000\n")
    cluster.run("rota", "up", "--config", cluster.config)
    cluster.run("scontrol", "update", "NodeName=ALL", "State=RESUME")
    assert cluster.run("sinfo", "-hR", "-o", "%E").endswith("MiB, declares 90000000)")
    cluster.config.write_text("NodeName=localhost RealMemory=100\n")
    cluster.run("scontrol", "reconfigure")
    assert cluster.run("srun", "echo", "fine") == "fine"


def test_joining_again_changes_what_a_node_offers_and_keeps_its_jobs(make_cluster):
    head = make_cluster().listen()
    node = head.join("w1", "--mem=200M")
    job = head.submit("--mem=10M", "--wrap", f"echo >began; {head.gate}")
    head.wait_text("began")
    node.refusal("rota", "join", head.run("rota", "token"), "--mem=lots")
    node.run("rota", "join", head.run("rota", "token"), "--mem=300M")
    assert head.run("sinfo", "-hN", "-n", "w1", "-o", "%m") == "300"
    head.open_gate()
    head.wait_done(job)
    assert head.accounted(job, "State", "-XD") == ["COMPLETED"]


def test_memory_is_checked_on_a_joined_node_and_not_on_a_local_one(make_cluster):
    assert not drained(make_cluster("NodeName=n1 RealMemory=90000000\n").up())
    head = make_cluster().listen()
    head.join("w1", "--mem=90T")
    assert "Low RealMemory" in head.run("sinfo", "-hR", "-n", "w1", "-o", "%E")


def test_with_return_to_service_0_a_lost_node_waits_for_an_operator(make_cluster):
    cluster = make_cluster("NodeName=n1 CPUs=1\nSlurmdTimeout=1\nReturnToService=0\n").up()
    cluster.kill("agent-n1")
    cluster.wait_node("n1", "down*")
    cluster.up().wait_node("n1", "down")
    cluster.run("scontrol", "update", "NodeName=n1", "State=RESUME")
    assert cluster.run("srun", "echo", "back") == "back"


def test_a_site_can_forbid_the_nodes_of_users(make_cluster, users):
    head = make_cluster("NodeName=unused CPUs=1\n").listen()
    user = head.as_user(users[0])
    token = user.run("rota", "token")
    user.join("own", token=token)
    head.config.write_text("NodeName=unused CPUs=1\nUserNodes=no\n")
    head.run("scontrol", "reconfigure")
    wait_until(lambda: "UserNodes=no" in head.log())
    assert head.run("rota", "members").splitlines()[1].split()[4] == "no"
    assert "UserNodes=no" in user.refusal("rota", "token")
    for each in token, head.run("rota", "token"):
        assert "UserNodes=no" in user.machine("more").refusal("rota", "join", each, "--name", "more")
    head.config.write_text("NodeName=unused CPUs=1\n")
    head.run("scontrol", "reconfigure")
