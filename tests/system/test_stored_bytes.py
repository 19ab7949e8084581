"""Requeues and steps add to the store without a submission, and still obey MaxStoredBytesPerUser."""
import pytest

from harness import wait_until

CONFIG = "NodeName=n1 CPUs=2\nRequeueExit=7\nMaxStoredBytesPerUser=200K\n"


@pytest.mark.parametrize("again", ["exit 7", "scontrol requeue $SLURM_JOB_ID; sleep 60"])
def test_a_job_that_keeps_requeueing_waits_for_the_allowance(make_cluster, again):
    head = make_cluster(CONFIG).up()
    ended = head.submit(f"--comment={'y' * 16_000}", "--wrap", "true")
    head.wait_done(ended)
    job = head.submit(f"--comment={'x' * 16_000}", "--wrap", f"[ -e enough ] || {{ {again}; }}")
    wait_until(lambda: head.queued(job, "%r") == "MaxStoredBytesPerUser")
    assert len(head.accounted(job, "State", "-XD")) < 16
    assert "MaxStoredBytesPerUser" in head.run("rota", "why", job)
    assert "MaxStoredBytesPerUser" in head.refusal("scontrol", "requeue", ended)

    (head.work / "enough").touch()
    head.config.write_text(head.config.read_text().replace("200K", "1G"))
    head.run("scontrol", "reconfigure")
    head.wait_state(job, "COMPLETED")


def test_steps_are_refused_once_the_allowance_is_used(make_cluster):
    head = make_cluster(CONFIG.replace("200K", "40K")).up()
    job = head.submit("--wrap", "for i in $(seq 60); do srun true $(printf %02000d 0) || exit; done")
    assert "MaxStoredBytesPerUser" in head.output_of(job)
    assert 5 < len(head.accounted(job, "JobID")) < 25
