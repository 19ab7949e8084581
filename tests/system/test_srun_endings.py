"""srun and similar commands end when told to, whatever hangs, and steps are recorded as they ended."""
import contextlib
import copy
import os
import signal
import subprocess
from pathlib import Path

import pytest

from harness import TIMEOUT_S, process_state, wait_until
from terminals import Terminal

CONFIG = "NodeName=n[1-2] CPUs=4 RealMemory=4000\nKillWait=600\n"
TASK = ["sh", "-c", "echo $PPID; exec sleep 600"]


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(CONFIG).up()


@contextlib.contextmanager
def hung(*pids):
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        for pid in pids:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGCONT)


@contextlib.contextmanager
def started(cluster, *words, **options):
    with cluster.start(*words, **options) as command:
        try:
            yield command
        finally:
            command.kill()


def catches_signals(command):
    caught = Path(f"/proc/{command.pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> (signal.SIGWINCH - 1) & 1 and process_state(command.pid) == "S"


def assert_obeys(command, number):
    wait_until(lambda: catches_signals(command))
    command.send_signal(number)
    assert command.wait(TIMEOUT_S) != 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
@pytest.mark.parametrize("name", ["srun", "salloc"])
def test_a_signal_ends_a_wait_for_a_hung_controller(cluster, name, number):
    with hung(cluster.pid("controller")), started(cluster, name, "true") as command:
        assert_obeys(command, number)


@pytest.mark.parametrize("words", ["srun -w n1 true", "qrsh -l h=n1 true", "sbcast -j 1 /bin/sh copy"])
def test_a_signal_ends_a_launch_on_a_hung_agent(cluster, words):
    cluster.submit("-w", "n1", "--wrap", f"echo >began; {cluster.gate}")
    cluster.wait_text("began")
    # The environment is larger than a socket's buffer.
    padding = {f"PAD{number}": "x" * 100000 for number in range(5)}
    with hung(cluster.pid("agent-n1")), started(cluster, *words.split(), env=padding) as command:
        assert_obeys(command, signal.SIGTERM)


@pytest.mark.parametrize("number, tasks", [(signal.SIGTERM, 1), (signal.SIGINT, 1), (signal.SIGHUP, 2)])
def test_a_signal_ends_srun_while_its_shepherd_and_the_controller_hang(cluster, number, tasks):
    with started(cluster, "srun", "-N1", f"-n{tasks}", *TASK) as srun:
        with hung(int(srun.stdout.readline()), cluster.pid("controller")):
            assert_obeys(srun, number)
    cluster.wait_done(1)


def test_a_terminal_is_restored_when_srun_gives_up(cluster):
    with Terminal(cluster, "srun", "--pty", *TASK) as terminal:
        with hung(int(terminal.expect(r"(\d+)\r")[1])):
            assert_obeys(terminal.process, signal.SIGTERM)
        assert terminal.modes() == terminal.first_modes


def test_a_signal_ends_srun_whose_output_and_errors_nobody_reads(cluster):
    script = "echo >began; exec yes"
    with started(cluster, "srun", "sh", "-c", script, stderr=subprocess.STDOUT) as srun:
        cluster.wait_text("began")
        assert_obeys(srun, signal.SIGTERM)
    cluster.wait_done(1)


def test_a_signal_ends_srun_that_waits_for_its_prolog_or_a_pipe(cluster):
    os.mkfifo(cluster.work / "pipe")
    for option in "--input=pipe", "--prolog=cat":
        with started(cluster, "srun", option, "pipe") as srun:
            wait_until(lambda: cluster.run("squeue", "-hs"))
            assert_obeys(srun, signal.SIGTERM)
        wait_until(lambda: not cluster.run("squeue", "-h"))
    (cluster.work / "pipe").write_text("")


def test_salloc_ends_with_its_command_though_the_controller_is_gone(cluster):
    with started(cluster, "salloc", *TASK) as salloc:
        salloc.stdout.readline()
        cluster.kill("controller")
        assert_obeys(salloc, signal.SIGTERM)


def test_tasks_on_a_live_node_get_their_time_after_term(cluster):
    # The task takes longer than srun waits for a node that does not answer.
    script = "trap 'sleep 7; echo saved; exit 3' TERM; echo up; while :; do sleep 0.05; done"
    with started(cluster, "srun", "sh", "-c", script) as srun:
        assert srun.stdout.readline() == "up\n"
        srun.terminate()
        assert srun.communicate(timeout=TIMEOUT_S)[0] == "saved\n" and srun.returncode == 3


def test_one_interrupt_only_reports_on_tasks_that_run(cluster):
    with started(cluster, "srun", "-N2", "sh", "-c", "echo up; sleep 7") as srun:
        assert [srun.stdout.readline() for _ in range(2)] == ["up\n"] * 2
        srun.send_signal(signal.SIGINT)
        assert "running" in srun.communicate(timeout=TIMEOUT_S)[1] and srun.returncode == 0


def test_srun_ends_by_itself_once_its_node_is_given_up(make_cluster):
    cluster = make_cluster(CONFIG + "SlurmdTimeout=3\n").up()
    with hung(cluster.pid("agent-n1")):
        assert "Node failure" in cluster.refusal("srun", "-w", "n1", "true")


def test_srun_on_another_host_obeys_term_while_its_node_is_cut_off(network, make_cluster):
    head = make_cluster(host=network.add_host("head")).listen()
    node = head.join("far", host=network.add_host("far"))
    with started(head, "srun", *TASK) as srun:
        srun.stdout.readline()
        node.host.cut_off()
        try:
            assert_obeys(srun, signal.SIGTERM)
        finally:
            node.host.heal()
        assert "do not answer" in srun.stderr.read()
    head.wait_done(1)


def test_a_task_that_dies_of_a_signal_is_not_blamed_on_its_srun(cluster):
    job = cluster.submit("--wait", "--wrap", "for i in $(seq 12); do srun sh -c 'kill -SEGV $$'; done; true")
    why = cluster.run("rota", "why", job, "--json")
    assert "SIGSEGV" in why and "cut short" not in why


def test_with_uid_nothing_is_touched_as_root(cluster, users):
    user = users[0]
    theirs = cluster.as_user(user)
    root = copy.copy(theirs)
    root.user = None
    secret = cluster.root / "secret"
    secret.write_text("#!/bin/sh\n# 0 hidden\n")
    secret.chmod(0o600)
    theirs.run("ln", "-s", secret, "link")
    uid = f"--uid={user.pw_name}"
    for words in ("srun -i link cat", "srun -o link true", "srun --multi-prog link",
                  "srun --bcast=copy ./link", "srun -w ./link true", "salloc --nodefile=link true",
                  "sbatch link", "sbatch --export-file=link --wrap=true"):
        name, *rest = words.split()
        result = root.attempt(name, uid, *rest)
        assert result.returncode and "Permission denied" in result.stderr, (words, result.stderr)
    assert secret.read_text() == "#!/bin/sh\n# 0 hidden\n"

    assert root.run("salloc", uid, "sh", "-c", "id -u; id -G; echo $USER").split() == [
        str(user.pw_uid), str(user.pw_gid), user.pw_name]
    gid = f"--gid={users[1].pw_gid}"
    ids = root.run("salloc", uid, gid, "sh", "-c", "grep '^[UG]id:' /proc/$PPID/status")
    assert ids.split() == ["Uid:", *[str(user.pw_uid)] * 4, "Gid:", *[str(users[1].pw_gid)] * 4]
    assert root.run("srun", uid, gid, "id", "-g") == str(users[1].pw_gid)
    job = root.submit(uid, gid, "--wrap", "id -g")
    assert root.output_of(job) == f"{users[1].pw_gid}\n"
    root.run("srun", uid, "--prolog=touch", "--epilog=touch", "-o", "made/output", "true")
    assert {(cluster.work / name).stat().st_uid for name in ("true", "made", "made/output")} == {user.pw_uid}

    theirs.run("sh", "-c", r"printf '#!/bin/sh\n#SBATCH --gid=0\nid -g\n' >script")
    assert "only root may" in root.refusal("sbatch", uid, "script")
    job = root.submit(uid, "--wait", secret)
    assert root.accounted(job, "User", "-X") == [user.pw_name]
