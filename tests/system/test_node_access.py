"""Tests each job's private /tmp and /dev/shm, and pam_rota_adopt.so with an sshd of the test's own."""
import os
import pwd
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import BIN, free_address, process_state, wait_until
from job_access import SSHD, needs_sshd

MODULE = BIN.parent / "libexec/pam_rota_adopt.so"
CONFIG = "NodeName=n1 CPUs=4 RealMemory=4000\nJobContainerType=job_container/tmpfs\nPrologFlags=Contain\n"
USER = pwd.getpwnam("daemon")

pytestmark = pytest.mark.skipif(
    os.geteuid() != 0 or subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode != 0,
    reason="needs root and mount namespaces")


@pytest.fixture
def outside():
    """Gives a folder that jobs can see, since the cluster's usual work folder lies in /tmp."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.chmod(folder, 0o1777)
        yield Path(folder)


@pytest.fixture
def lab(outside, make_cluster):
    cluster = make_cluster(CONFIG)
    (cluster.root / "job_container.conf").write_text(
        f"AutoBasePath=true\nNodeName=n1 BasePath={outside}/%n\n")
    cluster.work = outside
    return cluster.up()


def start_job(cluster):
    job = cluster.submit("--mem=200", "--wrap",
                         "echo $SLURM_JOB_ID | tee /tmp/mine >/dev/shm/mine; echo $$; sleep 600")
    cluster.wait_text(f"slurm-{job}.out")
    return job


def test_a_jobs_processes_share_folders_that_no_other_job_sees(lab):
    with tempfile.NamedTemporaryFile(dir="/tmp") as nodes_own:
        jobs = start_job(lab), start_job(lab)
        show = f"test ! -e {nodes_own.name} && cat /tmp/mine /dev/shm/mine"
        for job in jobs:
            assert lab.run("srun", "--jobid", job, "sh", "-c", show) == f"{job}\n{job}"
            assert lab.run("rota", "exec", job, "sh", "-c", show) == f"{job}\n{job}"
    third = lab.submit("--wrap", "srun -Q ls /dev/shm; test -e /tmp/mine || echo none")
    assert lab.output_of(third) == "none\n"
    assert [store.stat().st_mode & 0o777 for store in (lab.work / "n1").iterdir()] == [0o700] * 2
    lab.run("scancel", *jobs)
    lab.wait_done(*jobs)
    assert not list((lab.work / "n1").iterdir())


def test_the_folders_of_a_killed_shepherd_are_removed(lab):
    job = lab.submit("--wrap", "touch /tmp/mine; echo $PPID; sleep 600")
    os.kill(int(lab.wait_text(f"slurm-{job}.out")), signal.SIGKILL)
    wait_until(lambda: not list((lab.work / "n1").iterdir()))


def test_a_node_that_cannot_make_the_folders_is_drained(lab):
    (lab.work / "n1").touch()
    job = lab.submit("--wrap", "true")
    assert "JobContainerType error" in wait_until(lambda: lab.run("sinfo", "-hR", "-o", "%E"))
    lab.wait_state(job, "PENDING")


@pytest.mark.parametrize("uid, mode", [(USER.pw_uid, 0o755), (0, 0o777)])
def test_a_base_in_which_a_user_could_replace_folders_is_not_used(lab, uid, mode):
    base = lab.work / "n1"
    base.mkdir()
    base.chmod(mode)
    os.chown(base, uid, 0)
    lab.submit("--wrap", "true")
    assert "users could replace" in wait_until(lambda: lab.run("sinfo", "-hR", "-o", "%E"))


def accepts(host, port):
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


@pytest.fixture
def ssh(lab):
    """Gives the words that log in to an sshd whose /etc/pam.d and /etc/passwd exist only in its namespace."""
    folder = lab.work / "sshd"
    (folder / "pam.d").mkdir(parents=True)
    shutil.copy(MODULE, folder)
    module = f"{folder}/{MODULE.name} dir={lab.dir}"
    (folder / "pam.d/sshd").write_text("auth required pam_permit.so\n" + "".join(
        f"{kind} required pam_permit.so\n{kind} required {module}\n" for kind in ("account", "session")))
    (folder / "passwd").write_text("".join(
        f"{user.pw_name}:x:{user.pw_uid}:{user.pw_gid}::/:/bin/sh\n" for user in pwd.getpwall()))
    for key in "host", "user":
        lab.run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    host, port = free_address().split(":")
    (folder / "config").write_text(
        f"ListenAddress {host}:{port}\nHostKey {folder}/host\nUsePAM yes\nPidFile none\nStrictModes no\n"
        f"AuthenticationMethods publickey\nAuthorizedKeysFile {folder}/user.pub\n")
    script = (f"mount --bind {folder}/pam.d /etc/pam.d && mount --bind {folder}/passwd /etc/passwd && "
              f"mount -t tmpfs tmpfs /run && mkdir -m 755 /run/sshd && exec {SSHD} -D -e -f {folder}/config")
    with subprocess.Popen(["unshare", "-m", "--propagation", "private", "sh", "-c", script]) as server:
        try:
            wait_until(lambda: accepts(host, port), "sshd to listen")
            yield ["ssh", "-F", "none", "-p", port, "-i", folder / "user", "-oBatchMode=yes",
                   "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null"]
        finally:
            server.terminate()


@needs_sshd
@pytest.mark.skipif(not MODULE.exists(), reason="needs PAM")
def test_a_login_needs_a_job_and_lives_and_ends_in_it(lab, ssh):
    login = [*ssh, f"{USER.pw_name}@127.0.0.1"]
    start_job(lab)
    assert "no running job on this node" in lab.refusal(*login, "true", status=255)
    assert lab.run(*ssh, "root@127.0.0.1", "echo in$SLURM_JOB_ID") == "in"

    user = lab.as_user(USER)
    older, job = start_job(user), start_job(user)
    lab.kill("agent-n1")
    assert lab.run(*login, "echo $SLURM_JOB_ID; cat /tmp/mine /dev/shm/mine").split() == [str(job)] * 3
    lab.up()
    places = "cat /proc/$0/cgroup; grep Cpus_allowed_list /proc/$0/status"
    pid = int(lab.run(*login, "setsid sleep 600 >/dev/null 2>&1 & echo $!"))
    script = int(lab.wait_text(f"slurm-{job}.out"))
    assert lab.run("sh", "-c", places, pid) == lab.run("sh", "-c", places, script)

    lab.run("scontrol", "suspend", job)
    wait_until(lambda: process_state(script) == "T", "the job to be stopped")
    assert lab.run(*login, "echo $SLURM_JOB_ID") == str(older)

    lab.run("scancel", job)
    lab.wait_done(job)
    wait_until(lambda: process_state(pid) is None, "the login's process to be killed")
    assert lab.run(*login, "echo $SLURM_JOB_ID") == str(older)
