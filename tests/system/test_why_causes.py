"""Tests how `rota why` finds the cause of a failure, and the command that it gives to run the job again."""
import json
import shlex

from gpus import H100, Nvml
from harness import wait_until

SWEEP = """#!/bin/bash
case $ROTA_ITEM in
  nan*) python3 -c "raise ValueError('loss is nan at step $SLURM_ARRAY_TASK_ID')" ;;
  lib) python3 -c 'import no_such_library' ;;
  hidden) no-such-command; true ;;
esac
"""


def why(cluster, job):
    return json.loads(cluster.run("rota", "why", job, "--json"))


def words(cluster, job, code):
    """Returns the job's findings with this code, as one text."""
    return " ".join(text for each in why(cluster, job)["findings"] if each["code"] == code
                    for text in [each["text"], each["advice"], *each["details"]])


def test_a_sweep_is_grouped_by_its_errors(lab):
    (lab.work / "sweep.sh").write_text(SWEEP)
    (lab.work / "items").write_text("nan1\nfine\nlib\nnan2\nhidden\nfine\n")
    job = lab.submit("--each=items", "sweep.sh")
    lab.wait_done(job)
    report = why(lab, job)
    groups = {group["tasks"]: group for group in report["groups"]}
    assert sorted(groups) == ["1,4", "2,6", "3", "5"]
    assert [item["line"] for item in groups["1,4"]["items"]] == ["nan1", "nan2"]
    assert [each["tasks"] for each in report["findings"] if "lacks a module" in each["advice"]] == ["3"]
    assert [each["tasks"] for each in report["findings"] if each["code"] == "output_error"] == ["5"]
    assert report["rerun"]["command"] == f"rota rerun {job} --failed"
    page = lab.run("rota", "why", job)
    assert f"{job}_[1,4]" in page and "4: nan2" in page and report["rerun"]["command"] in page

    assert lab.run("rota", "logs", job, "--failed", "--grep", "^[A-Za-z]+Error.*[4y]").splitlines() == [
        f"{job}_3: ModuleNotFoundError: No module named 'no_such_library'",
        f"{job}_4: ValueError: loss is nan at step 4"]
    assert not lab.run("rota", "logs", job, "--failed", "--grep=no-such-command")
    assert "grep -E" in lab.refusal("rota", "logs", job, "--grep=(", status=2)

    again = lab.run(*shlex.split(groups["1,4"]["rerun"]["command"])).split()[-1]
    lab.wait_done(again)
    assert [group["tasks"] for group in why(lab, again)["groups"]] == ["1,4"]


def test_the_cause_is_read_from_the_rank_that_failed_first(lab):
    rank = ("if [ $SLURM_PROCID = 1 ]; then echo 'KeyError: own' >&2; exit 3; fi; "
            "echo 'OSError: other' >&2; sleep 600")
    job = lab.submit("-n2", "--wrap", f"srun -K -e rank-%t.err sh -c {shlex.quote(rank)}")
    lab.wait_done(job)
    said = words(lab, job, "exit_status") + words(lab, job, "signal")
    assert "rank-1.err" in said and "KeyError: own" in said and "OSError" not in said


def test_no_advice_comes_from_a_file_that_other_tasks_share(lab):
    job = lab.submit("--array=1-2", "-o", "all.out", "--wrap", "echo 'No space left on device'; exit 1")
    lab.wait_done(job)
    said = words(lab, job, "exit_status")
    assert "other tasks write to" in said and "disk is full" not in said


def test_a_stalled_job_is_shown_with_where_it_waits(make_cluster):
    cluster = make_cluster("StallTime=0:02\nNodeName=n1 CPUs=1\n").up()
    job = cluster.submit("--wrap", "mkfifo pipe; srun sh -c 'exec cat 0<>pipe'")
    said = wait_until(lambda: "cat (process" in (text := words(cluster, job, "stalled")) and text)
    assert "waits to read from" in said and "/pipe" in said


def test_a_job_that_is_busy_only_on_its_gpu_is_not_stalled(make_cluster, tmp_path):
    nvml = Nvml(tmp_path, [H100])
    cluster = make_cluster("StallTime=0:02\nNodeName=n1 CPUs=1 Gres=gpu:1\n")
    cluster.env.update(nvml.env)
    job = cluster.up().submit("--gpus=1", "--wrap", "echo $$ >pid; exec sleep 600")
    pid = int(cluster.wait_text("pid"))
    wait_until(lambda: words(cluster, job, "stalled"), "the job to stall")
    nvml.set(0, processes=[(pid, 1000, 90)], busy=90)
    wait_until(lambda: not words(cluster, job, "stalled"), "the work on the GPU to count")


def test_a_stopped_python_is_told_that_its_output_was_buffered(lab):
    program = "import time; print('lost'); time.sleep(600)"
    jobs = [lab.submit("--wrap", f"exec python3 {option} -c {shlex.quote(program)}")
            for option in ("", "-u")]
    for job in jobs:
        wait_until(lambda: "time.sleep" in lab.attempt("rota", "usage", job, "--processes", "--json").stdout)
    lab.run("scancel", *jobs)
    lab.wait_done(*jobs)
    assert ["python -u" in words(lab, job, "cancelled") for job in jobs] == [True, False]


def test_a_separate_output_file_is_searched_too(lab):
    job = lab.submit("--array=1-2", "-o", "apart-%a.out", "-e", "apart-%a.err", "--wrap",
                     'python3 -c "1 / ($SLURM_ARRAY_TASK_ID - 1); import no_such_library" 2>&1')
    lab.wait_done(job)
    assert [group["tasks"] for group in why(lab, job)["groups"]] == ["1", "2"]
    said = words(lab, f"{job}_2", "exit_status")
    assert "apart-2.out" in said and "lacks a module" in said


def test_an_error_that_may_have_been_survived_is_not_blamed(lab):
    jobs = [lab.submit("--wrap", f"{first}; echo diverged; exit 1")
            for first in ("cat no-such-file", "python3 -c 'import no_such_library'; seq 20")]
    lab.wait_done(*jobs)
    complaint, traceback = (words(lab, job, "exit_status") for job in jobs)
    assert "diverged" in complaint and "path exists" not in complaint
    assert "diverged" in traceback and "may have survived" in traceback


def test_a_script_that_enters_the_folder_of_its_copy_is_told_so(lab):
    (lab.work / "enters.sh").write_text('#!/bin/sh\ncd "$(dirname "$0")" || exit\ncat data\n')
    job = lab.submit("enters.sh")
    lab.wait_done(job)
    assert "enters.sh:2: the job runs a copy" in words(lab, job, "script_warning")


def test_a_walltime_of_two_fields_is_said_to_count_seconds(lab):
    (lab.work / "brief.sh").write_text("#!/bin/sh\n#PBS -l walltime=00:01\nexec sleep 600\n")
    job = lab.run("qsub", "brief.sh").split(".")[0]
    lab.wait_done(job)
    assert "00:01 counts minutes and seconds" in words(lab, job, "time_limit")
