"""Tests commands that name more jobs than one request of a listing, or one slice of a command, can hold."""
import collections
import pathlib
import sqlite3
from contextlib import closing

from harness import LAB_CONFIG, paused, process_state, wait_until

COUNT = 1500


def submit_many(cluster, *options, count=COUNT):
    """Submits a held array whose tasks are each a job of their own, and returns its id and theirs."""
    array = cluster.submit("--hold", f"--array=1-{count}", *options, "--wrap", "true")
    tasks = [f"{array}_{index}" for index in range(1, count + 1)]
    cluster.run("scontrol", "hold", ",".join(tasks))
    return array, tasks


def tally(cluster, field):
    return collections.Counter(cluster.run("squeue", "-hr", "-o", field).split())


def change_store(cluster, sql):
    with closing(sqlite3.connect(cluster.dir / "rota.db", timeout=60)) as store, store:
        return store.execute(sql).rowcount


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
    tasks = [f"{array}.{index}" for index in (*range(2, COUNT + 2), 1)]
    lines = lab.attempt("qdel", *tasks).stdout.splitlines()
    assert [line.split()[-1] for line in lines] == [
        *[f"{array}.{index}" for index in range(2, COUNT + 1)], "exist", f"{array}.1"]
    assert not tally(lab, "%T")


def test_qalter_changes_many_jobs_in_one_request_and_reports_each_in_its_place(lab):
    jobs = [lab.submit("--hold", "-J", f"job{number}", "--wrap", "true") for number in range(3)]
    lines = lab.attempt("qalter", "-M", "someone", jobs[0], 999, *jobs[1:]).stdout.splitlines()
    changed = [f"modified mail list of job {job}" for job in jobs]
    assert lines == [changed[0], 'denied: job "999" does not exist', *changed[1:]]
    assert tally(lab, "%j") == {f"job{number}": 1 for number in range(3)}
    assert "jobs_affected=3" in lab.run("rota", "audit")


def test_a_large_command_acts_once_though_the_controller_is_killed_during_it(lab):
    count = 8000
    array, tasks = submit_many(lab, "--time=10", count=count)
    update = lab.start("scontrol", "update", f"JobId={array}", "TimeLimit+=5")
    wait_until(lambda: lab.queued(tasks[0], "%l") == "15:00")
    lab.kill("controller")
    lab.up()
    assert update.communicate() == ("", "") and update.returncode == 0
    assert tally(lab, "%l") == {"15:00": count}


def test_a_large_command_is_finished_though_its_sender_is_killed(lab):
    def has_begun_without_sender():
        with paused(lab.pid("controller")), lab.start("scancel", array) as cancel:
            wait_until(lambda: process_state(cancel.pid) == "S")
            cancel.kill()
        return tally(lab, "%T") != {"PENDING": 8000}

    array, _ = submit_many(lab, count=8000)
    wait_until(has_begun_without_sender)
    wait_until(lambda: not tally(lab, "%T"))
    wait_until(lambda: "jobs_affected=8000" in lab.run("rota", "audit"))


def fail_store_at(cluster, task):
    change_store(cluster, f"CREATE TRIGGER fault BEFORE INSERT ON history WHEN NEW.task = {task}"
                          " BEGIN SELECT RAISE(ABORT, 'no room'); END")


def test_a_large_command_goes_on_where_the_store_failed(lab):
    array, _ = submit_many(lab, count=4000)
    fail_store_at(lab, 2000)
    # A command inside a job waits out any outage.
    cancel = lab.start("scancel", array, env={"SLURM_JOB_ID": "999999"})
    wait_until(lambda: "refusing new work" in lab.log())
    change_store(lab, "DROP TRIGGER fault")
    assert cancel.communicate() == ("", "") and cancel.returncode == 0
    assert len(lab.accounted(array, "JobID", "-D")) == 4000 and not tally(lab, "%T")


def test_a_large_command_says_that_it_is_partly_done_if_the_store_keeps_failing(lab):
    array, _ = submit_many(lab, count=4000)
    fail_store_at(lab, 3999)
    refusal = lab.refusal("scancel", array)
    change_store(lab, "DROP TRIGGER fault")
    assert "carried out for some of its jobs" in refusal
    left = tally(lab, "%i")
    assert f"{array}_3999" in left and f"{array}_1" not in left


def start_scattered_array(lab):
    """Returns the id and indices of an array whose second task has failed, and whose fifth waits for `go`."""
    indices = [index * index for index in range(1, 161)]
    script = """i=$SLURM_ARRAY_TASK_ID; echo $i >>ran
                until [ $i != 25 ] || [ -e go ]; do sleep 0.1; done; [ $i != 4 ]"""
    array = lab.submit(f"--array={','.join(map(str, indices))}%1", "--wrap", script)
    lab.wait_state(f"{array}_25", "RUNNING")
    return array, indices


def test_a_restore_counts_only_the_tasks_of_a_scattered_array_that_wait(lab, make_cluster):
    _, indices = start_scattered_array(lab)
    lab.run("rota", "backup", "copy")
    report = make_cluster(LAB_CONFIG).run("rota", "restore", lab.work / "copy")
    assert f"Held {len(indices) - 5} waiting" in report


def test_no_task_runs_again_if_the_entry_of_an_arrays_recent_changes_is_damaged(lab):
    array, indices = start_scattered_array(lab)
    lab.kill("controller")
    assert change_store(lab, "UPDATE entries SET record = substr(record, 2)"
                             f" WHERE key = CAST('recent.{array}' AS BLOB)") == 1
    lab.up()
    assert f"which tasks of array {array} have run" in lab.log()
    assert lab.output_of(lab.submit(f"--dependency=afterok:{array}_9", "--wrap", "echo after")) == "after\n"
    (lab.work / "go").touch()
    assert lab.attempt("rota", "wait", array).returncode == 1
    assert sorted(map(int, (lab.work / "ran").read_text().split())) == indices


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
    assert lab.accounted(array, "SubmitLine") == [
        f"sbatch --parsable --hold --array={indices[:128]}... --wrap true"]
