"""Tests the limits on how much of the controller's memory and of the store one user's jobs may take."""


def script(number, size):
    return f"#!/bin/sh\n# {number}\n" + "#\n" * (size // 2)


def count_until_refused(submit, limit):
    """Returns how many submissions were accepted, and why the next was refused."""
    for number in range(limit):
        result = submit(number)
        if result.returncode:
            return number, result.stderr
    raise AssertionError(f"all {limit} were taken")


def test_each_text_is_bounded_at_submission_and_on_update(lab):
    text = "x" * 20_000
    for option in "comment", "output", "error", "input", "constraint":
        assert "the limit is 16384" in lab.refusal("sbatch", f"--{option}={text}", "--wrap", "true"), option
    job = lab.submit("--hold", f"--comment={text[:16384]}", "--wrap", "true")
    for key in "Comment", "Extra", "StdOut":
        assert "the limit is 16384" in lab.refusal("scontrol", "update", f"JobId={job}", f"{key}={text}"), key
    assert lab.queued(job, "%k") == text[:16384]
    step = lab.submit("--wrap", f"srun -J {text} true")
    assert "1024" in lab.output_of(step)


def test_a_long_command_runs_whole_and_is_recorded_cut(lab):
    words = "x" * 120_000
    job = lab.submit("--wrap", f"srun echo {words}")
    array = lab.submit("--array=0-0", "-o", "task.out", "--wrap", f"echo {words}")
    assert lab.output_of(job) == lab.wait_text("task.out") == words + "\n"
    lab.wait_done(array)
    lines = [*lab.accounted(job, "SubmitLine"), *lab.accounted(array, "SubmitLine", "-X")]
    assert sorted(len(line) for line in lines if line.endswith("x...")) == [2048, 2048, 32768]
    lab.submit("--hold", "--array=0-999999", "--wrap", f"echo {words}")


def test_huge_live_jobs_are_bounded_for_each_user_until_they_end(make_cluster, users):
    cluster = make_cluster().up()
    alice, bob = (cluster.as_user(user) for user in users)
    (cluster.work / "job.sh").write_text("#!/bin/sh\n")

    def submit(number, user=alice):
        return user.attempt("sbatch", "--hold", "job.sh", number, *["x" * 100_000] * 5)

    taken, why = count_until_refused(submit, 150)
    assert 110 < taken < 135 and "MaxQueuedBytesPerUser" in why
    alice.submit("--hold", "job.sh")
    assert submit(0, bob).returncode == 0
    cluster.kill("controller")
    cluster.run("rota", "up")
    assert "MaxQueuedBytesPerUser" in submit(200).stderr
    alice.run("scancel", 1, 2)
    assert submit(201).returncode == 0


def test_huge_ended_jobs_leave_a_bounded_amount_in_the_store(make_cluster, users):
    cluster = make_cluster().up()
    alice, bob = (cluster.as_user(user) for user in users)

    def submit_and_cancel(number, user=alice):
        result = user.attempt("sbatch", "--hold", stdin=script(number, 4_000_000))
        user.run("scancel", "--me")
        return result

    taken, why = count_until_refused(submit_and_cancel, 40)
    assert 20 < taken < 30 and "MaxStoredBytesPerUser" in why
    assert submit_and_cancel(taken - 1).returncode == 0, "a script that is stored already costs nothing"
    assert submit_and_cancel(100, bob).returncode == 0
    alice.submit("--hold", stdin=script(0, 100_000))


def test_ordinary_jobs_are_bounded_too(make_cluster):
    cluster = make_cluster("MaxStoredBytesPerUser=1M\n").up()
    taken, why = count_until_refused(lambda n: cluster.attempt("sbatch", "-H", stdin=script(n, 100_000)), 20)
    assert taken == 10 and "limit of 1M a day" in why


def test_an_array_pays_for_every_tasks_arguments(lab):
    (lab.work / "job.sh").write_text("#!/bin/sh\n")
    assert "from a file" in lab.refusal("sbatch", "--hold", "--array=0-999999", "job.sh", "x" * 100_000)
    lab.submit("--hold", "--array=0-999", "job.sh", "x" * 100_000)
    array = lab.submit("--hold", "--array=0-999999", "job.sh")
    assert "array's tasks" in lab.refusal("scontrol", "update", f"JobId={array}", "Comment=" + "x" * 16_000)
    lab.run("scontrol", "update", f"JobId={array}", "Comment=short")


def test_a_job_may_depend_on_a_hundred_thousand(lab):
    array = lab.submit("--hold", "--array=0-99999", "--wrap", "true")
    targets = ":".join(f"{array}_{task}" for task in range(100_000))
    job = lab.submit(stdin=f"#!/bin/sh\n#SBATCH --dependency=afterany:{targets}\n")
    lab.run("scancel", array)
    lab.wait_state(job, "COMPLETED")
