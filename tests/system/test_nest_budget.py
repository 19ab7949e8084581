"""Tests that a nest wastes none of its allocation, and that work goes on from one allocation to the next."""
import os
import re
import shlex
import signal

import pytest

from harness import wait_until

NEST = "rota nest --dir=state --listen=127.0.0.1"
CLOSED = {"ROTA_DIR": "state"}


@pytest.fixture(autouse=True)
def own_temporary_folder(lab):
    lab.env["TMPDIR"] = str(lab.work)


def test_workers_that_ask_for_the_outer_time_get_what_is_left(lab):
    said = lab.output_of(lab.submit("-N2", "-t", "12:00:00", "--wrap",
                                    f"{NEST} -- sbatch -Q --wait -N2 -t 12:00:00 --wrap true"))
    assert re.fullmatch(r"rota nest: held [\d.]+ node-hours, and its jobs used [\d.]+ \(\d+%\)", said.strip())
    assert lab.run("sacct", "-nPX", "-o", "State,Timelimit", env=CLOSED).startswith("COMPLETED|11:")


@pytest.mark.parametrize("submit", ["sbatch -N2 -n3 --mem-per-cpu=100 -t50 -J 'my QOS=study'",
                                    "qsub -V -cwd -pe mpi 3 -l h_rt=3000",
                                    "qsub -V -l select=1:ncpus=3,walltime=00:50:00"])
def test_resubmit_goes_on_with_the_same_request_and_configuration_but_not_the_command(lab, submit):
    (lab.work / "own.conf").write_text("MaxArraySize=77\n")
    (lab.work / "job").write_text(f"""#!/bin/sh
        [ "$SLURM_RESTART_COUNT" ] || {{ echo >started; {lab.gate}; }}
        scontrol show config | grep MaxArraySize >seen""")
    (lab.work / "outer").write_text(f"""#!/bin/sh
        cd {lab.work}
        {NEST} --config=own.conf --resubmit=1 --grace=0 -- sh -c 'echo $PPID >>pids; sbatch job'""")
    lab.run(*shlex.split(submit), "outer")
    lab.wait_text("started")
    pids = lab.wait_text("pids")
    os.kill(int(pids), signal.SIGUSR1)
    assert lab.wait_text("seen").split()[2] == "77"
    lab.wait_done(1, 2)
    first, second = lab.run("sacct", "-nPX", "-o", "AllocCPUS,ReqMem,Timelimit,JobName").splitlines()
    assert first == second and first.startswith("3|")
    assert lab.wait_text("pids") == pids and "--resubmit=0" in (lab.work / "state/resume.sh").read_text()


def test_nothing_is_resubmitted_after_a_cancellation_or_for_jobs_that_could_not_run(lab):
    lab.output_of(lab.submit("-t50", "--wrap", f"{NEST} --resubmit -- sh -c "
                             "'sbatch -t60 --wrap true; sbatch --hold --wrap true'"))
    outer = lab.submit("--wrap", f"exec {NEST} --resubmit --grace=0 -- sbatch --wrap 'echo >up; {lab.gate}'")
    lab.wait_text("up")
    lab.run("scancel", outer)
    lab.wait_done(outer)
    assert lab.run("sacct", "-nPX", "-o", "JobID").split() == ["1", "2"]


def test_idle_nodes_are_given_back(lab):
    outer = lab.submit("-N3", "--wrap", f"{NEST} --idle-time=0 -- sbatch -w n3 --wrap '{lab.gate}'")
    wait_until(lambda: lab.queued(outer, "%N") == "n[1,3]")
    lab.open_gate()
    assert "gave back n2" in lab.output_of(outer)
    assert lab.run("sacct", "-nPXD", "-o", "State", env=CLOSED) == "COMPLETED"


def test_a_closed_nest_is_listed_and_added_to(lab):
    lab.run("salloc", "-N2", *NEST.split(), "true")
    assert lab.run("sinfo", "-ho", "%N", env=CLOSED) == "n[1-2]"
    assert "needs 3 nodes" in lab.refusal("sbatch", "-N3", "--wrap", "true", env=CLOSED)
    with lab.start("sbatch", "--wait", "-N2", "--wrap", "echo >ran", env=CLOSED) as waiting:
        assert waiting.stdout.readline().startswith("Submitted")
        assert not (lab.work / "ran").exists()
        lab.run("salloc", "-w", "n[2-3]", *NEST.split())
        waiting.terminate()
    assert (lab.work / "ran").exists()


def test_memory_by_the_gpu_is_offered_exactly(lab):
    job = lab.submit("-p", "gpuq", "-n2", "--gpus-per-task=1", "--mem-per-gpu=700", "--wrap",
                     f"{NEST} -- sinfo -ho '%m %G'")
    assert lab.output_of(job).splitlines()[0] == "1400 gpu:2"


def test_a_login_shell_finds_the_nests_commands(lab):
    (lab.work / ".bash_profile").write_text("PATH=/usr/bin:/bin\n")
    for flags in "-lc", "-li":
        said = lab.run("salloc", *NEST.split(), "bash", flags, *(["bash"] if flags == "-lc" else []),
                       stdin="scontrol --version\n")
        assert "(rota " in said


def test_mistaken_numbers_are_named(lab):
    assert "number of allocations" in lab.refusal("rota", "nest", "--resubmit=x", "true", status=2)
    assert "or never" in lab.refusal("rota", "nest", "--idle-time=x", "true", status=2)


def test_a_requeued_outer_job_resumes_its_jobs_and_does_not_submit_them_again(lab):
    (lab.work / "job").write_text(f"""#!/bin/sh
        [ "$SLURM_RESTART_COUNT" ] || {{ echo >started; {lab.gate}; }}""")
    outer = lab.submit("--wrap", f"exec {NEST} --grace=0 -- sbatch job")
    lab.wait_text("started")
    lab.wait_text("state/command")
    lab.run("scontrol", "requeue", outer)
    lab.wait_state(outer, "COMPLETED")
    assert lab.run("sacct", "-nPX", "-o", "JobID,State", env=CLOSED) == "1|COMPLETED"
