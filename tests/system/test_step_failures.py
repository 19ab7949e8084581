"""What sacct and `rota why` say of a step whose task failed, and who may read the cause."""
import pytest

from harness import wait_until

SECRET = "hunter2"
CRASH = "kill -SEGV $$"


def second_task_does(action):
    return f"ulimit -c 0; [ $SLURM_PROCID = 1 ] && {action}; exec sleep 100"


@pytest.mark.parametrize("option, nodes", [("-K", 1), ("-K", 2), ("-W1", 2)])
@pytest.mark.parametrize("action, states, words", [("exit 3", "FAILED|3:0", "exited with status 3"),
                                                   (CRASH, "CANCELLED|0:11", "was killed by SIGSEGV")])
def test_a_step_that_srun_stops_shows_the_task_that_failed_first(lab, option, nodes, action, states, words):
    job = lab.submit("-w", f"n[1-{nodes}]", "-n2", "--wrap",
                     f"srun {option} -J solver sh -c '{second_task_does(action)}'; true")
    lab.wait_state(job, "COMPLETED")
    assert lab.accounted(f"{job}.0", "state,exitcode") == [states]
    why = " ".join(lab.run("rota", "why", job).split())
    assert f"step {job}.0 (solver) to fail was task 1 on n{nodes}, which {words}" in why
    assert "cut short" not in why


def test_a_job_that_srun_made_is_not_blamed_on_the_signal_that_stopped_the_other_tasks(lab):
    lab.refusal("srun", "-n2", "-K", "sh", "-c", second_task_does("exit 3"), status=143)
    lab.wait_done(1)
    why = " ".join(lab.run("rota", "why", 1).split())
    assert "to fail was task 1" in why and "exited with status 3" in why
    assert "SIGTERM" not in why


def test_only_the_owner_reads_why_a_command_could_not_be_run(lab, users):
    owner, other = map(lab.as_user, users)
    owner.attempt("srun", f"prog --password={SECRET}")
    (lab.work / "script").write_text(f"#!/no/{SECRET}\n")
    lab.wait_done(1, owner.submit("script"))
    for job in 1, 2:
        assert SECRET in owner.run("rota", "why", job)
        shown = other.run("rota", "why", job)
        assert "could not be run" in shown and SECRET not in shown


def test_only_the_owner_reads_the_error_reason_of_a_grid_engine_job(lab, users):
    owner, other = map(lab.as_user, users)
    job = owner.run("qsub", "-terse", "-cwd", stdin=f"#!/no/{SECRET}\n")
    wait_until(lambda: "Eqw" in owner.run("qstat"))
    assert SECRET in owner.run("qstat", "-j", job)
    shown = other.run("qstat", "-j", job)
    assert "error reason" in shown and SECRET not in shown
