"""Tests the usage that sstat, seff and sacct show, and `sbatch --retry`."""
import re
import sys

from harness import wait_until


def holder(megabytes, then=""):
    """Returns a command that takes that much memory, and then says so in the file `up`."""
    # The shell starts first: a sample in the middle of a later fork would count the memory twice.
    code = ("import os; shell = os.popen('read go || exit; echo \\$PPID >>up; ' + os.environ['THEN'], 'w'); "
            f"x = b'x' * ({megabytes} << 20); print(file=shell); shell.close()")
    return f'THEN=\'{then}\' {sys.executable} -S -c "{code}"'


def live(lab, job, fields, *options):
    table = lab.run("sstat", "-nP", "-j", job, "-o", fields, *options)
    return [line.split("|") for line in table.splitlines()]


def seff(lab, job):
    return dict(line.split(": ", 1) for line in lab.run("seff", job).splitlines() if ": " in line)


def test_sstat_shows_a_script_that_has_no_steps(lab):
    job = lab.submit("--wrap", holder(60, lab.gate))
    pid = lab.wait_text("up").strip()
    (step, rss, node, pids), = live(lab, job, "JobID,MaxRSS,MaxRSSNode,Pids", "--noconvert")
    assert (step, node) == (f"{job}.batch", "n1") and pid in pids.split(",")
    assert 60 << 20 < int(rss) < 120 << 20
    assert lab.run("sstat", "-i", job).split()[:3] == ["JobID", "Nodelist", "Pids"]
    assert seff(lab, job)["State"] == "RUNNING" and float(seff(lab, job)["Memory Utilized"].split()[0]) > 60
    lab.open_gate()
    lab.wait_done(job)
    result = lab.attempt("sstat", "-n", "-j", job)
    assert (result.returncode, result.stdout) == (0, "") and "No steps running" in result.stderr
    assert "name them with -j" in lab.refusal("sstat")


def test_sstat_and_sacct_find_the_largest_task_of_a_step(lab):
    (lab.work / "task").write_text(holder("20 + 40 * $SLURM_PROCID", lab.gate))
    job = lab.submit("-N2", "--wrap", "srun sh task")
    wait_until(lambda: lab.wait_text("up").count("\n") == 2)
    assert live(lab, job, "JobID,NTasks", "-a") == [[f"{job}.batch", "1"], [f"{job}.0", "2"]]
    assert live(lab, f"{job}.batch", "JobID") == [[f"{job}.batch"]]
    fields = "MaxRSSNode,MaxRSSTask,MaxRSS,AveRSS"
    running, = live(lab, job, fields, "--noconvert")
    lab.open_gate()
    lab.wait_done(job)
    for node, task, most, mean in running, lab.accounted(f"{job}.0", fields, "--noconvert")[0].split("|"):
        assert (node, task) == ("n2", "1") and 40 << 20 < int(mean) < 60 << 20 < int(most) < 120 << 20


def test_seff_measures_a_short_job(lab):
    job = lab.submit("-c2", "--mem=1G", "--wrap", holder(100) + "; exit 3")
    lab.wait_done(job)
    report = seff(lab, job)
    assert [report[key] for key in ("Job ID", "Cluster", "State", "Nodes", "Cores per node")] == [
        str(job), "lab", "FAILED (exit code 3)", "1", "2"]
    assert float(re.fullmatch(r"([\d.]+)% of [\d:]+ core-walltime", report["CPU Efficiency"])[1]) > 0
    assert 100 < float(report["Memory Utilized"].removesuffix(" MB")) < 200
    assert re.fullmatch(r"1?\d\.\d\d% of 1.00 GB \(1.00 GB/node\)", report["Memory Efficiency"])
    assert lab.run("seff", lab.submit("-H", "--wrap", "true")).endswith("for jobs in the PENDING state.")
    assert "999" in lab.refusal("seff", 999)


def test_a_job_is_retried_with_more_memory_before_its_dependents_start(lab):
    job = lab.submit("-H", "--mem=40", "--retry=3", "--wrap", holder(100, "sleep 1"))
    dependent = lab.submit("-d", f"afterok:{job}", "--wrap", "true")
    lab.run("scontrol", "release", job)
    lab.wait_state(dependent, "COMPLETED")
    assert lab.accounted(job, "ReqMem,State", "-XD") == [
        "40M|OUT_OF_MEMORY", "80M|OUT_OF_MEMORY", "160M|COMPLETED"]


def test_the_default_for_retries_gives_way_to_the_job(lab):
    (lab.work / "once.sh").write_text(f"#!/bin/sh\n#SBATCH --retry=0\n{holder(100, 'sleep 60')}\n")
    hungry = "--wrap", holder(100, "sleep 60")
    jobs = [lab.submit("--mem=20", *arguments, env={"SBATCH_RETRY": "1"})
            for arguments in (hungry, ["once.sh"], ["--no-requeue", *hungry])]
    lab.wait_done(*jobs)
    assert [lab.accounted(job, "ReqMem", "-XD") for job in jobs] == [["20M", "40M"], ["20M"], ["20M"]]
    assert "keep one" in lab.refusal("sbatch", "--retry=1", "--no-requeue", *hungry)
    assert "Invalid --retry" in lab.refusal("sbatch", "--retry=often", *hungry, status=255)
