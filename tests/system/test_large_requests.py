"""Tests requests and answers that are too large for one read of the store, or for one message."""


def test_a_listing_of_large_jobs_comes_whole(lab):
    arguments = ["x" * 100_000] * 4
    (lab.work / "job.sh").write_text("#!/bin/sh\n")
    jobs = [str(lab.submit("--hold", "-J", number, "job.sh", *arguments)) for number in range(90)]
    assert lab.run("squeue", "-h", "-o", "%i", "--sort=i").split() == jobs


def test_a_job_may_depend_on_hundreds_that_have_ended_or_are_ending(lab):
    # An array task gets a job id of its own as it starts, which is quicker than one sbatch for each job.
    array = lab.submit("--wait", "--array=1-300", "-o", "/dev/null", "--wrap", "true")
    ended = lab.run("sacct", "-nX", "-j", array, "-o", "JobIDRaw").split()
    ending = [str(lab.submit("--hold", "--wrap", "true")) for _ in range(20)]
    assert len(set(ended)) == 300
    listed = ":".join(ended + ending)
    lab.run("scontrol", "release", ",".join(ending))
    followers = [lab.submit(f"--dependency=afterany:{listed}", "--wrap", "true") for _ in range(5)]
    for job in followers:
        lab.wait_state(job, "COMPLETED")
    assert "no job 99999" in lab.refusal("sbatch", f"--dependency=afterany:{listed}:99999", "--wrap", "true")


def test_an_ended_array_is_requeued_whole_though_its_history_takes_many_pages(lab):
    (lab.work / "job.sh").write_text("#!/bin/sh\n")
    array = lab.submit("--wait", "--array=1-40", "job.sh", "x" * 20_000)
    lab.run("scontrol", "requeuehold", array)
    assert lab.run("squeue", "-hr", "-o", "%T").split() == ["PENDING"] * 40
