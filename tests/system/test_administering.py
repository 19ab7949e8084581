"""Tests the verbs of scontrol with which an admin changes a running cluster."""
import grp
import os
import pwd

import pytest

from harness import LAB_CONFIG, wait_until

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="acts as other users")


def test_a_node_reboots_once_when_its_job_ends_and_then_resumes(make_cluster):
    c = make_cluster("")
    program = c.root / "pretend-to-reboot"
    program.write_text(f'#!/bin/sh\necho "$SLURMD_NODENAME $*" >>{c.work}/reboots\n')
    program.chmod(0o755)
    c.config.write_text(f'RebootProgram="{program} -r now"\nNodeName=n1 CPUs=2 RealMemory=1000\n')
    c.up()
    first = c.submit("--wrap", c.gate)
    c.wait_state(first, "RUNNING")
    assert "Missing node list" in c.refusal("scontrol", "reboot", "ASAP")
    c.run("scontrol", "reboot", "ASAP", "nextstate=resume", "reason=new kernel", "n1")
    second = c.submit("--wrap", "echo ran")
    assert c.run("sinfo", "-h", "-o", "%T %E") == "draining@ new kernel"
    c.open_gate()
    c.wait_text("reboots")
    c.kill("controller")
    c.up()
    c.wait_node("n1", "reboot^")
    c.kill("agent-n1")
    c.up()
    assert c.output_of(second) == "ran\n"
    assert (c.work / "reboots").read_text() == "n1 -r now\n"


@pytest.mark.parametrize("flags, partitions", [("", "busy gpuq regular short"),
                                               ("ReconfigFlags=KeepPartInfo\n", "busy gpuq idle regular")])
def test_what_a_reconfiguration_undoes(make_cluster, flags, partitions):
    c = make_cluster(flags + LAB_CONFIG).up()
    c.run("scontrol", stdin="create PartitionName=busy Nodes=n1\ncreate partition idle\n\n# A comment.\n"
                            "delete partition short\n"
                            "update NodeName=n1 Features='a,b' ActiveFeatures=a Weight=7\n")
    c.submit("--hold", "-p", "busy", "--wrap", "true")
    c.kill("controller")
    c.up()
    assert c.run("sinfo", "-h", "-p", "busy", "-o", "%f %b %w") == "a,b a 7"
    c.run("scontrol", "reconfigure")
    assert c.run("sinfo", "-h", "-p", "busy", "-o", "%f %b %w") == "small small 1"
    assert " ".join(sorted(set(c.run("sinfo", "-h", "-o", "%R").split()))) == partitions


def test_commands_on_the_input_go_on_after_a_failure_and_stop_at_quit(make_cluster):
    lines = "\ufeffshow hostnames n[1-2]\r\nbogus\nshow 'open\nshow hostnames n3\nquit\nversion\n"
    result = make_cluster().attempt("scontrol", stdin=lines)
    assert (result.returncode, result.stdout) == (1, "n1\nn2\nn3\n")
    assert "invalid keyword: bogus" in result.stderr and "quote is left open" in result.stderr


def test_a_running_step_takes_a_message_and_a_new_time_limit(lab):
    job = lab.submit("--wrap", f"echo $$ >script; srun sh -c 'echo $$ >task; {lab.gate}'; echo went on")
    script, task = lab.wait_text("script").strip(), lab.wait_text("task").strip()
    rows = [line.split() for line in lab.run("scontrol", "listpids", job).splitlines()]
    assert [script, str(job), "batch", "0", "0"] in rows and [task, str(job), "0", "0", "0"] in rows
    assert script not in lab.run("scontrol", "listpids", f"{job}.0").split()
    assert "does not exist" in lab.refusal("scontrol", "listpids", job + 1)
    lab.run("scontrol", "notify", job, "save", "your\nwork")
    wait_until(lambda: "save your" in (lab.work / f"slurm-{job}.out").read_text())
    assert "no running step 7" in lab.refusal("scontrol", "update", f"StepId={job}.7", "TimeLimit=1")
    lab.run("scontrol", "update", f"StepId={job}", "TimeLimit=30")
    lab.run("scontrol", "update", f"StepId={job}.0", "TimeLimit-=10")
    assert f"{job}.0 20:00" in lab.run("squeue", "-hs", "-o", "%i %l")


@pytest.mark.slow
def test_a_step_stops_at_its_new_time_limit(lab):
    job = lab.submit("--wrap", f"srun sh -c 'echo >up; {lab.gate}'; echo went on; {lab.gate}")
    lab.wait_text("up")
    lab.run("scontrol", "update", f"StepId={job}.0", "TimeLimit=1")
    lab.start("sleep", "55").communicate()
    wait_until(lambda: "went on" in (lab.work / f"slurm-{job}.out").read_text())
    wait_until(lambda: lab.accounted(f"{job}.0", "state") == ["TIMEOUT"])


def test_srun_shows_a_message_for_its_job(lab):
    with lab.start("srun", "sh", "-c", f"echo $SLURM_JOB_ID >id; {lab.gate}") as srun:
        lab.run("scontrol", "notify", lab.wait_text("id").strip(), "going down")
        assert srun.stderr.readline() == "srun: going down\n"
        lab.open_gate()


@needs_root
def test_an_owner_reorders_jobs_without_raising_any(lab):
    user = lab.as_user(pwd.getpwnam("nobody"))
    jobs = [user.submit("--begin=now+1hour", f"--nice={nice}", "--wrap", "true") for nice in (0, 10, 20)]
    user.run("scontrol", "top", jobs[2])
    rows = [line.split() for line in lab.run("squeue", "-h", "-S", "-p", "-o", "%i %y").splitlines()]
    assert [int(row[0]) for row in rows] == [jobs[2], jobs[0], jobs[1]]
    assert rows[0][1] == "20"
    other = lab.as_user(pwd.getpwnam("daemon"))
    for words in f"top {jobs[1]}", f"notify {jobs[1]} hello", "create PartitionName=mine", "reboot n1":
        assert "permission denied" in other.refusal("scontrol", *words.split()).lower()


@needs_root
def test_a_groups_reservation_admits_only_its_members(lab):
    member = pwd.getpwnam("daemon")
    group = grp.getgrgid(member.pw_gid).gr_name
    lab.run("scontrol", "create", "ReservationName=lab", "StartTime=now", "Duration=60", f"Groups={group}",
            "TRES=gres/gpu:a100=1")
    shown = lab.run("scontrol", "show", "reservation", "lab").split()
    assert f"Groups={group}" in shown and "TRES=cpu=4,gres/gpu=1,gres/gpu:a100=1" in shown
    job = ["srun", "--reservation=lab", "--gpus=1", "printenv", "SLURMD_NODENAME"]
    assert lab.as_user(member).run(*job) == "g1"
    assert "other users, groups" in lab.as_user(pwd.getpwnam("nobody")).refusal(*job)


def test_assoc_mgr_shows_limits_beside_their_use(lab):
    user = pwd.getpwuid(os.getuid()).pw_name
    lab.run("sacctmgr", "-i", "add", "account", "optics", "GrpTRES=cpu=6", "MaxJobs=3")
    lab.run("sacctmgr", "-i", "add", "user", user, "account=optics")
    lab.wait_state(lab.submit("-A", "optics", "-n", "2", "--wrap", lab.gate), "RUNNING")
    shown = lab.run("scontrol", "-o", "show", "assoc_mgr", "accounts=optics", "flags=assoc")
    account = next(line for line in shown.splitlines() if "UserName= " in line)
    assert "GrpJobs=N(1)" in account and "GrpTRES=cpu=6(2),mem=N(1000),node=N(1)" in account
    assert "MaxJobs=3" in account and "QOS Records" not in shown
