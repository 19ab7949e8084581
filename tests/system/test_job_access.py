"""rota exec, ssh into a job, and rota forward."""
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import LAB_CONFIG, free_address, process_state, wait_until
from job_access import echoed, forwarding, needs_sshd, send_all, start_echo_job, write_ssh_config
from terminals import Terminal

pytest_plugins = ["shared_clusters"]


@pytest.fixture(scope="module")
def shared_cluster(start_shared_cluster):
    return start_shared_cluster(LAB_CONFIG)


def test_a_command_has_the_variables_and_the_gpus_of_the_script(emptied):
    show = 'echo "$MARK $SLURM_NTASKS ${SLURM_STEP_ID-none} $CUDA_VISIBLE_DEVICES $(umask) $PWD"'
    (emptied.work / "inner").mkdir()
    job = int(emptied.run("sh", "-c", 'umask 027; MARK=theirs sbatch --parsable "$@"', "-", "-D", "inner",
                          "-o", "seen", "-p", "gpuq", "-n2", "--gpus-per-task=1",
                          "--wrap", f"{show}; {emptied.gate}"))
    seen = emptied.wait_text("inner/seen")
    assert seen == f"theirs 2 none 0,1 0027 {emptied.work}/inner\n"
    assert emptied.run("rota", "exec", job, "sh", "-c", show, env={"MARK": "mine"}) + "\n" == seen


def test_a_command_has_its_own_streams_and_status_and_leaves_no_step(emptied):
    job = emptied.submit("-N2", "--wrap", emptied.gate)
    emptied.wait_state(job, "RUNNING")
    result = emptied.attempt("rota", "exec", job, "--", "sh", "-c", 'cat; echo "$1" >&2; exit 3', "-",
                             "--help", stdin="in")
    assert (result.returncode, result.stdout, result.stderr) == (3, "in", "--help\n")
    first, second = emptied.run("scontrol", "show", "hostnames", emptied.queued(job, "%N")).split()
    assert emptied.run("rota", "exec", job, "printenv", "SLURMD_NODENAME") == first
    assert emptied.run("rota", "exec", "--node", second, job, "printenv", "SLURMD_NODENAME") == second
    assert "choose from" in emptied.refusal("rota", "exec", "-w", "g1", job, "true")
    assert emptied.run("rota", "exec", job, "srun", "printenv", "SLURM_STEP_ID").split() == ["0", "0"]


def test_a_shell_gets_a_terminal_and_ends_with_the_job(emptied):
    job = emptied.submit("--wrap", emptied.gate)
    emptied.wait_state(job, "RUNNING")
    with Terminal(emptied, "rota", "exec", job, rows=31, columns=97, env={"TERM": "vt100"}) as terminal:
        assert terminal.ask("echo $SLURM_JOB_ID $TERM $(stty size)") == f"{job} vt100 31 97"
        emptied.run("scancel", job)
        terminal.expect("has ended")
        assert terminal.wait() != 0


def test_a_job_without_a_script_is_entered_with_the_callers_variables(emptied):
    job = emptied.attempt("salloc", "--no-shell").stderr.split()[-1]
    assert emptied.run("rota", "exec", job, "sh", "-c", "echo $MARK $SLURM_JOB_ID",
                       env={"MARK": "mine"}) == f"mine {job}"


def test_a_job_that_cannot_be_entered_is_refused_with_the_reason(emptied):
    held = emptied.submit("--hold", "--wrap", "true")
    array = emptied.submit("-a", "4-5", "--wrap", emptied.gate)
    emptied.wait_state(array, "RUNNING")
    assert "name one, such as" in emptied.refusal("rota", "exec", array, "true")
    assert emptied.run("rota", "exec", f"{array}_5", "printenv", "SLURM_ARRAY_TASK_ID") == "5"
    assert f"`rota why {held}`" in emptied.refusal("rota", "exec", held, "true")
    assert f"`rota why {held}`" in emptied.refusal("rota", "forward", held, "8888")
    assert "neither running nor waiting" in emptied.refusal("rota", "exec", "99999", "true")
    assert "is not a port" in emptied.refusal("rota", "forward", array, "70000", status=2)


def test_only_the_owner_gets_in(lab, users):
    owner, other = (lab.as_user(user) for user in users)
    job, port = start_echo_job(owner)
    assert owner.run("rota", "exec", job, "id", "-u") == str(users[0].pw_uid)
    for command in ["exec", job, "true"], ["connect", f"job-{job}"], ["forward", job, port]:
        assert "only its owner" in other.refusal("rota", *command)
    with forwarding(owner, job, port) as forward:
        client = (f"import socket; s = socket.create_connection(('127.0.0.1', {forward.port})); "
                  "s.send(b'hello'); s.shutdown(1); print(s.recv(9))")
        assert "hello" in owner.run(sys.executable, "-c", client)
        assert "hello" not in other.attempt(sys.executable, "-c", client).stdout
        assert "turned away" in forward.stderr.readline()


@needs_sshd
def test_ssh_and_scp_reach_a_job(emptied):
    odd = "two\nlines \"and\" 'quotes' \\ %h"
    job = emptied.submit("-N2", "--wrap", emptied.gate, env={"ODD": odd})
    emptied.wait_state(job, "RUNNING")
    options = write_ssh_config(emptied)
    bare = {"ROTA_DIR": "", "PATH": "/usr/bin:/bin"}
    result = emptied.attempt("ssh", *options, f"job-{job}", 'printf %s "$SLURM_JOB_ID $ODD"; exit 3',
                             env=bare)
    assert (result.returncode, result.stdout, result.stderr) == (3, f"{job} {odd}", "")
    second = emptied.run("scontrol", "show", "hostnames", emptied.queued(job, "%N")).split()[1]
    assert emptied.run("ssh", *options, f"job-{job}.{second}", "echo $SLURMD_NODENAME") == second
    sent = os.urandom(3_000_000)
    (emptied.work / "sent").write_bytes(sent)
    emptied.run("scp", *options, "sent", f"job-{job}:{emptied.work}/got")
    assert (emptied.work / "got").read_bytes() == sent
    assert "neither running" in emptied.refusal("ssh", *options, "job-99999", "true", status=255)


@needs_sshd
def test_an_ssh_session_forwards_ports_and_ends_with_its_job(emptied):
    job, port = start_echo_job(emptied)
    options = write_ssh_config(emptied)
    assert emptied.run("ssh", *options, "-W", f"127.0.0.1:{port}", f"job-{job}", stdin="through") == "through"
    with emptied.start("ssh", *options, f"job-{job}", "echo $$; exec sleep 1000") as ssh:
        pid = int(ssh.stdout.readline())
        emptied.run("scancel", job)
        wait_until(lambda: not process_state(pid) and ssh.poll() is not None, "the session to end")


def test_forwarded_connections_are_whole_and_do_not_hold_each_other_up(emptied):
    job, port = start_echo_job(emptied)
    with forwarding(emptied, job, port) as forward:
        assert forward.port != port  # The job itself has that port on this machine.
        with send_all(forward.port, bytes(20_000_000)):  # Nobody reads this connection's answer.
            texts = [os.urandom(size) for size in [0, 1, 3_000_000, *range(5000, 5020)]]
            with ThreadPoolExecutor(8) as pool:
                assert list(pool.map(lambda text: echoed(forward.port, text), texts)) == texts
        assert echoed(forward.port, b"still") == b"still"
        emptied.run("scancel", job)
        assert "has ended" in forward.stderr.read() and forward.wait() == 1


def test_a_port_that_is_taken_or_silent_is_named(emptied):
    job = emptied.submit("--wrap", emptied.gate)
    emptied.wait_state(job, "RUNNING")
    with socket.create_server(("127.0.0.1", 0)) as taken, socket.socket() as silent:
        refusal = emptied.refusal("rota", "forward", f"--local-port={taken.getsockname()[1]}", job, "8888")
        assert "choose another --local-port" in refusal
        silent.bind(("127.0.0.1", 0))
        with forwarding(emptied, job, silent.getsockname()[1], "-l", free_address().split(":")[1]) as forward:
            with socket.create_connection(("127.0.0.1", forward.port)):
                assert "nothing listens" in forward.stderr.readline()
