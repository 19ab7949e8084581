"""Tests squeue, as people and tools call it."""
import getpass
import json
import re

import pytest

from harness import SANITIZED

HOSTILE_NAME = b"a\n99 RUNNING\x1b[2J\x7f\xff"


def held(lab, *arguments):
    return lab.submit("-H", *arguments, "--wrap", "true")


def names(lab, *arguments, **options):
    return lab.run("squeue", "-h", "-o", "%j", *arguments, **options).split()


def test_default_columns(lab):
    running = lab.submit("-J", "a-rather-long-name", "-w", "n[2-3]", "--wrap", lab.gate)
    waiting = held(lab, "-J", "waits", "-p", "short")
    lab.wait_state(running, "RUNNING")
    user = getpass.getuser()
    assert re.sub(r"0:\d\d", "0:00", lab.run("squeue")).splitlines() == [
        "             JOBID PARTITION     NAME     USER ST       TIME  NODES NODELIST(REASON)",
        f"{running:18}   regular a-rather {user:>8.8}  R       0:00      2 n[2-3]",
        f"{waiting:18}     short    waits {user:>8.8} PD       0:00      1 (JobHeldUser)"]
    assert lab.run("squeue", "-h", "-s", "-o", "%i %j %N") == f"{running}.batch batch n2"


def test_filters_narrow_each_other(lab):
    a = lab.submit("-J", "a", "-w", "n1", "-A", "physics", "--wrap", lab.gate)
    b = held(lab, "-J", "b", "-p", "short")
    held(lab, "-J", "c", "-p", "gpuq")
    lab.wait_state(a, "RUNNING")
    for arguments, expected in [
        (["-j", f"{a},{b}"], "a b"), ([f"--job={b}"], "b"), (["-n", "a,c"], "a c"), (["-w", "n[1-2]"], "a"),
        (["-A", "physics"], "a"), (["--me"], "a b c"), (["-u", "54321"], ""), (["-t", "CF,RH"], ""),
        (["-t", "pd", "-p", "short,regular"], "b"), (["-R", "none"], ""),
    ]:
        assert names(lab, "-S", "j", *arguments) == expected.split(), arguments


def test_options_override_variables(lab):
    held(lab, "-J", "a", "-t", "5")
    held(lab, "-J", "b", "-t", "10", "-p", "short")
    env = {"SQUEUE_FORMAT": "%j!", "SQUEUE_SORT": "-l", "SQUEUE_PARTITION": "short,regular"}
    assert lab.run("squeue", "-h", env=env).split() == ["b!", "a!"]
    assert names(lab, "-p", "regular", env=env) == ["a"]
    assert names(lab, "-S", "l", env=env) == ["a", "b"]
    assert lab.run("squeue", "-h", "-n", "a", "-o", "%V", env={"SLURM_TIME_FORMAT": "%s"}).isdigit()


def test_arrays_fold_unless_asked(lab):
    job = held(lab, "--array=1-4,9%2")
    assert lab.queued(job, "%i %F %K") == f"{job}_[1-4,9%2] {job} 1-4,9%2"
    assert lab.run("squeue", "-h", "-r", "-o", "%K").split() == ["1", "2", "3", "4", "9"]
    assert lab.queued(f"{job}_3", "%i") == f"{job}_3"
    assert lab.queued(f"{job}_7", "%i") == ""


def test_a_job_that_has_just_ended_is_known_but_not_listed(lab):
    job = lab.submit("--wrap", "exit 3")
    lab.wait_done(job)
    assert lab.queued(job, "%T %R") == "FAILED (NonZeroExitCode)"
    assert "Invalid job id specified" in lab.refusal("squeue", "-j", "600")
    assert lab.run("squeue", "-h", "-j", "600,601") == ""


def test_priority_lists_a_job_in_each_of_its_partitions(lab):
    held(lab, "-p", "short,regular", "-t", "1")
    assert lab.run("squeue", "-h", "-P", "-o", "%P").split() == ["regular", "short"]


def test_every_field_has_one_cell(lab):
    lab.wait_state(lab.submit("-p", "gpuq", "--gres=gpu:1", "--wrap", lab.gate), "RUNNING")
    held(lab, "--array=1-3")
    for view, count in ([], 2), (["-s"], 1):
        fields = lab.run("squeue", *view, "--helpFormat").split()
        lines = lab.run("squeue", *view, "-h", "-O", ",".join(f"{field}:#" for field in fields)).splitlines()
        assert [line.count("#") for line in lines] == [len(fields)] * count


def test_a_name_stays_text(lab):
    job = held(lab, "-J", HOSTILE_NAME)
    assert lab.run("squeue", "-h", "-o", "%j", text=False) == b"a?99 RUNNING?[2J?\xff"
    text = lab.run("squeue", "--json")
    assert text.isascii() and "\x7f" not in text
    [record] = json.loads(text)["jobs"]
    assert (record["job_id"], record["name"]) == (job, HOSTILE_NAME.decode(errors="replace"))


def test_json_has_slurms_shapes(lab):
    held(lab, "-t", "90", "--mem=2G")
    document = json.loads(lab.run("squeue", "--json"))
    [job] = document["jobs"]
    assert job["job_state"] == ["PENDING"] and job["state_reason"] == "JobHeldUser"
    assert job["time_limit"] == {"set": True, "infinite": False, "number": 90}
    assert job["memory_per_node"]["number"] == 2048 and not job["array_task_id"]["set"]
    assert document["meta"]["slurm"]["cluster"] == "lab"
    assert json.loads(lab.run("squeue", "--json", "-t", "R"))["jobs"] == []


def test_iterate_lists_again(lab):
    held(lab, "-J", "again")
    with lab.start("squeue", "-h", "-i", "1", "-o", "%j") as child:
        lines = [child.stdout.readline() for _ in range(3)]
        child.kill()
    assert lines == ["again\n", "\n", "again\n"]


def test_names_that_the_cluster_lacks_are_refused(lab):
    assert "Invalid node name zz" in lab.refusal("squeue", "-w", "zz")
    assert "this one is lab" in lab.refusal("squeue", "-M", "other")
    assert lab.run("squeue", "-o", "%i", "-M", "lab") == "CLUSTER: lab\nJOBID"


@pytest.mark.parametrize("arguments, words", [
    (["-t", "busy"], "Invalid job state"), (["-j", "x"], "Invalid job id"), (["12"], "Unrecognized option"),
    (["-u", "no-such-user"], "Invalid user"), (["-O", "nonsense"], "--helpFormat"), (["--yaml"], "--json"),
    (["-S", "?"], "Invalid sort"), (["-o", "%i", "-O", "name"], "mutually exclusive"), ([], "rota up"),
])
def test_mistakes_are_named_before_a_cluster_is_needed(make_cluster, arguments, words):
    assert words in make_cluster().refusal("squeue", *arguments)


@pytest.mark.skipif(SANITIZED, reason="it runs 520 commands")
def test_rows_are_sorted_across_pages_and_show_each_job_once(lab):
    array = lab.submit("-H", "-a", "0-599", "--wrap", "true")
    lab.run("scancel", *(f"{array}_{task}" for task in range(0, 600, 2)))
    names = [f"job-{(7 * number) % 520:03}" for number in range(520)]
    lab.run("xargs", "-n1", "sbatch", "-Q", "-H", "--wrap=true", "-J", stdin=" ".join(names))
    assert lab.run("squeue", "-h", "-o", "%j", "-S", "-j").split() == ["wrap"] + sorted(names, reverse=True)
    rows = lab.run("squeue", "-hr", "-t", "all", "-n", "wrap", "-o", "%K %t").splitlines()
    assert sorted(rows) == sorted(f"{task} {'PD' if task % 2 else 'CA'}" for task in range(600))
