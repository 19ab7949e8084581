"""Tests starting, stopping and reconfiguring a cluster."""
import os
import signal
import shutil
import sqlite3
import subprocess

import pytest

from harness import BIN, LAB_CONFIG, process_state, wait_until

NOBODY = 65534


def test_a_user_needs_no_root_no_configuration_and_no_installation(make_cluster):
    cluster = make_cluster()
    tree = cluster.root / "moved"
    for folder in ("bin", "libexec"):
        shutil.copytree(BIN.parent / folder, tree / folder, symlinks=True)
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    if user:
        os.chown(cluster.root, NOBODY, NOBODY)
        os.chown(cluster.work, NOBODY, NOBODY)
    script = f"""{tree}/bin/rota up && eval "$({tree}/bin/rota env)" && trap 'rota down' EXIT &&
                 sbatch --wait -p anything -o out --wrap 'id -u' &&
                 command -v sbatch && sinfo -h -o '%c %m'"""
    lines = cluster.run("/bin/sh", "-c", script, env={"PATH": "/usr/bin:/bin"}, **user).splitlines()
    cpus, memory_mb = map(int, lines[-2].split())
    assert lines[-3] == f"{tree}/bin/sbatch"
    assert 1 <= cpus <= os.cpu_count()
    assert 0 < memory_mb <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") >> 20
    assert int((cluster.work / "out").read_text()) == user.get("user", os.geteuid())


def test_racing_ups_start_one_controller(make_cluster):
    cluster = make_cluster()
    racers = [cluster.start("rota", "up") for _ in range(5)]
    assert [(racer.communicate()[1], racer.returncode) for racer in racers] == [("", 0)] * 5
    first = cluster.pid("controller")
    cluster.up()
    assert cluster.pid("controller") == first
    assert (cluster.dir / "controller.log").read_text().count("serving") == 1


def test_down_refuses_while_jobs_run_and_keeps_those_that_wait(lab):
    running, waiting = lab.submit("--wrap", lab.gate), lab.submit("--hold", "--wrap", "echo kept")
    lab.wait_state(running, "RUNNING")
    assert "--cancel" in lab.refusal("rota", "down")
    lab.open_gate()
    lab.wait_done(running)
    lab.run("rota", "down")
    lab.run("rota", "up")
    assert len(lab.run("sinfo", "-hN", "-p", "regular,gpuq").splitlines()) == 4
    lab.run("scontrol", "release", waiting)
    assert lab.output_of(waiting) == "kept\n"


@pytest.mark.parametrize("command", ["sbatch --wrap true", "squeue", "sinfo", "sacct", "scancel 1",
                                     "scontrol show job", "rota status"])
def test_with_no_cluster_each_command_says_how_to_start_one(make_cluster, command):
    result = make_cluster().attempt(*command.split())
    assert result.returncode != 0
    assert "rota up" in result.stdout + result.stderr


def test_a_store_from_a_newer_release_is_refused_untouched(make_cluster):
    cluster = make_cluster().up()
    cluster.run("rota", "down")
    store = cluster.dir / "rota.db"
    database = sqlite3.connect(store)
    database.execute("PRAGMA user_version = 999")
    database.close()
    before = store.read_bytes()
    assert "newer release" in cluster.refusal("rota", "up")
    assert store.read_bytes() == before


def test_a_bad_line_is_named_and_changes_nothing(lab):
    lab.config.write_text(LAB_CONFIG + "PartitionName=extra Nodes=n1\nPartitionName=bad MaxTime=soon\n")
    assert "rota.conf:9" in lab.refusal("scontrol", "reconfigure")
    assert "extra" not in lab.run("sinfo", "-ho", "%R")
    lab.config.write_text(LAB_CONFIG + "PartitionName=extra Nodes=n1\n")
    lab.run("scontrol", "reconfigure")
    assert lab.output_of(lab.submit("-p", "extra", "--wrap", "echo $SLURM_JOB_PARTITION")) == "extra\n"


def test_a_bad_file_starts_nothing(make_cluster):
    cluster = make_cluster("NodeName=n1 CPUs=many\n")
    assert "rota.conf:1" in cluster.refusal("rota", "up", "--config", cluster.config)
    assert "rota up" in cluster.refusal("squeue")


def test_on_a_network_file_system_the_store_shares_no_memory_and_one_host_owns_it(make_cluster):
    cluster = make_cluster()
    cluster.env["ROTA_NETWORK_FS"] = "1"
    cluster.up().run("sbatch", "--wait", "--wrap", "true")
    assert not (cluster.dir / "rota.db-shm").exists()
    assert not (cluster.dir / "local").resolve().is_relative_to(cluster.dir)
    cluster.run("rota", "down")
    (cluster.dir / "host").symlink_to("elsewhere")
    assert "elsewhere" in cluster.refusal("rota", "up")
    (cluster.dir / "host").unlink()


def test_each_limit_gets_a_refusal_that_names_it(make_cluster):
    cluster = make_cluster(LAB_CONFIG + "MaxArraySize=100\nMaxJobsPerUser=2\n").up()
    assert "MaxArraySize" in cluster.refusal("sbatch", "--array=100", "--wrap", "true")
    assert "(16M)" in cluster.refusal("sbatch", stdin="#!/bin/sh\n" + "#" * (17 << 20))
    for _ in range(2):
        cluster.submit("--hold", "--wrap", "true")
    assert "MaxJobsPerUser" in cluster.refusal("sbatch", "--wrap", "true")


def test_mail_goes_through_the_mail_program_with_the_name_as_text(make_cluster):
    cluster = make_cluster("")
    mailer = cluster.root / "mailer"
    mailer.write_text(f'#!/bin/sh\necho "$(printf "%s|" "$@")" >>{cluster.work}/mail\n')
    mailer.chmod(0o755)
    cluster.config.write_text(LAB_CONFIG + f"MailProg={mailer}\n")
    cluster.up().submit("-J", "$(touch x)", "--mail-type=BEGIN,FAIL", "--mail-user=a@example.org",
                        "--wrap", "exit 3")
    wait_until(lambda: cluster.wait_text("mail").count("\n") == 2)
    began, failed = cluster.wait_text("mail").splitlines()
    assert "Name=$(touch x) Began" in began and "|a@example.org|" in began
    assert "Failed" in failed and "ExitCode 3" in failed


@pytest.fixture
def small_disk(tmp_path):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m,mode=755", "none", tmp_path],
                      capture_output=True).returncode:
        pytest.skip("this user cannot mount a tmpfs")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_full_disk_refuses_new_work_and_loses_nothing(small_disk, make_cluster):
    cluster = make_cluster(LAB_CONFIG, state_dir=small_disk / "state").up()
    running = cluster.submit("--wrap", f"echo up >started; {cluster.gate}; echo done")
    cluster.wait_text("started")
    filler = small_disk / "filler"
    subprocess.run(["dd", "if=/dev/zero", f"of={filler}", "bs=4k"], capture_output=True)

    taken = []
    for number in range(2000):
        result = cluster.attempt("sbatch", "--parsable", "--hold", "--wrap", f": {number:05000}")
        if result.returncode:
            break
        taken.append(result.stdout.strip())
    assert "is full; free some space" in result.stderr
    assert cluster.run("squeue", "-h", "-t", "PD", "-o", "%i", "-S", "i").split() == taken
    cluster.open_gate()
    assert cluster.wait_text(f"slurm-{running}.out") == "done\n"

    filler.unlink()
    cluster.wait_state(running, "COMPLETED")
    wait_until(lambda: cluster.attempt("sbatch", "--wait", "--wrap", "true").returncode == 0)
    cluster.kill("controller")
    cluster.up()
    assert cluster.run("squeue", "-h", "-t", "PD", "-o", "%i", "-S", "i").split() == taken


def test_down_finds_the_jobs_that_outlived_terminated_daemons(make_cluster):
    cluster = make_cluster("NodeName=n1 CPUs=1\n").up()
    cluster.submit("--wrap", f"echo $$ >shell; {cluster.gate}")
    shell = int(cluster.wait_text("shell"))
    for pid in cluster.pid("controller"), cluster.pid("agent-n1"):
        os.kill(pid, signal.SIGTERM)
        wait_until(lambda: not process_state(pid))
    assert "still running" in cluster.refusal("rota", "down")
    assert "is down" in cluster.run("rota", "down", "--cancel")
    assert not process_state(shell)
