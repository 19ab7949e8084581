"""Tests ROTA_HOST, through a real sshd on loopback."""
import copy
import os
import pwd
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import BIN, free_address, wait_until
from job_access import SSHD, echoed, forwarding, start_echo_job, write_ssh_config
from terminals import Terminal


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(port))) == 0


@pytest.fixture
def desktop(lab):
    """Gives the cluster as it is seen from a machine that has only an ssh key for it."""
    if not SSHD.exists():
        pytest.skip("needs openssh-server")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", 0o755, exist_ok=True)
    key, port = lab.root / "key", free_address().rpartition(":")[2]
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    settings = [f"ListenAddress=127.0.0.1:{port}", f"HostKey={key}", f"AuthorizedKeysFile={key}.pub",
                "StrictModes=no",
                "PidFile=none", "PasswordAuthentication=no", "KbdInteractiveAuthentication=no",
                "KexAlgorithms=curve25519-sha256", f"SetEnv=ROTA_DIR={lab.dir} HOME={lab.work}"]
    view = copy.copy(lab)
    view.env = {name: value for name, value in lab.env.items() if name != "ROTA_DIR"}
    view.env["ROTA_HOST"] = f"ssh://{pwd.getpwuid(os.geteuid()).pw_name}@127.0.0.1:{port}{BIN}/rota"
    view.env["ROTA_SSH"] = (f"ssh -F none -i {key} -oIdentitiesOnly=yes -oBatchMode=yes -oLogLevel=ERROR "
                            "-oStrictHostKeyChecking=no -oUserKnownHostsFile=/dev/null")
    with subprocess.Popen([SSHD, "-D", "-f", "/dev/null", "-E", lab.root / "sshd.log",
                           *(f"-o{setting}" for setting in settings)]) as server:
        try:
            wait_until(lambda: is_listening(port), "sshd")
            yield view
        finally:
            server.terminate()


def test_a_script_travels_and_its_job_outlives_the_connection(lab, desktop):
    (lab.work / "my job.sh").write_text(
        f'#!/bin/sh\necho "$1|$ASKED|$PRIVATE|$0" | cut -d/ -f1; {lab.gate}; echo end\n')
    odd = "a 'b\" $c !+2f\\\\é"
    job = desktop.submit("--export=ALL,ASKED", "my job.sh", odd,
                         env={"ASKED": "yes", "PRIVATE": "no", "SBATCH_TIMELIMIT": "7"})
    assert desktop.queued(job, "%j|%l|%Z") == f"my job.sh|7:00|{lab.work}"
    assert not Path(lab.queued(job, "%o")).exists()  # The job's script was a temporary copy.
    with desktop.start("rota", "logs", "-f", job) as follower:
        assert follower.stdout.readline().startswith("a 'b\" $c !+2f\\")
        lab.open_gate()
        assert follower.stdout.read() == "end\n" and follower.wait() == 0
    assert "é|yes||" in desktop.run("rota", "logs", job)
    assert desktop.accounted(job, "State", "-X") == ["COMPLETED"]


def test_streams_and_status_are_the_commands_own(desktop):
    result = desktop.attempt("srun", "-Q", "sh", "-c", "tr a-z A-Z; echo oops >&2; exit 7", stdin="in\n")
    assert (result.returncode, result.stdout) == (7, "IN\n") and result.stderr.startswith("oops\n")
    assert desktop.run("qsub", "-terse", "-cwd", stdin="true\n") == "2"
    assert desktop.run("sh", "-c", "sinfo -h -n g1 -o %N; cat", stdin="unread") == "g1\nunread"


def test_only_the_script_travels(lab, desktop):
    (lab.work / "here.sh").write_text("#!/bin/sh\ntrue\n")
    for command in ["qsub", "-terse", "-cwd"], ["qsub", "-j", "oe", "-l", "select=1"]:
        job = desktop.run(*command, "here.sh").partition(".")[0]
        assert lab.queued(job, "%j %o").startswith("here.sh /tmp/rota-desktop-")
    assert desktop.run("qsub", "-terse", "-cwd", "-b", "y", "-o", "said", "echo", "here.sh") == "3"
    assert lab.wait_text("said").endswith("here.sh\n") and "/" not in lab.wait_text("said").split()[-1]


def test_a_rerun_sends_the_script_as_it_is_now(lab, desktop):
    def rerun(machine, *words, **options):
        result = machine.attempt("rota", "rerun", "--parsable", *words, **options)
        return lab.output_of(int(result.stdout)), result.stderr

    script = lab.work / "my job.sh"
    script.write_text("#!/bin/sh\necho first $1\n")
    job = desktop.submit("my job.sh", "a")
    script.write_text("#!/bin/sh\n#SBATCH -J edited\necho $SLURM_JOB_NAME $1\n")
    assert rerun(desktop, job, cwd="/") == ("edited a\n", "")
    assert rerun(desktop, job, "--as-submitted") == ("first a\n", "")
    assert desktop.refusal("rota", "rerun", 99).count("there is no job") == 1

    script.write_text("a file that is no script is not handed over\n")
    output, warning = rerun(desktop, job)
    assert output == "first a\n" and f"{script} on a desktop" in warning


def test_a_rerun_ignores_a_file_in_place_of_the_deleted_copy(lab, desktop):
    (lab.work / "job.sh").write_text("#!/bin/sh\necho mine\n")
    job = desktop.submit("--hold", "job.sh")
    planted = Path(lab.queued(job, "%o"))
    planted.parent.mkdir(parents=True)
    try:
        planted.write_text("#!/bin/sh\necho planted\n")
        again = lab.attempt("rota", "rerun", "--parsable", job)
    finally:
        shutil.rmtree(Path(*planted.parts[:3]))
    assert lab.output_of(int(again.stdout)) == "mine\n"


def test_the_lines_of_a_sweep_travel(lab, desktop):
    (lab.work / "job.sh").write_text("#!/bin/sh\necho $ROTA_ITEM\n")
    jobs = [desktop.submit("--each=-", "job.sh", stdin="piped\n"),
            desktop.run("bash", "-c", "sbatch --parsable --each <(echo made) --wrap 'echo $ROTA_ITEM'")]
    jobs.append(desktop.run("rota", "rerun", "--parsable", jobs[0], "--each=-", stdin="again\n"))
    lab.wait_done(*jobs)
    assert [lab.wait_text(f"slurm-{job}_1.out") for job in jobs] == ["piped\n", "made\n", "again\n"]


def test_a_terminal_reaches_the_job(desktop):
    with Terminal(desktop, "srun", "--pty", "sh", "-c", "stty size", rows=31, columns=97) as terminal:
        terminal.expect("31 97")


def test_srun_ends_with_its_connection(lab, desktop):
    with desktop.start("srun", "sh", "-c", f"echo started; {lab.gate}") as ssh:
        assert ssh.stdout.readline() == "started\n"
        ssh.kill()
    lab.wait_done(1)


def test_mistakes_are_named(desktop):
    assert "ssh://[USER@]HOST" in desktop.refusal("squeue", env={"ROTA_HOST": "login"})
    assert "ssh://[USER@]HOST" in desktop.refusal("squeue", env={"ROTA_HOST": "ssh://127.0.0.1:port"})
    absent = {"ROTA_HOST": desktop.env["ROTA_HOST"] + "-absent"}
    assert "end ROTA_HOST with its path" in desktop.refusal("squeue", env=absent, status=127)


def test_a_job_is_entered_from_the_desktop(lab, desktop):
    job, port = start_echo_job(lab)
    assert desktop.run("rota", "exec", job, "sh", "-c", "echo $SLURM_JOB_ID; cat", stdin="in") == f"{job}\nin"
    with forwarding(desktop, job, port) as forward:
        assert echoed(forward.port, bytes(range(256))) == bytes(range(256))
    without_rota = {"ROTA_HOST": "", "ROTA_SSH": "", "PATH": "/usr/bin:/bin"}
    assert desktop.run("ssh", *write_ssh_config(desktop), f"job-{job}", "echo $SLURM_JOB_ID",
                       env=without_rota) == str(job)
