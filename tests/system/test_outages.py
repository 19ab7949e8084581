"""Commands wait for a controller or an agent that is away, and a request that they repeat acts only once."""
import os
import shutil
import signal
import socket
import struct
import subprocess
import threading
from pathlib import Path

import pytest

from harness import TIMEOUT_S, free_address, wait_until
from terminals import Terminal

CONFIG = "NodeName=n1 CPUs=8 RealMemory=8000\nKillWait=1\n"
# With this variable, a command that waits at all waits without limit.
IN_JOB = {"ROTA_RUN": "1.1.x"}
SUBMIT, MAKE_STEP, KEYED_REQUEST = 10, 22, 27


def finish(command):
    out, errors = command.communicate(timeout=TIMEOUT_S)
    assert command.returncode == 0, errors
    return out


def start_gated_job(cluster, script, *options):
    job = cluster.submit(*options, "--wrap", f"set -e; echo >began; {cluster.gate}; {script}")
    cluster.wait_text("began")
    return job


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(CONFIG).up()


def test_commands_of_every_dialect_wait_for_a_restart_and_tell_only_a_terminal(cluster):
    held = cluster.submit("--hold", "--wrap", "true")
    cluster.kill("controller")
    commands = [cluster.start(*words.split()) for words in (
        "squeue", "sinfo", "sacct", "qstat", "qhost", "pbsnodes -a", "srun true", "salloc -Q true",
        "sbatch --wrap=true", "qsub -b y true", f"scontrol update JobId={held} Comment=late",
        f"rota why {held}")]
    with Terminal(cluster, "squeue") as terminal:
        terminal.expect("squeue: waiting for the cluster: the controller in .* is not running")
        assert "is not running" in cluster.refusal("rota", "status")
        cluster.up()
        assert terminal.wait() == 0
    for command in commands:
        errors = command.communicate(timeout=TIMEOUT_S)[1]
        assert command.returncode == 0 and "waiting for the cluster" not in errors, (command.args, errors)


def test_a_job_outlasts_an_outage_that_other_commands_give_up_on(cluster):
    job = start_gated_job(cluster, "srun echo step; squeue -h -o %T")
    cluster.kill("controller")
    cluster.open_gate()
    for _ in range(2):
        assert "is not running; start it with `rota up`" in cluster.refusal("sbatch", "--wrap", "true")
    assert cluster.up().output_of(job) == "step\nRUNNING\n"


def test_a_hung_controller_is_given_up_and_its_late_reading_makes_no_job(cluster):
    os.kill(cluster.pid("controller"), signal.SIGSTOP)
    try:
        with Terminal(cluster, "sbatch", "--wrap", "true") as terminal:
            terminal.expect("waiting for the cluster: its controller does not answer")
            terminal.expect("may or may not be queued")
            assert terminal.wait() == 1
    finally:
        os.kill(cluster.pid("controller"), signal.SIGCONT)
    assert cluster.run("sacct", "-n") == ""


def test_a_cluster_that_was_taken_down_or_never_existed_is_not_waited_for(make_cluster):
    head = make_cluster().listen()
    login = head.join("door", "--login")
    assert "no cluster is running" in head.machine("new").refusal("squeue", env=IN_JOB)
    head.run("rota", "down")
    assert "no cluster is running" in head.refusal("squeue", env=IN_JOB)
    assert "taken down" in login.refusal("squeue", env=IN_JOB)
    head.up()
    login.run("squeue")
    login.run("rota", "down")
    assert "no cluster is running" in login.refusal("squeue", env=IN_JOB)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_job_on_a_joined_node_waits_for_the_nodes_own_agent(make_cluster, stop):
    head = make_cluster().listen()
    node = head.join("far", "--cpus=2")
    job = start_gated_job(head, "echo >asking; srun echo step")
    agent = node.pid("agent-far")
    os.kill(agent, stop)
    wait_until(lambda: not os.path.exists(f"/proc/{agent}/fd/0"))
    head.open_gate()
    with Terminal(node, "squeue") as terminal:
        terminal.expect("waiting for the cluster")
        head.wait_text("asking")
        node.up()
        assert terminal.wait() == 0
    assert head.output_of(job) == "step\n"


def test_a_launch_that_dies_with_the_agent_is_made_again_with_its_input(cluster):
    job = start_gated_job(cluster, "echo input | srun cat")
    os.kill(cluster.pid("agent-n1"), signal.SIGSTOP)
    cluster.open_gate()
    # The kernel lists a connection that waits to be accepted under the listener's path.
    wait_until(lambda: sum(f"{cluster.dir}/" in line and "steps.sock" in line
                           for line in Path("/proc/net/unix").read_text().splitlines()) > 1)
    cluster.kill("agent-n1")
    assert cluster.up().output_of(job) == "input\n"


def test_a_job_waits_for_room_on_the_stores_disk(make_cluster, tmp_path):
    mount = subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", tmp_path], capture_output=True)
    if mount.returncode:
        pytest.skip("mounting a small disk needs root")
    cluster = make_cluster(CONFIG, state_dir=tmp_path / "state")
    try:
        job = start_gated_job(cluster.up(), "srun echo step")
        subprocess.run(["dd", "if=/dev/zero", f"of={tmp_path}/filler", "bs=4k"], capture_output=True)
        big = "sbatch", "--hold", "--comment=" + "x" * 1000, "--wrap=:"
        wait_until(lambda: any(cluster.attempt(*big).returncode for _ in range(200)))
        cluster.open_gate()
        assert "is full" in cluster.refusal("sbatch", "--wrap", "true")
        (tmp_path / "filler").unlink()
        assert cluster.output_of(job) == "step\n"
    finally:
        cluster.attempt("rota", "down", "--cancel")
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_waiter_does_not_take_a_new_clusters_job_for_its_own(cluster):
    waiter = cluster.start("sbatch", "--wait", "--hold", "--parsable", "--wrap", "true")
    assert waiter.stdout.readline() == "1\n"
    waiter.send_signal(signal.SIGSTOP)
    cluster.run("rota", "down")
    shutil.rmtree(cluster.dir)
    cluster.up().run("sbatch", "--wait", "--wrap", "true")
    waiter.send_signal(signal.SIGCONT)
    assert "has been removed" in waiter.communicate(timeout=TIMEOUT_S)[1] and waiter.returncode == 1


class LossyProxy:
    """A folder whose socket leads to the cluster, but loses the first reply to one kind of request."""

    def __init__(self, cluster, kind, on_loss=lambda: None):
        self.cluster, self.kind, self.on_loss, self.lost = cluster, kind, on_loss, []
        folder = cluster.root / "lossy"
        (folder / "local").mkdir(parents=True)
        self.env = {"ROTA_DIR": str(folder)}
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(folder / "local/rota.sock"))
        self.listener.listen()
        threading.Thread(target=self.accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, failure, *_):
        self.listener.shutdown(socket.SHUT_RDWR)
        for each in self.listener, *self.lost:
            each.close()
        assert failure or self.lost

    def accept(self):
        while True:
            try:
                command = self.listener.accept()[0]
            except OSError:
                return
            threading.Thread(target=self.carry, args=(command,), daemon=True).start()

    @staticmethod
    def frame(source):
        header = source.recv(8, socket.MSG_WAITALL)
        size = struct.unpack(">I", header[:4])[0] if header else 0
        return header + (source.recv(size, socket.MSG_WAITALL) if size else b"")

    def carry(self, command):
        with command, socket.socket(socket.AF_UNIX) as controller:
            try:
                controller.connect(str(self.cluster.dir / "local/rota.sock"))
                while request := self.frame(command):
                    controller.sendall(request)
                    reply = self.frame(controller)
                    if not self.lost and struct.unpack(">I", request[4:8])[0] == self.kind:
                        # As with a host that is cut off, the controller sees no end to this connection.
                        self.lost.append(controller.dup())
                        return self.on_loss()
                    command.sendall(reply)
            except OSError:
                return None


def restart_controller(cluster):
    cluster.kill("controller")
    cluster.up()


@pytest.mark.parametrize("restarts", [False, True])
def test_a_requeue_whose_reply_is_lost_acts_once(cluster, restarts):
    job = cluster.submit("--wait", "--wrap", "echo ran >>runs")

    def let_it_end():
        cluster.wait_done(job)
        if restarts:
            restart_controller(cluster)

    with LossyProxy(cluster, KEYED_REQUEST, let_it_end) as way:
        cluster.run("scontrol", "requeue", job, env=way.env)
    cluster.wait_done(job)
    assert cluster.wait_text("runs") == "ran\n" * 2


@pytest.mark.parametrize("words", [
    "scancel 1", "qdel 1", "sacctmgr -i add account lab",
    "scontrol create reservation ReservationName=r StartTime=now Duration=5 Nodes=n1 Users=root"])
def test_a_command_whose_reply_is_lost_reports_the_success_that_it_had(cluster, words):
    cluster.submit("--hold", "--wrap", "true")
    with LossyProxy(cluster, KEYED_REQUEST, lambda: restart_controller(cluster)) as way:
        result = cluster.attempt(*words.split(), env=way.env)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_signal_arrives_once_though_its_reply_is_lost_and_the_agent_is_away(cluster):
    traps = "trap 'echo first >>signals' USR1; trap 'echo last >>signals' USR2"
    job = cluster.submit("--wrap", f"{traps}; echo >began; {cluster.gate}")
    cluster.wait_text("began")
    with LossyProxy(cluster, KEYED_REQUEST, lambda: cluster.wait_text("signals")) as way:
        cluster.run("scancel", "--batch", "--signal=USR1", job, env=way.env)
    cluster.kill("agent-n1")
    cluster.run("scancel", "--batch", "--signal=USR2", job)
    cluster.up()
    wait_until(lambda: "last" in cluster.wait_text("signals"))
    assert cluster.wait_text("signals") == "first\nlast\n"


def test_a_step_whose_grant_is_lost_is_made_once(cluster):
    job = start_gated_job(cluster, "true")
    with LossyProxy(cluster, MAKE_STEP) as way:
        assert cluster.run("srun", f"--jobid={job}", "printenv", "SLURM_STEP_ID", env=way.env) == "0"


def test_an_srun_whose_submission_is_repeated_makes_one_job_and_one_step(cluster):
    with LossyProxy(cluster, SUBMIT, lambda: restart_controller(cluster)) as way:
        assert cluster.run("srun", "sh", "-c", "echo $SLURM_JOB_ID.$SLURM_STEP_ID", env=way.env) == "1.0"


@pytest.mark.parametrize("fault", [signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP])
def test_the_old_leaders_host_serves_commands_after_a_takeover(database, make_cluster, fault):
    first = make_cluster(f"{CONFIG}StateDatabase={database.new_database()}\n")
    second = first.machine("second")
    addresses = free_address(), free_address()
    first.up("--listen", addresses[0], "--advertise", ",".join(addresses))
    second.up("--standby", "--config", first.config, "--listen", addresses[1])
    wait_until(lambda: "Standby" in first.run("rota", "status"))
    job = start_gated_job(first, "srun echo step")
    with first.start("rota", "events", "--after=0") as events:
        riders = [first.start("rota", "wait", job), first.start("srun", "sh", "-c", f"echo up; {first.gate}")]
        assert riders[1].stdout.readline() == "up\n" and events.stdout.readline()
        leader = first.pid("controller")
        os.kill(leader, fault)
        try:
            first.open_gate()
            last = first.submit("--wait", "--wrap", "true", env=IN_JOB)
            assert first.output_of(job) == "step\n"
            for rider in riders:
                finish(rider)
            assert any(f'"{last}"' in line and "COMPLETED" in line for line in events.stdout)
        finally:
            events.kill()
            if fault == signal.SIGSTOP:
                os.kill(leader, signal.SIGCONT)
    wait_until(lambda: "stands by" in first.attempt("rota", "up").stdout)
    assert first.run("srun", "echo", "back") == "back"
    wait_until(lambda: not first.run("squeue", "-h"))
    first.run("rota", "down")
