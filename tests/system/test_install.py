"""Tests an installed tree that has been moved, with its man pages and completion, and `rota supervise`."""
import re
import socket
import subprocess

import pytest

from harness import BIN, TIMEOUT_S, process_state, wait_until


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder, build = tmp_path_factory.mktemp("install"), BIN.parent
    subprocess.run(["cmake", "--build", build, "--target", "manual"], check=True)
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "first"], check=True)
    assert [path.name for path in (folder / "first/bin").iterdir()] == ["rota"]
    subprocess.run(["cmake", "--install", build, "--prefix", folder / "first", "--component", "commands"],
                   check=True)
    return (folder / "first").rename(folder / "moved here")


def test_a_moved_installation_runs_jobs(prefix, make_cluster):
    cluster = make_cluster()
    cluster.env["PATH"] = f"{prefix}/bin:/usr/bin:/bin"
    job = cluster.up().submit("--wrap", "readlink /proc/$PPID/exe")
    assert cluster.output_of(job) == f"{prefix}/lib/rota/libexec/rota-shepherd\n"


def test_the_drmaa_library_is_installed_with_its_header(prefix):
    assert (prefix / "lib/rota/lib/libdrmaa.so").resolve() == prefix / "lib/rota/lib/libdrmaa.so.1"
    assert "drmaa_init" in (prefix / "lib/rota/include/drmaa.h").read_text()


def test_logind_is_told_to_leave_the_shared_memory_of_jobs(prefix):
    assert "\n[Login]\nRemoveIPC=no\n" in (prefix / "lib/systemd/logind.conf.d/50-rota.conf").read_text()


def test_every_option_of_every_command_is_in_its_man_page(prefix):
    for command in (prefix / "bin").iterdir():
        shown = subprocess.check_output([command, "--help"], env={}, text=True)
        name = "rota" if command.name == "rota" else f"rota-{command.name}"
        page = (prefix / f"share/man/man1/{name}.1").read_text().replace(r"\-", "-")
        options = re.findall(r"^  (?:-., |    )?(-[-\w]+)", shown, re.M)
        for word in options + re.findall(r"\[env (\w+)\]", shown):
            assert rf"\fB{word}\fR" in page, command
    assert r"\-\-local\-nodes" in (prefix / "share/man/man1/rota-up.1").read_text()


@pytest.mark.parametrize("line, offered", [
    ("rota sbat", ["sbatch"]),
    ("rota up --loc", ["--local-nodes"]),
    ("rota sbatch --job-n", ["--job-name="]),
    ("sbatch --job-n", ["--job-name="]),
    ("scontrol -o reque", ["requeue", "requeuehold"]),
    ("scontrol show reque", []),
    ("qsub -cw", ["-cwd"]),
])
def test_bash_completes(prefix, line, offered):
    script = '. "$0/$1"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _rota; echo "${COMPREPLY[@]}"'
    folder = prefix / "share/bash-completion/completions"
    words = subprocess.check_output(["bash", "-c", script, folder, *line.split()], text=True).split()
    assert words == offered


def test_zsh_completes(prefix, tmp_path):
    """Completion needs a terminal. The tab key completes each line, and the return key then echoes it."""
    (tmp_path / ".zshrc").write_text(
        'fpath=("$FUNCTIONS" $fpath); autoload compinit; compinit -D -u; '
        'rota sbatch scontrol() echo "ran $0 $*"')
    keys = ("rota sbat\t--job-n\tx\nsbatch -N 2 --ntasks-per-n\t4\n"
            "scontrol -o reconf\t\nrota up --loc\t\nexit\n")
    script = 'zmodload zsh/zpty; zpty z zsh -i; zpty -r z _ "*> "; zpty -wn z "$0"; zpty -r z'
    env = {"PATH": "/usr/bin:/bin", "HOME": tmp_path, "TERM": "dumb", "PS1": "> ",
           "skip_global_compinit": "1",
           "FUNCTIONS": prefix / "share/zsh/site-functions"}
    screen = subprocess.run(["zsh", "-fc", script, keys], env=env, stdout=subprocess.PIPE, text=True,
                            timeout=TIMEOUT_S).stdout
    assert re.findall(r"ran (.*)", screen) == [
        "rota sbatch --job-name=x", "sbatch -N 2 --ntasks-per-node=4", "scontrol -o reconfigure",
        "rota up --local-nodes"], screen


@pytest.fixture
def supervise(make_cluster):
    """Starts `rota supervise` as systemd does, and returns once the supervisor has said that it is ready.

    The supervisor is ended before the clusters are.
    """
    started = []

    def start(cluster):
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
            listener.bind(f"\0{cluster.root}")
            listener.settimeout(TIMEOUT_S)
            started.append(cluster.start("rota", "supervise", env={"NOTIFY_SOCKET": f"@{cluster.root}"}))
            assert listener.recv(64) == b"READY=1"
        return started[-1]

    yield start
    for supervisor in started:
        supervisor.kill()
        supervisor.communicate()


def test_restarting_the_service_leaves_jobs_running(lab, supervise):
    job = lab.submit("--wrap", f"echo started; {lab.gate}; echo ended")
    lab.wait_text(f"slurm-{job}.out")
    by_hand = lab.pid("controller")
    supervisor = supervise(lab)
    daemons = [lab.pid("controller"), lab.pid("agent-n1")]
    assert by_hand not in daemons

    supervisor.terminate()
    assert supervisor.wait(TIMEOUT_S) == 0
    wait_until(lambda: not any(map(process_state, daemons)))
    supervise(lab)
    lab.open_gate()
    assert lab.output_of(job) == "started\nended\n"
    assert lab.accounted(job, "State", "-X") == ["COMPLETED"]


def test_the_service_restarts_daemons_until_the_cluster_is_brought_down(lab, supervise):
    supervisor = supervise(lab)
    lab.kill("controller", "agent-n1")
    wait_until(lambda: lab.attempt("sinfo").returncode == 0)
    assert lab.output_of(lab.submit("-w", "n1", "--wrap", "echo back")) == "back\n"
    lab.run("rota", "down")
    assert supervisor.wait(TIMEOUT_S) == 0
    assert "controller.pid has ended" in supervisor.stderr.read()


def test_the_service_keeps_a_joined_node_up(make_cluster, supervise):
    head = make_cluster().listen()
    node = head.join("n1")
    supervise(node)
    node.kill("agent-n1")
    assert head.output_of(head.submit("--wrap", "echo $SLURMD_NODENAME")) == "n1\n"
    assert not (node.dir / "controller.pid").exists()
