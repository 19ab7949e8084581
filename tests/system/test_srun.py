"""Tests srun, inside a job and outside one."""
import os
import select
import signal
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness import process_state, wait_until

WHERE = "sh", "-c", "echo $SLURM_PROCID:$SLURMD_NODENAME"
SLEEPER = "sh", "-c", "setsid sleep 600 & echo $$ $!; exec sleep 600"


@contextmanager
def running(lab, *command, **options):
    """Kills the command if the test fails, since the test would otherwise wait for the command."""
    with lab.start(*command, **options) as process:
        try:
            yield process
        except BaseException:
            process.kill()
            raise


def on_idle_nodes(lab, *command):
    """Waits for idle nodes first, since a job that is still completing would move the next job elsewhere."""
    wait_until(lambda: not lab.run("squeue", "-ht", "CG"))
    return lab.run(*command)


def placed(lab, *options):
    lines = on_idle_nodes(lab, "srun", *options, *WHERE).split()
    return [node for _, node in sorted(line.split(":") for line in lines)]


def allocate(lab, *options):
    return lab.attempt("salloc", "--no-shell", *options).stderr.split()[-1]


def pids_from(srun, tasks):
    return [int(pid) for _ in range(tasks) for pid in srun.stdout.readline().split()]


def test_distributions(lab):
    assert placed(lab, "-N2", "-n4", "--ntasks-per-node=2") == ["n1", "n1", "n2", "n2"]
    assert placed(lab, "-N2", "-n4", "-m", "cyclic") == ["n1", "n2", "n1", "n1"]
    assert placed(lab, "-N2", "-n8", "-m", "plane=2") == ["n1", "n1", "n2", "n2"] * 2
    assert placed(lab, "-m", "arbitrary", "-w", "n3,n1,n3") == ["n3", "n1", "n3"]
    job = allocate(lab, "-w", "n[1-3]")
    assert placed(lab, "--jobid", job) == ["n1", "n2", "n3"]
    assert placed(lab, "--jobid", job, "-N1", "-r2") == ["n3"]
    assert "More processors requested" in lab.refusal("srun", "--jobid", job, "-n4", "true")


def test_what_a_step_takes_from_its_job(lab):
    def placed_in(job, step):
        return sorted(on_idle_nodes(lab, "salloc", "-Q", *job.split(), "srun", *step.split(), *WHERE).split())
    assert placed_in("-N2 -n3", "-w n2") == ["0:n1", "1:n1", "2:n2"]
    assert placed_in("-N2 -n3", "-w n2 -n1") == ["0:n2"]
    assert placed_in("-N2 --exclusive", "-c2") == ["0:n1", "1:n1", "2:n2", "3:n2"]
    assert placed_in("-N2 --exclusive -c2", "") == ["0:n1", "1:n2"]
    assert lab.run("salloc", "-Q", "-n2", "srun", "-En1", "printenv", "SLURM_NTASKS", "SLURM_STEP_NUM_TASKS",
                   "SLURM_LAUNCH_NODE_IPADDR").split() == ["2", "1", "127.0.0.1"]


def test_labels_and_streams(lab):
    result = lab.attempt("srun", "-N2", "-n3", "-l", "sh", "-c", "echo out; printf err >&2")
    assert sorted(result.stdout.splitlines()) == ["0: out", "1: out", "2: out"]
    assert sorted(result.stderr.splitlines()) == ["0: err", "1: err", "2: err"]
    task = "echo $SLURM_PROCID; echo e >&2"
    on_idle_nodes(lab, "srun", "-N2", "-o", "out/%t-%N", "-e", "err", "sh", "-c", task)
    assert {path.name: path.read_text() for path in lab.work.glob("out/*")} == {"0-n1": "0\n", "1-n2": "1\n"}
    assert lab.wait_text("err") == "e\ne\n"
    assert on_idle_nodes(lab, "srun", "-N2", "-o", "1", *WHERE) == "1:n2"


def test_lines_of_different_tasks_never_mix(lab):
    task = "yes $(printf %03000d $SLURM_PROCID) | head -300"
    lines = lab.run("srun", "-N2", "-n4", "sh", "-c", task).split()
    assert sorted(lines) == [f"{rank:03000}" for rank in range(4) for _ in range(300)]


def test_input_reaches_every_task_unchanged(lab):
    data = os.urandom(3 << 20)
    assert lab.run("srun", "cat", stdin=data + b"\n", text=False) == data
    lab.run("srun", "-N3", "-n4", "-o", "copy-%t", "cat", stdin=data, text=False)
    assert [path.read_bytes() == data for path in lab.work.glob("copy-*")] == [True] * 4
    assert lab.run("srun", "-N2", "-l", "-i", "1", "cat", stdin="word\n") == "1: word"
    # A task that reads none of the input holds up no other task.
    task = "[ $SLURM_PROCID = 0 ] || wc -c"
    assert int(lab.run("srun", "-n2", "sh", "-c", task, stdin="x" * len(data))) == len(data)


def test_multi_prog(lab):
    (lab.work / "programs").write_text("# rank program\n0 echo chief\n1-2 echo worker %t %o\n")
    assert sorted(lab.run("srun", "-n3", "--multi-prog", "programs").splitlines()) == [
        "chief", "worker 1 0", "worker 2 1"]
    assert "3" in lab.refusal("srun", "-n4", "--multi-prog", "programs")


def test_exit_statuses(lab):
    errors = lab.refusal("srun", "-N2", "-n3", "sh", "-c", "exit $((SLURM_PROCID * 2))", status=4)
    assert "srun: error: n2: task 2: Exited with exit code 4" in errors
    assert "task 0: Killed" in lab.refusal("srun", "sh", "-c", "kill -9 $$", status=137)
    assert "No such file or directory" in lab.refusal("srun", "/no/such/program", status=2)
    lab.wait_done(1)
    assert lab.accounted(1, "JobID,State,ExitCode") == ["1|FAILED|4:0", "1.0|FAILED|4:0"]


def test_one_tasks_end_can_end_the_rest(lab):
    result = lab.attempt("srun", "-N2", "-K", "sh", "-c", "[ $SLURM_PROCID = 0 ] || exit 3; exec sleep 600")
    assert result.returncode and "task 1: Exited with exit code 3" in result.stderr
    errors = lab.refusal("srun", "-n2", "-W1", "sh", "-c", "exec sleep ${SLURM_PROCID}00", status=143)
    assert "task 1: running" in errors


def test_a_job_is_completed_whenever_its_srun_exits_with_0_unless_it_was_cancelled(lab):
    obliging = f"trap 'exit 0' TERM; touch ready; {lab.gate}"
    first_to_leave = "until [ -e ready ]; do sleep 0.01; done"
    lab.run("srun", "true")
    lab.run("srun", "-n2", "-W1", "sh", "-c",
            f"if [ $SLURM_PROCID = 0 ]; then {first_to_leave}; else {obliging}; fi")
    epilog = lab.work / "epilog"
    epilog.write_text("#!/bin/sh\nscancel 3\n")
    epilog.chmod(0o755)
    lab.run("srun", f"--epilog={epilog}", "true")
    lab.wait_done(1, 2, 3)
    assert [lab.queued(job, "%T") for job in (1, 2, 3)] == ["COMPLETED", "COMPLETED", "CANCELLED"]


def test_signals_reach_every_task(lab):
    task = f"trap 'echo usr1; exit 0' USR1; echo up; {lab.gate}"
    with running(lab, "srun", "-N2", "sh", "-c", task) as srun:
        assert [srun.stdout.readline() for _ in range(2)] == ["up\n"] * 2
        srun.send_signal(signal.SIGUSR1)
        assert srun.stdout.read() == "usr1\n" * 2 and srun.wait() == 0


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("nodes", [1, 3])
def test_a_killed_srun_leaves_nothing_running(lab, nodes, ending):
    job = allocate(lab, "-N", nodes)
    for in_job in ["--jobid", job], []:
        with running(lab, "srun", "-N", nodes, *in_job, *SLEEPER) as srun:
            pids = pids_from(srun, nodes)
            assert len(pids) == 2 * nodes and all(map(process_state, pids))
            srun.send_signal(ending)
        wait_until(lambda: not any(map(process_state, pids)))
    wait_until(lambda: lab.run("squeue", "-ho", "%i") == job and not lab.run("squeue", "-hs"))


def test_a_closed_pipe_ends_the_tasks(lab):
    assert lab.run("bash", "-c", "srun -N2 yes | head -1; echo ${PIPESTATUS[0]}") == "y\n141"
    lab.wait_done(1)


def bytes_written(pid):
    return int(Path(f"/proc/{pid}/io").read_text().split("wchar:")[1].split()[0])


@pytest.mark.parametrize("nodes", [1, 2])
def test_a_slow_reader_slows_the_tasks(lab, nodes):
    size = 24 << 20
    task = f"echo $$ >pid-$SLURM_PROCID; exec head -c {size} /dev/zero"
    with running(lab, "srun", "-N", nodes, "sh", "-c", task, text=False) as srun:
        pids = [int(lab.wait_text(f"pid-{rank}")) for rank in range(nodes)]
        select.select([srun.stdout], [], [])
        history = []

        def stalled():
            history.append([(process_state(pid), bytes_written(pid)) for pid in pids])
            return history[-7:] == 7 * history[-1:]
        wait_until(stalled)
        assert all(state == "S" and written < size / 2 for state, written in history[-1])
        assert subprocess.check_output(["wc", "-c"], stdin=srun.stdout) == b"%d\n" % (size * nodes)
        assert srun.wait() == 0


def test_steps_wait_for_cpus_unless_exact_or_overlapping(lab):
    in_job = "srun", "--jobid", allocate(lab, "-n2"), "-n1"
    holder = "sh", "-c", f"echo up; {lab.gate}"
    exact = *in_job, "--exact", *holder
    with running(lab, *exact) as first, running(lab, *exact) as second:
        assert first.stdout.readline() == second.stdout.readline() == "up\n"
        assert "Requested nodes are busy" in lab.refusal(*in_job, "--immediate", "true")
        assert lab.run(*in_job, "--overlap", "echo", "beside") == "beside"
        with running(lab, *in_job, "echo", "after") as third:
            lab.open_gate()
            assert third.stdout.read() == "after\n"


def test_srun_inside_srun(lab):
    assert lab.run("srun", "-n2", "srun", "-n1", "srun", "echo", "deep") == "deep\ndeep"
    job = lab.submit("-a", "4", "--wrap", "srun srun --jobid ${SLURM_ARRAY_JOB_ID}_4 echo named")
    assert lab.wait_text(f"slurm-{job}_4.out") == "named\n"


def test_a_lost_node_ends_the_step_everywhere(lab):
    with running(lab, "srun", "-N2", *SLEEPER) as srun:
        pids = pids_from(srun, 2)
        lab.run("scontrol", "update", "NodeName=n2", "State=DOWN", "Reason=fan")
        assert "Node failure in StepId=1.0" in srun.stderr.read() and srun.wait()
    wait_until(lambda: not any(map(process_state, pids)))


def test_a_job_from_a_step_has_none_of_its_parents_variables(lab):
    child = lab.run("srun", "-p", "gpuq", "-G1", "-c2", "--mem=700", "-J", "parent", "--cpu-bind=none",
                    "sbatch", "--parsable", "--wrap", "env; srun env")
    plain = lab.submit("--wrap", "env; srun env")

    def names(job):
        return sorted(line.partition("=")[0] for line in lab.output_of(job).splitlines())
    assert names(child) == names(plain)


def test_srun_waits_its_turn_and_withdraws_when_interrupted(lab):
    holder = allocate(lab, "-N3", "--exclusive")
    with running(lab, "srun", "true") as impatient, running(lab, "srun", "echo", "ran") as patient:
        job = impatient.stderr.readline().split()[2]
        assert "queued and waiting for resources" in patient.stderr.readline()
        impatient.send_signal(signal.SIGINT)
        lab.wait_state(job, "CANCELLED")
        lab.run("scancel", holder)
        assert patient.stdout.read() == "ran\n"


def test_a_step_outlasts_the_controller(lab):
    with running(lab, "srun", "-N2", "-l", "cat", stdin=subprocess.PIPE) as srun:
        print("before", file=srun.stdin, flush=True)
        assert sorted(srun.stdout.readline() for _ in range(2)) == ["0: before\n", "1: before\n"]
        lab.kill("controller")
        print("during", file=srun.stdin, flush=True)
        assert sorted(srun.stdout.readline() for _ in range(2)) == ["0: during\n", "1: during\n"]
        lab.up()
        assert srun.communicate() == ("", "") and srun.returncode == 0
    lab.wait_state(1, "COMPLETED")


def test_a_crash_that_hides_sruns_leaving_frees_its_job_but_not_one_whose_output_is_unread(lab):
    with running(lab, "srun", "head", "-c100000", "/dev/zero") as unread:
        wait_until(lambda: lab.accounted(1, "JobID,State")[1:] == ["1.0|COMPLETED"])
        with running(lab, "srun", "sh", "-c", f"echo up; {lab.gate}") as leaver:
            assert leaver.stdout.readline() == "up\n"
            os.kill(lab.pid("controller"), signal.SIGSTOP)
            lab.open_gate()
            assert leaver.wait() == 0
        lab.kill("controller")
        lab.up().wait_state(2, "COMPLETED")
        assert lab.queued(1, "%T") == "RUNNING"
        assert len(unread.stdout.read()) == 100000 and unread.wait() == 0
    lab.wait_state(1, "COMPLETED")


def test_salloc_exits_as_its_command_and_gives_the_job_back(lab):
    result = lab.attempt("salloc", "-N2", "sh", "-c", "echo $SLURM_JOB_NODELIST; exit 5")
    assert (result.returncode, result.stdout) == (5, "n[1-2]\n")
    assert result.stderr == "salloc: Granted job allocation 1\nsalloc: Relinquishing job allocation 1\n"
    lab.wait_state(1, "FAILED")


def test_sattach_sees_recent_output_and_leaves_the_step_running(lab):
    job = lab.submit("-N2", "--wrap", f"srun sh -c 'echo early; {lab.gate}; echo late'")
    wait_until(lambda: lab.wait_text(f"slurm-{job}.out") == "early\n" * 2)
    assert "2 tasks, 2 nodes (n[1-2])" in lab.run("sattach", "--layout", f"{job}.0")
    with running(lab, "sattach", "--output-filter=1", "-l", f"{job}.0") as viewer:
        assert viewer.stdout.readline() == "1: early\n"
        viewer.kill()
    with running(lab, "sattach", f"{job}.0") as viewer:
        assert [viewer.stdout.readline() for _ in range(2)] == ["early\n"] * 2
        lab.open_gate()
        assert viewer.stdout.read() == "late\n" * 2 and viewer.wait() == 0
    assert lab.output_of(job).split() == ["early", "early", "late", "late"]


def test_sbcast(lab):
    source, copy = lab.work / "source", lab.work / "copy"
    source.write_bytes(os.urandom(1 << 20))
    source.chmod(0o750)
    os.utime(source, (1e9, 1e9))
    job = allocate(lab, "-N3")
    lab.run("sbcast", "-j", job, "-p", source, copy)
    assert copy.read_bytes() == source.read_bytes()
    assert (copy.stat().st_mode & 0o777, copy.stat().st_mtime) == (0o750, 1e9)
    source.write_text("#!/bin/sh\necho $0\n")
    assert "add --force" in lab.refusal("sbcast", "-j", job, source, copy, status=17)
    lab.run("sbcast", "-j", job, "-f", source, copy)
    assert copy.read_text() == source.read_text()
    assert lab.run("srun", "-n1", f"--bcast={lab.work}/sent", "./source") == f"{lab.work}/sent"
