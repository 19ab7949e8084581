"""Tests `rota nest` inside jobs of an outer rota cluster, in each dialect."""
import os
import re
import shutil
import signal

import pytest

from harness import process_state, wait_until

NODES = "sinfo -hN -o '%N %c %m'"


@pytest.fixture(autouse=True)
def own_temporary_folder(lab):
    """Sets TMPDIR, since a nest that is killed leaves its nodes' folders there."""
    lab.env["TMPDIR"] = str(lab.work)


def nest(lab, inner):
    """Writes an outer job's script, which leaves the nest's exit status in a file."""
    (lab.work / "inner").write_text(inner)
    (lab.work / "outer").write_text(f"#!/bin/sh\ncd {lab.work}\n"
                                    "rota nest --dir=state --listen=127.0.0.1 -- sh inner >out 2>&1\n"
                                    "echo $? >status\n")
    return "outer"


def outcome(lab):
    status = int(lab.wait_text("status"))
    (lab.work / "status").unlink()
    return status, re.sub(r"rota nest: held .*\n$", "", (lab.work / "out").read_text())


def history(lab, fields="JobID,State"):
    return lab.run("sacct", "-nPXD", "-o", fields, env={"ROTA_DIR": "state"}).splitlines()


def test_jobs_fill_exactly_the_granted_nodes_and_the_outer_scheduler_sees_one(lab):
    export = "--export=ALL,SBATCH_RESERVATION=theirs"
    outer = lab.submit("-N2", "-n5", "--mem-per-cpu=100", export, nest(lab, f"""
        {NODES}
        env | grep -E '^(SLURM|SBATCH|ROTA_RUN)'
        srun -N2 sh -c 'echo $SLURMD_NODENAME $SLURM_CLUSTER_NAME' | sort
        sbatch -Q --array=1-20 -o /dev/null --wrap 'echo $SLURM_ARRAY_TASK_ID >>ran'
        exit 3"""))
    assert outcome(lab) == (3, "n1 4 400\nn2 1 100\nn1 nest\nn2 nest\n")
    assert sorted(map(int, (lab.work / "ran").read_text().split())) == list(range(1, 21))
    assert history(lab, "State") == ["COMPLETED"] * 21
    assert lab.run("sacct", "-nPX", "-o", "JobID") == str(outer)
    assert not list(lab.work.glob("state/*.pid")) and not list(lab.work.glob("rota-node-*"))


def test_a_copy_of_a_nest_can_be_looked_at_and_a_moved_nest_says_how_to_go_on(lab):
    lab.submit("-t5", nest(lab, "sbatch -Q -t20 -o /dev/null --wrap true"))
    assert outcome(lab)[0] == 75
    lab.run("cp", "-a", "state", "copy")
    assert lab.run("squeue", "-h", "-o", "%i", env={"ROTA_DIR": "copy"}) == "1"
    assert history(lab) == ["1|PENDING"]

    shutil.rmtree(lab.work / "state")
    (lab.work / "copy").rename(lab.work / "state")
    lab.submit("-t30", nest(lab, "true"))
    status, said = outcome(lab)
    assert status == 75 and "rota confirm --jobs" in said
    lab.run("rota", "confirm", "--jobs", env={"ROTA_DIR": "state"})
    lab.submit("-t30", nest(lab, "true"))
    assert outcome(lab)[0] == 0 and history(lab) == ["1|COMPLETED"]


def test_a_nest_needs_no_root(lab, users):
    user = lab.as_user(users[0])
    user.submit("-N2", nest(lab, "srun -N2 id -u"))
    assert outcome(lab) == (0, f"{users[0].pw_uid}\n" * 2)


def test_jobs_get_only_the_granted_gpus(lab):
    lab.wait_state(lab.submit("-p", "gpuq", "--gres=gpu:1", "--wrap", lab.gate), "RUNNING")
    lab.submit("-p", "gpuq", "--gres=gpu:1",
               nest(lab, "sinfo -h -o %G; srun --gres=gpu:1 printenv CUDA_VISIBLE_DEVICES"))
    assert outcome(lab) == (0, "gpu:1\n1\n")


PBSDSH = """#!/bin/sh
host=$(sed -n "$(($2 + 1))p" "$PBS_NODEFILE")
shift 3
exec srun --jobid="${PBS_JOBID%%.*}" --overlap -N1 -n1 -w "$host" env -u ROTA_TOKEN "$@"
"""


@pytest.mark.parametrize("request_words, has_pbsdsh", [
    (["-pe", "mpi", "6", "-l", "h_rt=3000,h_vmem=100M"], False),
    (["-l", "select=2:ncpus=3:mem=300mb,walltime=00:50:00"], False),
    (["-l", "select=2:ncpus=3:mem=300mb,walltime=00:50:00"], True),
], ids=["grid-engine", "pbs", "pbsdsh"])
def test_a_nest_in_a_job_from_qsub(lab, request_words, has_pbsdsh):
    if has_pbsdsh:
        (lab.work / "pbsdsh").write_text(PBSDSH)
        (lab.work / "pbsdsh").chmod(0o755)
    lab.run("qsub", "-V", "-o", lab.work, "-e", lab.work, *request_words, nest(lab, f"""
        {NODES} | cut -d' ' -f2-
        env | grep -E '^(PBS_|SGE_|JOB_|NSLOTS|PE_|SLURM)'
        sbatch -Q -N2 -t 40 --wrap 'srun true'
        sbatch -Q -t 60 --wrap true"""), env={"PATH": f"{lab.env['PATH']}:{lab.work}"})
    status, out = outcome(lab)
    *nodes, note = out.splitlines()
    shares = [tuple(map(int, node.split())) for node in nodes]
    assert status == os.EX_TEMPFAIL and "1 job could not start here" in note
    assert len(shares) == 2 and sum(cpus for cpus, _ in shares) == 6
    assert all(mb == 100 * cpus for cpus, mb in shares)
    assert history(lab) == ["1|COMPLETED", "2|PENDING"]


def start_long_job(lab):
    """Starts a job that saves its work when warned, and completes on a second attempt.

    Returns the nest's process id.
    """
    (lab.work / "long").write_text(f"""#!/bin/sh
        [ "$SLURM_RESTART_COUNT" ] && {{ echo resumed; exit; }}
        trap 'echo saved; exit' USR1
        echo started; {lab.gate}""")
    outer = lab.submit("-N2", nest(lab, "echo $PPID >pid; sbatch -Q --signal=B:USR1 -o log long; "
                                        "sbatch -Q -d afterok:1 --wrap true"))
    lab.wait_text("log")
    wait_until(lambda: lab.run("squeue", "-h", "-o", "%i", env={"ROTA_DIR": "state"}).count("\n") == 1)
    return outer, int(lab.wait_text("pid"))


def resume(lab):
    lab.run("salloc", "-w", "n3", "rota", "nest", "--dir=state", "--listen=127.0.0.1")
    assert history(lab) == ["1|NODE_FAIL", "1|COMPLETED", "2|COMPLETED"]
    return lab.run("rota", "logs", "1", env={"ROTA_DIR": "state"})


def test_a_later_nest_resumes_from_the_checkpoint(lab):
    _, pid = start_long_job(lab)
    assert "another nest is using" in lab.refusal("salloc", "rota", "nest", "--dir=state")
    os.kill(pid, signal.SIGTERM)
    status, out = outcome(lab)
    assert status == os.EX_TEMPFAIL and "to resume" in out
    assert resume(lab) == "started\nsaved\nresumed"


def test_a_later_nest_resumes_one_that_was_killed_outright(lab):
    outer, _ = start_long_job(lab)
    lab.run("scancel", "--full", "--signal=KILL", outer)
    lab.wait_done(outer)
    assert resume(lab).endswith("resumed")


def test_nothing_outlives_a_leader_that_is_killed_alone(lab):
    pid_path = lab.work / "state" / "controller.pid"
    lab.submit("--wrap", "rota nest --dir=state --listen=127.0.0.1 -- "
               f"sh -c 'cp {pid_path} pid; kill -9 $PPID'; {lab.gate}")
    controller = int(lab.wait_text("pid"))
    wait_until(lambda: not process_state(controller))


def test_a_pilot_job_lends_its_share_to_another_cluster(lab, make_cluster):
    head = make_cluster().listen()
    pilot = lab.submit("-c3", "--mem=700", "-t50", "--wrap", "exec rota nest --join --name=pilot",
                       env={"ROTA_TOKEN": head.run("rota", "token")})
    head.wait_node("pilot", "idle")
    assert head.run("sinfo", "-h", "-n", "pilot", "-o", "%c %m") == "3 700"
    too_long, fits = (head.submit("-t", limit, "--wrap", head.gate) for limit in (60, 40))
    head.wait_state(fits, "RUNNING")
    assert head.queued(too_long, "%T") == "PENDING"
    lab.run("scancel", pilot)
    head.wait_state(fits, "PENDING")


def test_between_allocations_nothing_runs_the_jobs_or_advises_cancelling_them(lab):
    lab.submit("-t50", nest(lab, "sbatch -Q -t60 --array=1-2 --wrap 'touch ran'"))
    assert outcome(lab)[0] == os.EX_TEMPFAIL
    closed = {"ROTA_DIR": str(lab.work / "state")}
    for command in ("rota why 1", "rota why 1 --json", "rota why", "srun true",
                    "rota status", "rota down", "rota up", "rota supervise", "rota doctor"):
        result = lab.attempt(*command.split(), env=closed)
        said = " ".join((result.stdout + result.stderr).split())
        assert "rota nest --dir" in said and "`rota up" not in said and "cancel" not in said, command
    assert not list(lab.work.glob("state/*.pid")) and not (lab.work / "ran").exists()
    lab.run("salloc", "rota", "nest", "--dir=state", "--listen=127.0.0.1")
    assert history(lab, "State") == ["COMPLETED"] * 2


def test_jobs_that_save_and_exit_when_their_nest_is_cancelled_run_again(lab):
    (lab.work / "job").write_text("""#!/bin/sh
        [ "$SLURM_RESTART_COUNT" ] && exit
        trap 'exit 0' TERM; sleep 600 & echo >up.$SLURM_ARRAY_TASK_ID; wait""")
    outer = lab.submit("-N2", "--exclusive", nest(lab, "sbatch -Q --array=1-8 job"))
    for task in range(1, 9):
        lab.wait_text(f"up.{task}")
    lab.run("scancel", outer)
    lab.wait_done(outer)
    lab.run("salloc", "rota", "nest", "--dir=state", "--listen=127.0.0.1")
    assert sorted(history(lab, "State")) == ["COMPLETED"] * 8 + ["NODE_FAIL"] * 8


def test_mistakes_are_named(lab):
    assert "not a job of Slurm" in lab.refusal("rota", "nest", "true")
    assert "give a command" in lab.refusal("rota", "nest", status=2)
    assert "not a nest" in lab.refusal("salloc", "rota", "nest", "--dir", lab.dir, "true")
    assert "smaller --grace" in lab.refusal("salloc", "-t1", "rota", "nest", "--grace=60", "true")
    error = lab.refusal("salloc", "rota", "nest", "--listen=127.0.0.1", "absent", status=127)
    assert "cannot run absent" in error
