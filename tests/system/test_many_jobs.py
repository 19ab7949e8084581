"""Tests commands that name more jobs than one request of a listing, or one slice of a command, can hold."""
import collections
import pathlib

from harness import wait_until

COUNT = 1500


def submit_many(cluster, *options, count=COUNT):
    """Submits a held array whose tasks are each a job of their own, and returns its id and theirs."""
    array = cluster.submit("--hold", f"--array=1-{count}", *options, "--wrap", "true")
    tasks = [f"{array}_{index}" for index in range(1, count + 1)]
    cluster.run("scontrol", "hold", ",".join(tasks))
    return array, tasks


def tally(cluster, field):
    return collections.Counter(cluster.run("squeue", "-hr", "-o", field).split())


def test_each_named_job_is_listed_and_changed_once(lab):
    _, tasks = submit_many(lab)
    raw = lab.run("squeue", "-h", "-o", "%A").split()
    assert sorted(lab.queued(",".join(tasks[:0:-1]), "%i").split()) == sorted(tasks[1:])
    assert sorted(lab.queued(",".join(raw[:-1] + tasks), "%i").split()) == sorted(tasks)
    lab.run("scancel", *tasks)
    assert sorted(lab.accounted(",".join(raw), "JobID")) == sorted(tasks)
    assert f"{COUNT} cancelled" in lab.attempt("rota", "wait", *tasks).stdout.replace(",", "")
    refused = lab.refusal("scontrol", "requeuehold", ",".join(["999998", *tasks, "999999"]))
    assert len(refused.splitlines()) == 2 and "job 999998" in refused and "job 999999" in refused
    assert tally(lab, "%r") == {"JobHeldUser": COUNT}


def test_qdel_reports_each_of_many_tasks_in_its_place(lab):
    array, _ = submit_many(lab)
    lines = lab.attempt("qdel", *[f"{array}.{index}" for index in (*range(2, COUNT + 2), 1)]).stdout.splitlines()
    assert [line.split()[-1] for line in lines] == [
        *[f"{array}.{index}" for index in range(2, COUNT + 1)], "exist", f"{array}.1"]
    assert not tally(lab, "%T")


def test_a_large_command_acts_once_though_the_controller_is_killed_during_it(lab):
    count = 8000
    array, tasks = submit_many(lab, "--time=10", count=count)
    update = lab.start("scontrol", "update", f"JobId={array}", "TimeLimit+=5")
    wait_until(lambda: lab.queued(tasks[0], "%l") == "15:00")
    lab.kill("controller")
    lab.up()
    assert update.communicate() == ("", "") and update.returncode == 0
    assert tally(lab, "%l") == {"15:00": count}


def test_a_large_script_is_not_sent_again_for_each_task(lab):
    def bytes_written():
        return int(pathlib.Path(f"/proc/{lab.pid('controller')}/io").read_text().split()[3])

    size, count = 1_000_000, 40
    for word in "one", "two", "one":
        (lab.work / "job.sh").write_text(f"#!/bin/sh\n#{'x' * size}\necho {word} >>ran\n")
        before = bytes_written()
        lab.submit("--wait", f"--array=1-{count}", "job.sh")
        assert bytes_written() - before < size * count / 2
        assert (lab.work / "ran").read_text().split() == [word] * count
        (lab.work / "ran").unlink()


def test_a_long_list_of_indices_is_cut_from_the_line_that_each_task_stores(lab):
    indices = ",".join(str(index * index) for index in range(500))
    array = lab.submit("--hold", f"--array={indices}", "--wrap", "true")
    assert lab.accounted(array, "SubmitLine") == [f"sbatch --parsable --hold --array={indices[:128]}... --wrap true"]
