"""Tests the shape of a step's tree of relays and shepherds, and what happens when a part of it fails."""
import hashlib
import os
import random
import re
import signal
import socket
import struct
import subprocess
from pathlib import Path

import pytest

from harness import process_state, wait_until

FAN_OUT = 8
# Each task says "RANK PID", and then answers each line of its input with "RANK LINE".
ECHO = 'echo $SLURM_PROCID $$; while read -r line; do echo $SLURM_PROCID "$line"; done'
# Each task does the same, after it has passed a PMI-1 fence and fetched what the next rank put.
FENCE = r"""
ask() { echo "cmd=$*" >&$PMI_FD; read -r reply <&$PMI_FD; }
ask init pmi_version=1 pmi_subversion=1
ask get_my_kvsname; kvs=${reply##*kvsname=}; kvs=${kvs%% *}
ask put kvsname=$kvs key=k$PMI_RANK value=v$PMI_RANK
ask barrier_in
next=$(((PMI_RANK + 1) % PMI_SIZE))
ask get kvsname=$kvs key=k$next
[[ "$reply " = *"value=v$next "* ]] || exit 9
ask finalize
""" + ECHO


def cluster_of(make_cluster, count):
    nodes = f"n[1-{count}]"
    return make_cluster(f"NodeName={nodes} CPUs=2 RealMemory=1000\nPartitionName=all Nodes={nodes}\n").up()


def start_step(cluster, tasks, *options, script=ECHO):
    """Returns srun, and the tasks' ids in the order of their ranks."""
    srun = cluster.start("srun", "-n", tasks, *options, "bash", "-c", script, stdin=subprocess.PIPE)
    pids = dict(map(int, srun.stdout.readline().split()) for _ in range(tasks))
    return srun, [pids[rank] for rank in range(tasks)]


def all_answer(srun, tasks, word):
    print(word, file=srun.stdin, flush=True)
    return {srun.stdout.readline() for _ in range(tasks)} == {f"{rank} {word}\n" for rank in range(tasks)}


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def children_of(pid, name):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [int(child) for child in children if Path(f"/proc/{child}/comm").read_text() == f"{name}\n"]


def relays_of(cluster, node):
    return [relay for server in children_of(cluster.pid(f"agent-{node}"), "rota-forker")
            for relay in children_of(server, "rota-relay")]


def relay_of(cluster, node):
    [relay] = relays_of(cluster, node)
    return relay


def connections(pid):
    """Counts the process's connected Unix sockets. A step on one machine makes no other kind of socket."""
    rows = map(str.split, Path("/proc/net/unix").read_text().splitlines())
    connected = {f"socket:[{row[6]}]" for row in rows if row[5] == "03"}
    return sum(os.readlink(fd) in connected for fd in Path(f"/proc/{pid}/fd").iterdir())


def wait_gone(*pids):
    wait_until(lambda: not any(map(process_state, pids)), f"processes {pids} to end")


def step_state(cluster, job):
    cluster.wait_done(job)
    return cluster.accounted(job, "JobID,State,ExitCode")[-1]


def test_a_step_over_64_nodes_has_a_few_connections_a_node_and_none_through_the_controller(make_cluster):
    count = 64
    cluster = cluster_of(make_cluster, count)
    controller = cluster.pid("controller")
    srun, tasks = start_step(cluster, count, "-N", count, script=FENCE)
    with srun:
        relays = [relay_of(cluster, f"n{node + 1}") for node in range(count)]
        # A relay has links to its parent, to its shepherd, to its task's PMI, and to the nodes below it.
        assert max(map(connections, relays)) <= 3 + FAN_OUT
        assert sum(map(connections, relays)) <= 4 * count
        assert {connections(parent_of(task)) for task in tasks} == {2}
        assert connections(srun.pid) == 2
        os.kill(controller, signal.SIGSTOP)
        try:
            assert all_answer(srun, count, "alone")
        finally:
            os.kill(controller, signal.SIGCONT)
    assert srun.returncode == 0
    wait_gone(*relays)


def test_megabytes_cross_three_levels_unchanged(make_cluster):
    count = 2 + FAN_OUT
    cluster = cluster_of(make_cluster, count)
    data = random.Random(1).randbytes(3 << 20)
    sums = cluster.run("srun", "-N", count, "sha256sum", stdin=data, text=False).split()[::2]
    assert sums == [hashlib.sha256(data).hexdigest().encode()] * count
    last = count - 1
    assert cluster.run("srun", "-N", count, "-u", "-i", last, "cat", stdin=data + b"\n", text=False) == data


def test_a_lone_task_has_no_relay(lab):
    srun, _ = start_step(lab, 1, "-w", "n1")
    with srun:
        assert not relays_of(lab, "n1")


def test_relays_outlive_their_fork_server_which_is_then_replaced(lab):
    srun, _ = start_step(lab, 2, "-w", "n1", "--overlap")
    with srun:
        [server] = children_of(lab.pid("agent-n1"), "rota-forker")
        os.kill(server, signal.SIGKILL)
        wait_until(lambda: not process_state(server), "the server to end")
        assert all_answer(srun, 2, "still")
    assert lab.run("srun", "-n2", "-w", "n1", "echo", "again").split() == ["again"] * 2


def test_unread_input_holds_up_neither_signals_nor_memory(lab):
    with open("/dev/zero") as endless:
        srun = lab.start("srun", "-N2", "sh", "-c", "echo ready; exec sleep 600", stdin=endless)
    with srun:
        assert [srun.stdout.readline() for _ in range(2)] == ["ready\n"] * 2
        srun.send_signal(signal.SIGUSR1)
        assert srun.wait() == 128 + signal.SIGUSR1


@pytest.mark.parametrize("victim", ["relay", "step's shepherd", "job's shepherd"])
def test_losing_any_part_ends_the_step_everywhere(lab, victim):
    srun, tasks = start_step(lab, 3, "-N3", script="echo $SLURM_PROCID $$; exec sleep 600")
    with srun:
        shepherd = parent_of(tasks[1])
        pid = {"relay": relay_of(lab, "n2"), "step's shepherd": shepherd,
               "job's shepherd": parent_of(shepherd)}
        os.kill(pid[victim], signal.SIGKILL)
        assert "n2" in srun.stderr.read()
    assert srun.returncode
    wait_gone(*tasks)
    lab.wait_done(1)
    assert lab.run("srun", "-N3", "echo", "again").split() == ["again"] * 3


def test_a_node_that_is_set_down_ends_the_step_even_if_it_says_nothing(lab):
    srun, tasks = start_step(lab, 3, "-N3")
    silent = relay_of(lab, "n3")
    with srun:
        os.kill(silent, signal.SIGSTOP)
        try:
            lab.run("scontrol", "update", "NodeName=n3", "State=DOWN", "Reason=test")
            assert srun.wait()
        finally:
            os.kill(silent, signal.SIGCONT)
    wait_gone(silent, *tasks)
    assert step_state(lab, 1).startswith("1.0|NODE_FAIL")


def test_a_step_goes_on_while_its_agents_restart(lab):
    srun, _ = start_step(lab, 4, "-N2")
    with srun:
        lab.kill("agent-n1", "agent-n2")
        assert all_answer(srun, 4, "without")
        lab.up()
        assert lab.run("srun", "--jobid=1", "--overlap", "-N2", "-n2", "echo", "new") == "new\nnew"
        assert all_answer(srun, 4, "with")
    assert srun.returncode == 0


def test_a_step_that_ends_with_its_job_while_the_agent_is_away_keeps_its_status(lab):
    job = lab.submit("-w", "n1", "--wrap", f"srun sh -c 'echo $PPID >pid; {lab.gate}; exit 7'")
    shepherd = parent_of(int(lab.wait_text("pid")))
    lab.kill("agent-n1")
    lab.open_gate()
    wait_gone(shepherd)
    lab.up()
    assert step_state(lab, job) == f"{job}.0|FAILED|7:0"


def test_cancelling_a_step_spares_its_job_and_the_other_steps(lab):
    lab.run("salloc", "--no-shell", "-N2", "-n4")
    first, doomed = start_step(lab, 2, "--jobid=1", "--overlap")
    second, _ = start_step(lab, 2, "--jobid=1", "--overlap")
    with first, second:
        lab.run("scancel", "1.0")
        assert "*** STEP 1.0 ON n1 CANCELLED AT" in first.stderr.read()
        wait_gone(*doomed)
        assert all_answer(second, 2, "still")
    assert (first.returncode, second.returncode) == (128 + signal.SIGTERM, 0)


def test_a_signal_to_the_whole_job_reaches_each_task_once(lab):
    task = "trap 'echo got' USR1; echo up >up; until [ -e gate ]; do sleep 0.02; done 2>/dev/null"
    job = lab.submit("--wrap", f"srun sh -c \"{task}\"")
    lab.wait_text("up")
    lab.run("scancel", "--signal=USR1", job)
    lab.wait_text(f"slurm-{job}.out")
    lab.open_gate()
    assert lab.output_of(job) == "got\n"


def test_a_reader_that_never_reads_does_not_hold_a_cancelled_job(lab):
    with lab.start("srun", "sh", "-c", "echo $$ >pid; exec yes") as srun:
        task = int(lab.wait_text("pid"))
        lab.run("scancel", 1)
        wait_gone(task)
        lab.wait_done(1)
        srun.kill()


def test_a_task_that_cannot_open_its_file_says_so_to_srun(lab):
    assert "cannot open /proc/nowhere/0 for output" in lab.refusal("srun", "-o", "/proc/nowhere/%t", "true")


def test_relays_run_as_the_owner_and_tasks_with_the_owners_groups(lab, users):
    user = users[0]
    alice = lab.as_user(user, [54321])
    lab.run("rota", "down")
    lab.env = alice.env  # This uses a copy of the programs that Alice can reach.
    lab.up()
    srun, tasks = start_step(alice, 2, "-N2", "-e", "errors-%t", script=FENCE)
    with srun:
        assert os.stat(f"/proc/{relay_of(lab, 'n2')}").st_uid == user.pw_uid
        assert "54321" in Path(f"/proc/{tasks[1]}/status").read_text().partition("Groups:")[2].split()[:2]
        assert (lab.work / "errors-1").stat().st_uid == user.pw_uid
    assert srun.returncode == 0


@pytest.fixture
def far(network, make_cluster):
    """Gives three nodes on hosts of their own, and a controller on a fourth host."""
    head = make_cluster("SlurmdTimeout=2\n", host=network.add_host("head")).listen()
    for name in "abc":
        head.join(name, "--cpus=1", host=network.add_host(name))
    return head


def job_cgroups(pid):
    """Returns the job's cgroup folders that the process is in, which are none if rota makes no cgroups."""
    paths = set(re.findall(r":/(.*rota-\w+-job[\d.]+)", Path(f"/proc/{pid}/cgroup").read_text()))
    mounts = Path("/sys/fs/cgroup"), *Path("/sys/fs/cgroup").iterdir()
    return [mount / path for mount in mounts for path in paths if (mount / path).exists()]


def test_between_hosts_a_step_fences_carries_megabytes_and_ends_when_a_host_vanishes(far):
    data = random.Random(2).randbytes(2 << 20)
    assert far.run("srun", "-N3", "-u", "-i", 2, "cat", stdin=data + b"\n", text=False) == data
    srun, tasks = start_step(far, 3, "-N3", script=FENCE)
    with srun:
        assert all_answer(srun, 3, "whole")
        groups = job_cgroups(tasks[2])
        far.nodes[2].host.cut_off()
        assert srun.wait()
        wait_gone(*tasks[:2])
        assert step_state(far, 2).startswith("2.0|NODE_FAIL")
        far.nodes[2].host.heal()
        wait_gone(tasks[2])
    wait_until(lambda: not any(map(Path.exists, groups)), "the healed node to remove the job's cgroups")


def frame(kind, body):
    return struct.pack(">II", len(body), kind) + body


def field(number, data):
    return bytes([number << 3 | 2, len(data)]) + data


STEP_HELLO = 140
# The ticket in this hello names step 0 of job 1, attempt 1, with a key that the controller never made.
FORGED = frame(STEP_HELLO, field(2, field(1, field(3, b"\x08\x01\x10\x01")) + field(2, bytes(32))))


def test_the_step_port_turns_away_strangers_and_serves_others(lab):
    lab.run("salloc", "--no-shell", "-w", "n1")

    def connect():
        caller = socket.socket(socket.AF_UNIX)
        caller.connect(str(lab.dir / "local" / "spool-n1" / "steps.sock"))
        return caller

    with connect():
        for sent, reason in ((FORGED, "its key is not one of job 1"),
                             (FORGED[:-1], "closed before the end"),
                             (frame(1, b""), "does not speak"),
                             (struct.pack(">II", 1 << 31, STEP_HELLO), "limit")):
            with connect() as caller:
                caller.sendall(sent)
                caller.shutdown(socket.SHUT_WR)
                assert reason.encode() in caller.recv(1024)
            assert reason in (lab.dir / "agent-n1.log").read_text()
        assert lab.run("srun", "--jobid=1", "echo", "served") == "served"


def test_between_hosts_the_parts_of_a_step_fence_together_each_under_its_own_key(far):
    with far.start("srun", "-N1", ":", "-N2", "bash", "-c", FENCE, stdin=subprocess.PIPE) as srun:
        assert sorted(srun.stdout.readline().split()[0] for _ in range(3)) == ["0", "1", "2"]
        assert all_answer(srun, 3, "parts")
