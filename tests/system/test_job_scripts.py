"""Tests the TaskProlog, the TaskEpilog, the PrologSlurmctld and the EpilogSlurmctld."""
from harness import process_state, wait_until
from test_prolog import site  # noqa: F401

NOTE = 'echo "$SLURM_SCRIPT_CONTEXT $(basename $0) $SLURM_STEP_ID" >>notes'


def notes(cluster):
    path = cluster.work / "notes"
    return path.read_text().splitlines() if path.exists() else []


def test_the_task_scripts_surround_the_script_and_each_task_in_slurms_order(site):  # noqa: F811
    lab = site(TaskProlog=NOTE + "; echo export FROM=site$SLURM_STEP_ID; echo print hello", TaskEpilog=NOTE)
    own = lab.root / "own"
    own.write_text(f"#!/bin/sh\n{NOTE}\n")
    own.chmod(0o755)
    step = f"srun --task-prolog={own} --task-epilog={own} printenv FROM"
    job = lab.submit("--wrap", f"echo $FROM; {step}; exit 3")
    assert lab.output_of(job) == "hello\nsite\nhello\nsite0\n"
    assert notes(lab) == ["prolog_task TaskProlog ", "prolog_task TaskProlog 0", "prolog_task own 0",
                          "epilog_task own 0", "epilog_task TaskEpilog 0", "epilog_task TaskEpilog "]
    assert lab.accounted(job, "ExitCode", "-X") == ["3:0"]


def test_a_failed_task_prolog_fails_the_job_before_its_script(site):  # noqa: F811
    lab = site(TaskProlog="exit 1")
    job = lab.submit("--wrap", "echo ran")
    assert lab.output_of(job).endswith("TaskProlog failed, so the task was not started\n")
    assert lab.queued(job, "%T") == "FAILED"


def test_a_job_waits_for_the_controllers_prolog_even_across_a_crash(site):  # noqa: F811
    note = 'echo "$SLURM_SCRIPT_CONTEXT $SLURM_JOB_NODELIST $SLURM_JOB_EXIT_CODE2$SECRET" >>notes'
    lab = site(PrologSlurmctld=note + "; GATE", EpilogSlurmctld=note)
    lab.submit("-w", "n2", "--wrap", "echo script >>notes; exit 3", env={"SECRET": "leaked"})
    lab.wait_text("notes")
    lab.kill("controller")
    lab.up()
    wait_until(lambda: len(notes(lab)) == 2)
    lab.open_gate()
    wait_until(lambda: len(notes(lab)) == 4)
    assert notes(lab) == ["prolog_slurmctld n2 "] * 2 + ["script", "epilog_slurmctld n2 3:0"]


def test_a_failed_prolog_on_the_controller_holds_or_cancels_the_job_and_drains_nothing(site):  # noqa: F811
    lab = site(PrologSlurmctld="test -e allowed")
    job = lab.submit("--wrap", "echo ran")
    wait_until(lambda: lab.queued(job, "%T %r") == "PENDING launch failed requeued held")
    lab.wait_state(lab.submit("--no-requeue", "--wrap", "touch ran"), "CANCELLED")
    assert lab.attempt("srun", "touch", "ran").returncode
    assert not (lab.work / "ran").exists() and not lab.run("sinfo", "-hR")
    (lab.work / "allowed").touch()
    lab.run("scontrol", "release", job)
    assert lab.output_of(job) == "ran\n"
    assert lab.run("srun", "echo", "ran") == "ran"


HANG = 'test "$SLURM_JOB_NAME" != hang || { echo $$ >>notes; exec sleep 600; }'
THREADS_PER_USER = 8


def have_gone(pids):
    return all(process_state(int(pid)) is None for pid in pids)


def test_cancelling_a_job_ends_its_hung_prolog_on_the_controller(site):  # noqa: F811
    lab = site(PrologSlurmctld=HANG)
    job = lab.submit("-J", "hang", "--wrap", "true")
    lab.wait_text("notes")
    lab.run("scancel", job)
    wait_until(lambda: have_gone(notes(lab)), "the prolog to be killed")


def test_hung_epilogs_keep_no_job_from_starting_and_no_controller_from_stopping(site):  # noqa: F811
    lab = site(PrologSlurmctld="true", EpilogSlurmctld=HANG)
    lab.submit("-J", "hang", f"--array=1-{THREADS_PER_USER}", "--wrap", "true")
    wait_until(lambda: len(notes(lab)) == THREADS_PER_USER)
    assert lab.run("srun", "echo", "ran") == "ran"
    lab.run("rota", "down", "--cancel")
    assert have_gone(notes(lab))
