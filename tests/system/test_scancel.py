"""Tests which jobs scancel selects, what it sends them, and when it keeps silent."""
import pytest


def hold(cluster, *options):
    return cluster.submit("--hold", *options, "--wrap", "true")


def left(cluster, field="%j"):
    return sorted(cluster.run("squeue", "-h", "-r", "-t", "PD,R", "-o", field).split())


def test_ids_name_jobs_tasks_and_ranges_of_tasks(lab):
    first, second, array = hold(lab), hold(lab), hold(lab, "--array=1-8")
    lab.run("scancel", f"{first},{second}", f"{array}_2", f"{array}_[4-6,8]")
    assert left(lab, "%K") == ["1", "3", "7"]
    lab.run("scancel", array)
    assert left(lab) == []


def test_filters_narrow_each_other(lab):
    lab.wait_state(lab.submit("-J", "runs", "-w", "n2", "--wrap", lab.gate), "RUNNING")
    for name, partition in ("a", "regular"), ("b", "regular"), ("b", "short"), ("c", "short"):
        hold(lab, "-J", name, "-p", partition, "-A", name)
    lab.run("scancel", "-n", "b", "-p", "short")
    assert left(lab) == ["a", "b", "c", "runs"]
    lab.run("scancel", env={"SCANCEL_ACCOUNT": "a"})
    lab.run("scancel", "-w", "n[1,3]")
    assert left(lab) == ["b", "c", "runs"]
    lab.run("scancel", "--state=PENDING")
    assert left(lab) == ["runs"]
    lab.run("scancel", "--me")
    assert left(lab) == []


def test_nothing_is_cancelled_unless_it_was_clearly_meant(lab):
    job = hold(lab)
    for words in ([], ["-u", ""], ["-p", ","], ["--me", ""], ["--me", f"{job}.0"], [job, "x"], ["-R", ""],
                  ["-n", ""]):
        lab.refusal("scancel", *words)
    assert "No active jobs match" in lab.refusal("scancel", "--name=other", job)
    lab.refusal("scancel", "-M", "other", job)
    lab.run("scancel", "--me", "--interactive", stdin="")
    assert left(lab) == ["wrap"]


def test_a_job_that_is_gone_is_reported_only_on_request(lab):
    job = hold(lab)
    lab.run("scancel", job)
    plain, verbose = lab.attempt("scancel", job, 999), lab.attempt("scancel", "-v", job, 999)
    assert (plain.returncode, plain.stdout, plain.stderr) == (0, "", "")
    assert verbose.returncode == 0
    assert f"job id {job}: Job/step already completing or completed" in verbose.stderr
    assert "job id 999: Invalid job id specified" in verbose.stderr


def test_a_signal_that_cannot_be_sent_is_an_error_unless_quiet(lab):
    assert "Invalid job id specified" in lab.refusal("scancel", "-s", "USR1", 999)
    assert lab.attempt("scancel", "-Q", "-s", "USR1", 999).returncode == 0


@pytest.mark.parametrize("scope", ["--batch", "--full"])
def test_a_signal_reaches_the_script_and_the_job_goes_on(lab, scope):
    job = lab.submit("--wrap", f"trap 'echo USR1 >caught' USR1; echo >up; {lab.gate}")
    lab.wait_text("up")
    lab.run("scancel", job, scope, "--signal", "SIGUSR1")
    assert lab.wait_text("caught") == "USR1\n"
    assert lab.queued(job, "%T") == "RUNNING"


def test_interactive_cancels_only_what_is_agreed_to(lab):
    kept, array = hold(lab, "-J", "kept"), hold(lab, "-J", "array", "--array=1-4")
    asked = lab.run("scancel", "-i", kept, f"{array}_[2-3]", stdin="what?\nn\ny\n")
    assert asked.endswith(f"Cancel job_id={array}_[2-3] name=array partition=regular [y/n]? ")
    assert left(lab, "%i") == [str(kept), f"{array}_1", f"{array}_4"]
