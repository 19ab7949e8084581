"""Tests sacct, as people and tools call it."""
import json
import os

import pytest

from harness import wait_until


def finished(lab, *arguments):
    job = lab.submit(*arguments)
    lab.wait_done(job)
    return job


def test_a_job_and_its_batch_step(lab):
    job = finished(lab, "-J", "a-rather-long-name", "-A", "physics", "-c", "2", "--wrap", "exit 3")
    assert lab.run("sacct").splitlines() == [
        "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode ",
        "------------ ---------- ---------- ---------- ---------- ---------- -------- ",
        f"{job:<12} a-rather-+    regular    physics          2     FAILED      3:0 ",
        f"{f'{job}.batch':12}      batch               physics          2     FAILED      3:0 "]
    assert lab.run("sacct", "-bnpX", "--delimiter=;") == f"{job};FAILED;3:0;"
    assert lab.accounted(f"{job}.batch", "JobID,NTasks") == [f"{job}.batch|1"]
    assert lab.run("sacct", "-nPX", env={"SACCT_FORMAT": "account,ncpus"}) == "physics|2"
    job_rss, step_rss = lab.accounted(job, "MaxRSS", "--units=K")
    assert job_rss == "" and int(step_rss.removesuffix("K")) > 0


def test_the_signal_that_stops_a_job_shows_on_its_step(lab):
    job = lab.submit("--wrap", f"echo >up; {lab.gate}")
    lab.wait_text("up")
    assert lab.accounted(job, "State,End") == ["RUNNING|Unknown"] * 2
    lab.run("scancel", job)
    lab.wait_done(job)
    assert lab.accounted(job, "State,ExitCode") == [f"CANCELLED by {os.getuid()}|0:0", "CANCELLED|0:15"]


def test_resources(lab):
    job = finished(lab, "-p", "gpuq", "-t", "90", "-c", "2", "--mem=2G", "--gres=gpu:1", "--wrap", "true")
    assert lab.accounted(job, "AllocTRES,ReqMem,Timelimit,TimelimitRaw,NodeList,Cluster", "-X") == [
        "billing=2,cpu=2,gres/gpu:a100=1,gres/gpu=1,mem=2G,node=1|2G|01:30:00|90|g1|lab"]
    assert lab.accounted(job, "ReqMem", "-X", "--noconvert") == ["2048M"]


def test_arrays(lab):
    done = finished(lab, "--array=0-2", "--wrap", "exit $SLURM_ARRAY_TASK_ID")
    waiting = lab.submit("-H", "--array=1-3%2", "--wrap", "true")
    assert lab.accounted(done, "JobID,ExitCode", "-X", "-j", waiting) == [
        f"{done}_0|0:0", f"{done}_1|1:0", f"{done}_2|2:0", f"{waiting}_[1-3%2]|0:0"]
    assert lab.accounted(f"{done}_1", "JobID") == [f"{done}_1", f"{done}_1.batch"]
    assert lab.accounted(waiting, "JobID", "--array") == [f"{waiting}_{task}" for task in (1, 2, 3)]


def test_filters(lab):
    finished(lab, "-J", "a", "-w", "n1", "-C", "small", "--wrap", "true")
    finished(lab, "-J", "b", "-w", "n2", "-p", "short", "-t", "5", "-c", "2", "--wrap", "false")
    lab.wait_state(lab.submit("-J", "c", "-w", "n3", "--wrap", lab.gate), "RUNNING")
    lab.submit("-J", "held", "-H", "--wrap", "true")
    lately = ["-S", "now-1hour", "-E", "now"]
    for arguments, expected in [
        (lately, "a b c"), (["-s", "R"], "c"), (["-s", "F"], ""), ([*lately, "-s", "F,CD"], "a b"),
        ([*lately, "-s", "R"], "a b c"), ([*lately, "-r", "short"], "b"), ([*lately, "-N", "n[1,3]"], "a c"),
        ([*lately, "--name=a,b", "-I", "2-4"], "b"), ([*lately, "-k", "5"], "b"),
        ([*lately, "-C", "small"], "a"),
        (["-u", "54321"], ""), (["-S", "2020-01-01", "-E", "2020-01-02"], ""),
    ]:
        assert lab.run("sacct", "-nPX", "-o", "JobName", *arguments).split() == expected.split(), arguments


def test_earlier_attempts_show_only_as_duplicates(lab):
    job = lab.submit("--wrap", lab.gate)
    lab.wait_state(job, "RUNNING")
    lab.run("scontrol", "requeuehold", job)
    wait_until(lambda: lab.accounted(job, "State", "-X") == ["PENDING"])
    assert lab.accounted(job, "State,Restarts", "-XD") == ["REQUEUED|0", "PENDING|1"]


def test_the_script_and_environment_can_be_read_back(lab):
    script = "#!/bin/sh\n\ttrue\n"
    job = lab.submit(stdin=script, env={"COLOUR": "teal"})
    lab.wait_done(job)
    assert lab.run("sacct", "-nB", "-j", job) == script
    assert "COLOUR=teal" in lab.run("sacct", "--env-vars", "-j", job).splitlines()


def test_every_field_has_one_cell(lab):
    done, waiting = finished(lab, "--wrap", "true"), lab.submit("-H", "--wrap", "true")
    fields = lab.run("sacct", "--helpformat").split()
    lines = lab.accounted(f"{done},{waiting}", "ALL")
    assert [len(line.split("|")) for line in lines] == [len(fields)] * 3


def test_json_has_slurms_shapes(lab):
    job = finished(lab, "-c", "2", "--wrap", "exit 3")
    [record] = json.loads(lab.run("sacct", "--json", "-j", job))["jobs"]
    assert record["state"]["current"] == ["FAILED"] and record["exit_code"]["return_code"]["number"] == 3
    assert record["time"]["elapsed"] == record["time"]["end"] - record["time"]["start"]
    assert {"type": "cpu", "name": "", "id": 1, "count": 2} in record["tres"]["allocated"]
    assert [step["step"]["id"] for step in record["steps"]] == [f"{job}.batch"]


@pytest.mark.parametrize("arguments, words", [
    (["-o", "nonsense"], "Invalid field requested"), (["-S", "soon"], "Invalid time specification"),
    (["-S", "now", "-E", "now-1day"], "after end time"), (["-B"], "-j"), (["-i", "3-1"], "2-8"),
    (["--units=X"], "K, M, G"), (["-c"], "not supported"),
])
def test_mistakes_are_named_before_a_cluster_is_needed(make_cluster, arguments, words):
    assert words in make_cluster().refusal("sacct", *arguments)
