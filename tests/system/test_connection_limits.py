"""No user's connections can use up the descriptors, the memory or the log of the controller."""
import contextlib
import pwd
import resource
import socket
import struct

import pytest

import hooks
from harness import TIMEOUT_S, wait_until

SUBMIT, REFUSAL = 10, 1
DESCRIPTORS = 80

# This program holds the given number of silent connections until its input ends.
HOARDER = """
import socket, sys
links = [socket.socket(socket.AF_UNIX) for _ in range(int(sys.argv[2]))]
for link in links:
    link.connect(sys.argv[1])
print("held", flush=True)
sys.stdin.read()
"""


def restrict(cluster, daemon="controller", descriptors=DESCRIPTORS):
    resource.prlimit(cluster.pid(daemon), resource.RLIMIT_NOFILE, (descriptors, descriptors))
    return cluster


def socket_path(cluster):
    return str(cluster.dir / "local/rota.sock")


def connect(cluster):
    link = socket.socket(socket.AF_UNIX)
    link.settimeout(TIMEOUT_S)
    link.connect(socket_path(cluster))
    return link


def wait_count(cluster, jobs):
    wait_until(lambda: len(cluster.run("squeue", "-h").splitlines()) == jobs, f"{jobs} jobs")


def check_all_succeed(commands):
    errors = [command.communicate(timeout=TIMEOUT_S)[1] for command in commands]
    assert [command.returncode for command in commands] == [0] * len(commands), set(errors)


@pytest.mark.parametrize("place", ["controller", "login node", "login node's agent"])
def test_more_waiters_than_descriptors_lock_nobody_out_and_none_fails(make_cluster, place):
    head = make_cluster().listen()
    head.run("scontrol", "update", "NodeName=ALL", "State=RESUME")
    login = head
    if place != "controller":
        login = head.join("login", "--login", token=head.run("rota", "token", "--trust=admins"))
    restrict(login, "agent-login", 160) if place.endswith("agent") else restrict(head)
    first = login.submit("--hold", "--wrap", "true")
    waiters = []
    for _ in range(10):
        waiters += [login.start("sbatch", "-W", f"-dafterok:{first}", "-o/dev/null", "--wrap", "true")
                    for _ in range(9)]
        wait_count(login, len(waiters) + 1)
    head.join("late")
    login.run("scontrol", "release", first)
    check_all_succeed(waiters)
    assert "cannot take a connection" not in head.log()


def test_an_srun_that_is_put_off_keeps_its_job(make_cluster):
    cluster = restrict(make_cluster("NodeName=n1 CPUs=40\n").up())
    sruns = []
    for _ in range(10):
        sruns += [cluster.start("srun", "flock", "-s", "lock", "sh", "-c", cluster.gate.replace("0.02", "1"))
                  for _ in range(5)]
        wait_count(cluster, len(sruns))
    assert "try later" in cluster.log()
    cluster.open_gate()
    check_all_succeed(sruns)
    wait_count(cluster, 0)
    assert cluster.run("sacct", "-nX", "-o", "State").split() == ["COMPLETED"] * 50


def test_many_users_idle_connections_lock_nobody_out(make_cluster, users):
    cluster = restrict(make_cluster("NodeName=n1\n").up())
    with contextlib.ExitStack() as stack:
        for name in "daemon", "bin", "sys", "man", "lp", "mail":
            hoarder = stack.enter_context(cluster.as_user(pwd.getpwnam(name)).start(
                "/usr/bin/python3", "-c", HOARDER, socket_path(cluster), DESCRIPTORS, stdin=-1))
            assert hoarder.stdout.readline() == "held\n"
        cluster.kill("agent-n1")
        cluster.run("rota", "up")
        assert cluster.as_user(users[0]).run("srun", "echo", "served") == "served"


def test_submissions_at_a_slow_hook_lock_nobody_out(make_cluster):
    cluster = restrict(hooks.install(make_cluster(""), "SubmitHook").up())
    flood = [cluster.start("sbatch", "--hold", "-J", "slow", "--wrap", "true") for _ in range(DESCRIPTORS)]
    wait_until(lambda: "requests under way" in cluster.log())
    assert cluster.run("squeue", "-h") == ""
    cluster.open_gate()
    accepted = sum("Submitted" in command.communicate(timeout=TIMEOUT_S)[0] for command in flood)
    assert 0 < accepted == len(cluster.run("squeue", "-h").splitlines())


def test_a_users_unfinished_messages_are_bounded(make_cluster, users):
    cluster = make_cluster().up()
    header = struct.pack(">II", 30 << 20, SUBMIT)
    with contextlib.ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(connect(cluster)).sendall(header + bytes(1 << 20))
        with connect(cluster) as third:
            third.sendall(header)
            reply = third.recv(4096)
        assert struct.unpack(">II", reply[:8])[1] == REFUSAL and b"64M of messages" in reply
        cluster.run("squeue")
        cluster.as_user(users[0]).submit("--hold", stdin="#!/bin/sh\n" + "#\n" * 2_000_000)
    cluster.submit("--hold", stdin="#!/bin/sh\n" + "#\n" * 2_000_000)


def test_refused_connections_add_little_to_the_log(make_cluster):
    cluster = make_cluster().up()
    for number in range(1100):
        with connect(cluster) as link:
            link.sendall(struct.pack(">II", (1 << 30) + number, SUBMIT))
            assert link.recv(4096)
    assert "left out 1000 repeated lines like: warning: turned away user" in cluster.log()
    assert len(cluster.log()) < 10_000
