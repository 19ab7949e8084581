"""Requests and answers that are too large for one read of the store, or for one message."""


def test_a_listing_of_large_jobs_comes_whole(lab):
    arguments = ["x" * 100_000] * 4
    (lab.work / "job.sh").write_text("#!/bin/sh\n")
    jobs = [str(lab.submit("--hold", "-J", number, "job.sh", *arguments)) for number in range(90)]
    assert lab.run("squeue", "-h", "-o", "%i", "--sort=i").split() == jobs
