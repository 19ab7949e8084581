"""Tests join tokens, certificates and the life of a node that joins, over loopback."""
import os
import shutil
import signal
import socket
import stat
from pathlib import Path

import pytest

from harness import free_address, process_state, wait_until


@pytest.fixture
def head(make_cluster):
    return make_cluster().listen()


def members(head):
    return [line.split()[0] for line in head.run("rota", "members").splitlines()[1:]]


def hardware(head, node):
    return head.run("sinfo", "-h", "-n", node, "-o", "%c %m %G")


def tcp_listeners(pid):
    rows = [line.split() for table in Path(f"/proc/{pid}/net").glob("tcp*")
            for line in table.read_text().splitlines()]
    listening = {f"socket:[{row[9]}]" for row in rows if row[3] == "0A"}
    return listening & {os.path.realpath(fd).rpartition("/")[2] for fd in Path(f"/proc/{pid}/fd").iterdir()}


def test_a_machine_joins_with_one_command_and_runs_jobs(head):
    node = head.join("far", "--cpus=3", "--mem=2G", "--gres=gpu:t4:2", "--features=spot,ssd")
    assert hardware(head, "far") == "3 2048 gpu:t4:2"
    job = head.submit("-C", "ssd", "--wrap", "echo $SLURMD_NODENAME; squeue -h -o %N")
    assert head.output_of(job) == "far\nfar\n"
    assert members(head) == ["far"]
    assert stat.S_IMODE((node.dir / "node.pem").stat().st_mode) == 0o600
    assert "far (compute)" in node.run("rota", "status")


def test_nothing_listens_until_asked_and_jobs_outlast_the_change(make_cluster):
    head = make_cluster().up()
    job = head.submit("--wrap", f"echo started; {head.gate}; echo ended")
    head.wait_text(f"slurm-{job}.out")
    assert not any(tcp_listeners(int(path.read_text())) for path in head.dir.glob("*.pid"))
    assert "rota up --listen" in head.refusal("rota", "token")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "free port" in head.refusal("rota", "up", "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
    assert head.queued(job, "%T") == "RUNNING"
    head.up("--listen", free_address())
    assert tcp_listeners(head.pid("controller"))
    head.open_gate()
    assert head.output_of(job) == "started\nended\n"
    head.up("--listen", "")
    assert not tcp_listeners(head.pid("controller"))


def test_tokens_keep_to_their_terms(head):
    brief, machine = head.run("rota", "token", "--lifetime=0:01", "--name=never"), head.machine("a")
    bound = head.run("rota", "token", "--once", "--name=a")
    assert "--name a" in machine.refusal("rota", "join", bound, "--name=b")
    assert "--login" in machine.refusal("rota", "join", head.run("rota", "token", "--login"), "--name=a")
    assert "whole token" in machine.refusal("rota", "join", bound[:40])
    machine.run("rota", "join", "-", "--name=a", stdin=bound + "\n")
    machine.run("rota", "join", bound, "--name=a")

    other = head.machine("b")
    assert "used up" in other.refusal("rota", "join", bound, "--name=a")
    assert "has a node a already" in other.refusal("rota", "join", head.run("rota", "token"), "--name=a")
    wait_until(lambda: "expired" in other.refusal("rota", "join", brief, "--name=b"))
    voided = head.run("rota", "token")
    head.run("rota", "token", "--revoke")
    assert "revoked" in other.refusal("rota", "join", voided, "--name=b")
    assert members(head) == ["a"]
    assert "turned away 127.0.0.1: the token has expired" in head.log()
    assert bound.split(".")[1] not in head.log() + "".join(
        path.read_text("latin-1") for path in head.dir.glob("rota.db*"))


def test_a_token_is_not_shown_to_another_cluster_and_each_address_is_tried(head, make_cluster):
    foreign, machine = make_cluster().listen(), head.machine("a")
    secret = head.run("rota", "token").partition("@")[0]
    assert "not of this cluster" in machine.refusal("rota", "join", f"{secret}@{foreign.address}")
    assert "token" not in foreign.log()
    machine.run("rota", "join", f"{secret}@{free_address()},{foreign.address},{head.address}", "--name=a")
    head.wait_node("a", "idle")


def test_nodes_follow_the_controller_to_an_address_that_it_advertised(head):
    later = free_address()
    head.up("--advertise", f"{head.address},{later}")
    login = head.join("door", "--login")
    head.up("--listen", later)
    assert login.run("squeue", "-h") == ""
    assert later in login.run("rota", "status")


def test_a_login_node_relays_commands_and_runs_nothing(head):
    head.join("far")
    login = head.join("door", "--login")
    assert "door" not in login.run("sinfo", "-N")
    waiter = login.start("sbatch", "--wait", "--wrap", f"echo started; {head.gate}; exit 3")
    head.wait_text("slurm-1.out")
    head.kill("controller")
    head.up()
    head.open_gate()
    waiter.communicate()
    assert waiter.returncode == 3


def test_removing_a_node_revokes_its_certificate_and_requeues_its_job(make_cluster):
    head = make_cluster("SlurmdTimeout=2\n").listen()
    node = head.join("far")
    stolen = head.machine("far")
    shutil.copytree(node.dir, stolen.dir, ignore=shutil.ignore_patterns("local"))
    job = head.submit("--wrap", f"echo $$; {head.gate}")
    script, agent = int(head.wait_text(f"slurm-{job}.out")), node.pid("agent-far")
    assert "--force" in head.refusal("rota", "remove", "far")
    head.run("rota", "remove", "--force", "far")
    wait_until(lambda: not process_state(script) and not process_state(agent))
    assert "rota join" in node.refusal("rota", "up")
    assert "revoked" in stolen.refusal("rota", "up")
    assert "the certificate of node far is revoked" in head.log()
    head.wait_state(job, "PENDING")
    assert "far" not in head.run("sinfo", "-N") and not members(head)
    node.run("rota", "join", head.run("rota", "token"))
    head.wait_state(job, "RUNNING")


def test_a_certificate_renews_itself_and_expires_if_it_cannot(make_cluster):
    head = make_cluster("SlurmdTimeout=1\nCertificateLifetime=0:02\n").listen()
    steady, absent = head.join("steady"), head.join("absent")
    absent.run("rota", "down")
    wait_until(lambda: "expired" in head.run("rota", "members"))
    wait_until(lambda: head.log().count("certificate of node steady") > 3)
    assert "has expired" in absent.refusal("rota", "up")
    steady.kill("agent-steady")
    steady.up()
    absent.run("rota", "join", head.run("rota", "token"))
    head.wait_node("steady", "idle")
    head.wait_node("absent", "idle")


def test_a_node_comes_back_with_what_it_has(head):
    token = head.run("rota", "token", "--once")
    node = head.join("far", "--cpus=4", "--mem=4G", "--gres=gpu:2", token=token)
    job = head.submit("-c4", "--gpus=2", "--wrap", f"echo started; {head.gate}")
    head.wait_text(f"slurm-{job}.out")
    node.kill("agent-far")
    node.run("rota", "join", token, "--cpus=2", "--mem=1G")
    assert hardware(head, "far") == "2 1024 (null)"
    head.open_gate()
    head.wait_state(job, "COMPLETED")
    node.run("rota", "down")
    head.wait_node("far", "down*")
    node.up()
    head.wait_node("far", "idle")
    assert hardware(head, "far") == "2 1024 (null)"


def test_a_node_that_leaves_hands_its_job_back_at_once(head):
    node = head.machine("spot")
    agent = node.start("rota", "join", "--name=spot", "--foreground", "--transient",
                       env={"ROTA_TOKEN": head.run("rota", "token")})
    head.wait_node("spot", "idle")
    job = head.submit("--wrap", f"echo $SLURMD_NODENAME $ROTA_TOKEN; {head.gate}")
    assert head.wait_text(f"slurm-{job}.out") == "spot\n"
    other = head.join("other")
    agent.send_signal(signal.SIGTERM)
    agent.communicate()
    assert agent.returncode == 0 and members(head) == ["other"]
    wait_until(lambda: head.queued(job, "%T %N") == "RUNNING other")
    assert "--force" in other.refusal("rota", "leave")
    assert "--cancel" in other.refusal("rota", "down")
    other.run("rota", "leave", "--force")
    assert head.queued(job, "%T") == "PENDING" and not members(head)
    assert not (other.dir / "node.pem").exists()


def test_the_health_check_drains_a_node_and_resumes_it(make_cluster):
    head = make_cluster("")
    check = head.root / "check"
    check.write_text(f"#!/bin/sh\ncd {head.work}\n"
                     f"[ ! -e hang ] || {{ {head.gate}; }}\n! cat fault-$SLURMD_NODENAME\n")
    check.chmod(0o755)
    head.config.write_text(f"HealthCheckProgram={check}\nHealthCheckInterval=1\nHealthCheckTimeout=1\n")
    head.listen().join("far")

    def reason():
        return head.run("sinfo", "-h", "-n", "far", "-o", "%T %E")

    (head.work / "fault-far").write_text("checking\nGPU 3 has fallen off the bus\n")
    wait_until(lambda: reason() == "drained GPU 3 has fallen off the bus")
    (head.work / "hang").touch()
    head.run("scontrol", "reconfigure")
    wait_until(lambda: "did not finish within 1 s" in reason())
    (head.work / "hang").unlink()
    (head.work / "fault-far").unlink()
    head.run("scontrol", "reconfigure")
    head.wait_node("far", "idle")
