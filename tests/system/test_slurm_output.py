"""What Slurm's commands print on request, and the variables and fields that they take."""
import re

import pytest

from harness import wait_until

pytest_plugins = ["shared_clusters"]


@pytest.fixture(scope="module")
def shared_cluster(start_shared_cluster):
    return start_shared_cluster("DefMemPerCPU=100\nNodeName=n[1-2] CPUs=4 RealMemory=4000\n")


def cpu_lines(cluster, job):
    return re.findall(r"Nodes=(\S+) CPU_IDs=([-,\d]+) ", cluster.run("scontrol", "-d", "show", "job", job))


def members(ids):
    runs = [[int(end) for end in run.split("-")] for run in ids.split(",")]
    return {cpu for run in runs for cpu in range(run[0], run[-1] + 1)}


def test_jobs_on_one_node_have_different_cpu_ids_and_equal_nodes_share_a_line(emptied):
    jobs = [emptied.submit("-w", "n1", f"-c{cpus}", "--wrap", "sleep 600") for cpus in (1, 3)]
    one, three = (members(wait_until(lambda: cpu_lines(emptied, job), "the CPUs")[0][1]) for job in jobs)
    assert len(one) == 1 and len(three) == 3 and one | three == {0, 1, 2, 3}
    emptied.run("scancel", *jobs)
    whole = emptied.submit("-N2", "--exclusive", "--wrap", "sleep 600")
    wait_until(lambda: cpu_lines(emptied, whole) == [("n[1-2]", "0-3")], "the CPUs of both nodes")


def test_sacct_names_the_task_and_the_node_that_did_the_most(emptied):
    task = "[ $SLURM_PROCID = 3 ] && head -c 9000000 /dev/zero >big; exit $SLURM_PROCID"
    job = emptied.submit("-N2", "--ntasks-per-node=2", "--wait", "--wrap", f"srun sh -c '{task}'; srun true")
    fields = "MaxDiskWrite,MaxDiskWriteNode,MaxDiskWriteTask,MaxDiskReadTask,TRESUsageOutMaxNode,MinCPUTask"
    written, *places, idlest = emptied.run("sacct", "-nP", "--noconvert", "-j", f"{job}.0", "-o",
                                           fields).splitlines()[-1].split("|")
    assert 9000000 <= int(written) < 9100000 and places == ["n2", "3", "3", "fs/disk=n2"]
    assert int(idlest) in range(4)
    assert emptied.run("sacct", "-nPX", "-j", job, "-o", "ExitCode,DerivedExitCode") == "0:0|3:0"


def test_a_task_epilog_that_hangs_is_killed_and_the_task_keeps_its_status(emptied):
    epilog = emptied.work / "hang"
    epilog.write_text("#!/bin/sh\nsleep 600\n")
    epilog.chmod(0o755)
    result = emptied.attempt("srun", f"--task-epilog={epilog}", "true")
    assert result.returncode == 0 and "TaskEpilog failed status=9" in result.stderr


def test_tasks_see_the_whole_distribution(emptied):
    shown = emptied.run("salloc", "-Q", "-m", "cyclic:*,nopack", "srun", "printenv", "SLURM_DISTRIBUTION")
    assert shown == "cyclic:cyclic,nopack"


@pytest.mark.parametrize("words, line", [
    (["squeue", "-v", "--user=root"], "users       = root"),
    (["sinfo", "-vv"], "verbose     = 2"),
    (["sprio", "-v", "--local", "-j", "1"], "job_flag    = 1"),
    (["sacct", "--verbose"], "sacct: Jobs Eligible in the time window from"),
    (["sstat", "-v", "-j", "1"], "sstat: jobs                : 1"),
    (["sshare", "-v", "-a"], "Users requested: all"),
    (["sreport", "-v", "--local", "cluster", "utilization"], "sreport: local               : set"),
    (["sacctmgr", "-v", "show", "qos"], "sacctmgr: defined options"),
    (["scontrol", "-v", "show", "node"], ", records=2"),
])
def test_verbose_says_more(emptied, words, line):
    result = emptied.attempt(*words)
    assert result.returncode == 0 and line in result.stdout + result.stderr


def test_an_unused_variable_or_field_is_named_only_for_a_person(emptied):
    words, env = ["-h", "-O", "JobID,BurstBuffer"], {"SLURM_DEBUG_FLAGS": "NET", "SQUEUE_SIBLING": "1"}
    assert not emptied.attempt("squeue", *words, env=env).stderr
    said = emptied.attempt("squeue", "-v", *words, env=env).stderr
    assert all(name in said for name in [*env, "BurstBuffer"]) and "JobID" not in said


def test_the_newer_variable_for_a_stream_wins(emptied):
    emptied.run("srun", "sh", "-c", "echo said >&2; echo shown",
                env={"SLURM_STDERRMODE": "errors", "SLURM_STDOUTMODE": "older", "SRUN_OUTPUT": "newer"})
    assert [emptied.wait_text(name).strip() for name in ("errors", "newer")] == ["said", "shown"]
    assert not (emptied.work / "older").exists()


def test_help_gives_each_command_its_own_variables(emptied):
    assert "[env SALLOC_TIMELIMIT]" in emptied.run("salloc", "--help")
    assert "SBATCH_" not in emptied.run("srun", "--help")


def test_squeue_shows_an_exit_as_its_code_and_its_signal(emptied):
    jobs = [emptied.submit("--wrap", script) for script in ("exit 3", "kill -9 $$")]
    for job, shown in zip(jobs, ("3:0", "0:9")):
        emptied.wait_done(job)
        assert emptied.run("squeue", "-h", "-t", "all", "-j", job, "-O", "exit_code").strip() == shown


def test_sacctmgr_warns_of_a_field_that_has_no_value_only_if_it_was_asked_for(emptied):
    asked = emptied.attempt("sacctmgr", "-v", "show", "qos", "format=Name,UsageThres")
    assert "no value for UsageThres" in asked.stderr
    assert "no value" not in emptied.attempt("sacctmgr", "-v", "show", "qos").stderr


def test_verbose_srun_lists_the_ranks_of_each_node_and_their_ends(emptied):
    command = ["-N2", "--ntasks-per-node=2", "-m", "cyclic", "sh", "-c", "exit $((SLURM_PROCID == 1))"]
    said = emptied.refusal("srun", "-v", *command)
    assert "on host n1, 2 tasks: [0,2]\n" in said and "on host n2, 2 tasks: [1,3]\n" in said
    assert "srun: n2: task 3: Completed\n" in said and "srun: error: n2: task 1: Exited" in said
    assert "Completed" not in emptied.refusal("srun", *command)
