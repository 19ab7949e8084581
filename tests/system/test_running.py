"""Tests the agent and the shepherd, through what a job sees while it runs and how the job ends."""
import os
import re
import signal
import subprocess
import sys

import pytest

from harness import LAB_CONFIG, process_state, wait_until

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can run another user's jobs")
NOBODY = 65534


def run_job(cluster, script, *options, **settings):
    return cluster.output_of(cluster.submit(*options, stdin=f"#!/bin/bash\n{script}\n", **settings))


def start_job(cluster, script, *options):
    """Starts a job that runs the script and then waits at the gate.

    Returns the job's id, and the process ids of its shell and its shepherd.
    """
    lines = ["#!/bin/bash", script, "echo $$ $PPID >up.$SLURM_JOB_ID", cluster.gate]
    job = cluster.submit(*options, stdin="\n".join(lines))
    return (job, *map(int, cluster.wait_text(f"up.{job}").split()))


def ending(cluster, job):
    cluster.wait_done(job)
    return cluster.accounted(job, "State,ExitCode", "-X")[0]


def spool_files(cluster):
    return [path.name for path in cluster.dir.glob("local/spool-*/*-*")]


@pytest.fixture
def impatient(make_cluster):
    return make_cluster("KillWait=1\n" + LAB_CONFIG).up()


def test_a_job_starts_clean_with_the_submitters_umask_and_limits(lab):
    (lab.work / "job.sh").write_text("""#!/bin/sh
umask; ulimit -Sn; ls /proc/self/fd | xargs
exec grep -E '^Sig(Blk|Ign)' /proc/self/status
""")
    job = lab.run("sh", "-c", "umask 027; ulimit -Sn 321; sbatch --parsable job.sh")
    masks = [f"Sig{kind}:\t{0:016}" for kind in ("Blk", "Ign")]
    assert lab.output_of(job).splitlines() == ["0027", "321", "0 1 2 3", *masks]


def start_with_profile(cluster, profile):
    """The machine's own start-up files may be slow, or take locks."""
    (cluster.work / "passwd").write_text(f"root:x:0:0::{cluster.work}:/bin/sh\n")
    (cluster.work / ".profile").write_text(profile)
    mount = "mount --bind passwd /etc/passwd && mount --bind /dev/null /etc/profile"
    if cluster.attempt("unshare", "--mount", "sh", "-c", mount).returncode:
        pytest.skip("needs a mount namespace")
    cluster.run("unshare", "--mount", "sh", "-c", f"{mount} && rota up")


@needs_root
def test_a_job_that_exports_nothing_has_a_login_and_finds_its_cluster(make_cluster):
    cluster = make_cluster()
    start_with_profile(cluster, "export GREETING=hello\n")
    script = 'echo "[$SECRET] $GREETING $(squeue -h -j $SLURM_JOB_ID -o %T)"'
    assert run_job(cluster, script, "--export=NONE", env={"SECRET": "x"}) == "[] hello RUNNING\n"


@needs_root
def test_a_cancelled_job_lets_its_login_finish(make_cluster):
    cluster = make_cluster()
    start_with_profile(cluster, f"echo >locked; {cluster.gate}; echo >unlocked\n")
    job = cluster.submit("--export=NONE", "--wrap", "echo ran")
    cluster.wait_text("locked")
    cluster.run("scancel", job)
    assert "CANCELLED" in cluster.wait_text(f"slurm-{job}.out")
    cluster.open_gate()
    assert "ran" not in cluster.output_of(job) and (cluster.work / "unlocked").exists()


def test_output_folders_are_made_and_streams_can_be_apart(lab):
    (lab.work / "in").write_text("fed\n")
    job = lab.submit("-iin", "-oa/b/%j.out", "-ec/%x.err", "-Jx", "--wrap", "cat; echo bad >&2")
    lab.wait_done(job)
    assert (lab.work / f"a/b/{job}.out").read_text() == "fed\n"
    assert (lab.work / "c/x.err").read_text() == "bad\n"


def test_a_requeued_job_is_told_so_and_adds_to_its_output(lab):
    job, _, _ = start_job(lab, "echo run ${SLURM_RESTART_COUNT:-0}")
    lab.run("scontrol", "requeue", job)
    wait_until(lambda: "run 1" in lab.wait_text(f"slurm-{job}.out"))
    lab.open_gate()
    assert re.search(r"run 0\n.*DUE TO JOB REQUEUE \*\*\*\n.*run 1\n", lab.output_of(job), re.DOTALL)


@pytest.mark.parametrize("options, first_line, complaint", [
    (["-D", "/no/such"], "#!/bin/sh", "working directory /no/such: No such file"),
    (["-i", "/no/such"], "#!/bin/sh", "/no/such for input: No such file"),
    (["-o", "/dev/null/out"], "#!/bin/sh", "/dev/null/out for output: Not a directory"),
    ([], "#!/no/such -e", "interpreter /no/such: No such file"),
])
def test_a_job_that_cannot_start_names_the_path_and_the_cause(lab, options, first_line, complaint):
    job = lab.submit("-e", lab.work / "errors", *options, stdin=f"{first_line}\ntrue\n")
    assert ending(lab, job) == "FAILED|1:0"
    assert complaint in lab.wait_text("errors")


def test_a_job_that_hangs_on_opening_its_output_can_be_cancelled(lab):
    os.mkfifo(lab.work / "pipe")
    job = lab.submit("-o", "pipe", "--wrap", "true")
    wait_until(lambda: any(name.startswith("script") for name in spool_files(lab)))
    lab.run("scancel", job)
    assert ending(lab, job).startswith("CANCELLED")


def test_a_task_that_spoils_its_script_does_not_harm_the_next(lab):
    job = lab.submit("--array=1-6%1", "--wrap", """case $SLURM_ARRAY_TASK_ID in
1) rm -f "$0"; exit 0;;
2) chmod 700 "$0"; echo exit 9 >"$0"; chmod 500 "$0"; exit 0;;
esac""")
    lab.wait_done(job)
    assert lab.accounted(job, "State", "-X") == ["COMPLETED"] * 6
    wait_until(lambda: not spool_files(lab))


def test_nothing_outlives_the_script(lab):
    (lab.work / "hop.py").write_text("""import os, time
end = time.time() + 30
open("hopping", "w").close()
while time.time() < end and not os.fork():
    os.setsid()
if time.time() >= end:
    open("escaped", "w").close()
os._exit(0)
""")
    pids = run_job(lab, f"""
setsid sleep 600 & echo $!
(env -i setsid sleep 600 & echo $!)
sleep 600 & kill -STOP $!; echo $!
{sys.executable} -S hop.py""").split()
    assert [process_state(pid) for pid in pids] == [None] * 3
    assert (lab.work / "hopping").exists() and not (lab.work / "escaped").exists()


def test_a_job_that_ignores_term_is_killed_after_the_wait(impatient):
    job, _, _ = start_job(impatient, "trap '' TERM")
    impatient.run("scancel", job)
    assert re.match(rf"slurmstepd: error: \*\*\* JOB {job} ON n\d CANCELLED AT [-\d]+T[:\d]+ \*\*\*\n",
                    impatient.output_of(job))
    assert impatient.accounted(job, "ExitCode")[-1] == "0:9"


def test_the_time_limit_is_kept_with_every_daemon_down(lab):
    job, shell, _ = start_job(lab, "", "-w", "n1", "-t", "10", "--signal=B:URG@120")
    lab.run("scontrol", "update", f"JobId={job}", "EndTime=now+2")
    lab.run("scancel", "--batch", "--signal=STOP", job)
    # The new limit was sent before the SIGSTOP, so it has arrived too.
    wait_until(lambda: process_state(shell) in ("T", None))
    lab.kill("controller", "agent-n1")
    wait_until(lambda: not process_state(shell))
    lab.up()
    assert "DUE TO TIME LIMIT" in lab.output_of(job)
    assert lab.queued(job, "%T") == "TIMEOUT"


def test_the_batch_shell_is_warned_of_the_limit(lab):
    script = f"trap 'echo warned; exit' USR1; {lab.gate}"
    assert run_job(lab, script, "-t", "1", "--signal=B:USR1@60") == "warned\n"


def test_a_signal_goes_to_the_shell_or_to_everything_as_asked(lab):
    child = f"trap 'echo child 1' USR1; trap 'echo child 2; exit' USR2; touch ready; {lab.gate}"
    job, _, _ = start_job(lab, f"""trap 'echo shell 1' USR1; trap 'wait; echo shell 2; exit' USR2
setsid bash -c "{child}" &""", "-e", "/dev/null")
    wait_until((lab.work / "ready").exists)
    lab.run("scancel", "--signal=USR2", job)
    lab.run("scancel", "--batch", "--signal=USR1", job)
    lab.wait_text(f"slurm-{job}.out")
    lab.run("scancel", "--full", "--signal=USR2", job)
    assert lab.output_of(job) == "shell 1\nchild 2\nshell 2\n"


def test_suspending_stops_every_process_until_it_is_resumed(lab):
    job, _, _ = start_job(lab, "setsid sleep 600 & echo $! >child\n"
                               "srun -N1 -n1 -r1 sh -c 'echo $$ >task; exec sleep 600' &", "-N2")
    pids = [int(lab.wait_text(name)) for name in ("child", "task")]
    lab.run("scontrol", "suspend", job)
    wait_until(lambda: set(map(process_state, pids)) == {"T"})
    lab.run("scontrol", "resume", job)
    wait_until(lambda: set(map(process_state, pids)) == {"S"})
    lab.open_gate()
    assert ending(lab, job) == "COMPLETED|0:0"


def test_a_restarted_agent_takes_over_running_jobs_and_reports_ended_ones(lab):
    ends, shell, shepherd = start_job(lab, "trap 'exit 7' USR1", "-w", "n1")
    stays, _, _ = start_job(lab, "", "-N", "2", "-w", "n1,n2")
    lab.kill("agent-n1", "agent-n2")
    os.kill(shell, signal.SIGUSR1)
    wait_until(lambda: not process_state(shepherd))
    lab.up()
    assert ending(lab, ends) == "FAILED|7:0"
    assert lab.queued(stays, "%T") == "RUNNING"
    lab.run("scancel", stays)
    assert ending(lab, stays).startswith("CANCELLED")
    wait_until(lambda: not spool_files(lab))


@pytest.mark.parametrize("agent_too", [False, True])
def test_killing_a_shepherd_kills_its_job_and_fails_it(lab, agent_too):
    job, shell, shepherd = start_job(lab, "(setsid sleep 600 & echo $! >child)", "-w", "n1")
    bystander, _, _ = start_job(lab, "", "-w", "n1")
    if agent_too:
        lab.kill("agent-n1")
    os.kill(shepherd, signal.SIGKILL)
    lab.up()
    assert ending(lab, job) == "FAILED|1:0"
    assert not process_state(shell) and not process_state(int(lab.wait_text("child")))
    lab.open_gate()
    assert ending(lab, bystander) == "COMPLETED|0:0"


def test_the_tmpdir_of_a_killed_shepherds_job_is_removed(lab):
    lab.run("qsub", "-V", "-cwd", stdin=f"touch $TMPDIR/file; echo $PPID $TMPDIR >facts; {lab.gate}\n")
    shepherd, folder = lab.wait_text("facts").split()
    assert os.listdir(folder) == ["file"]
    os.kill(int(shepherd), signal.SIGKILL)
    wait_until(lambda: not os.path.exists(folder))


def test_every_task_runs_once_however_often_the_agent_is_killed(lab):
    tasks, log = 600, lab.work / "log"
    log.touch()
    job = lab.submit(f"-a1-{tasks}", "-wn1", "-o/dev/null", "--wrap", "echo $SLURM_ARRAY_TASK_ID >>log")
    for share in range(1, 9):
        wait_until(lambda: len(log.read_text().split()) >= share * tasks // 10)
        lab.kill("agent-n1")
        lab.up()
    lab.wait_done(job)
    assert sorted(map(int, log.read_text().split())) == list(range(1, tasks + 1))
    assert set(lab.accounted(job, "State", "-X")) == {"COMPLETED"}


def test_usage_counts_the_scripts_orphans(lab):
    work = f"{sys.executable} -c 'held = b\"x\" * (80 << 20); open(\"done\", \"w\").write(\"yes\\n\")'"
    job = lab.submit("--wrap", f"({work} &); until [ -s done ]; do sleep 0.02; done")
    lab.wait_done(job)
    assert float(lab.accounted(job, "MaxRSS", "--units=M")[-1].rstrip("M")) >= 80


@needs_root
def test_another_users_job_has_only_that_users_rights(lab):
    lab.work.chmod(0o777)
    (lab.work / "roots").write_text("private\n")
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": [4242]}
    if lab.attempt("sh", "-c", "command -v sbatch", **user).returncode:
        pytest.skip("other users cannot reach this build")
    script = 'id -u; id -G; stat -c "%u %a" "$0"; kill -0 $PPID 2>/dev/null || echo safe'
    assert run_job(lab, script, **user) == f"{NOBODY}\n{NOBODY} 4242\n{NOBODY} 500\nsafe\n"
    assert ending(lab, lab.submit("-o", "roots", "--wrap", "true", **user)) == "FAILED|1:0"
    assert (lab.work / "roots").read_text() == "private\n"


@pytest.fixture
def small_spool(make_cluster):
    """Gives a cluster whose only node has its spool on a tiny file system that forbids running programs."""
    cluster = make_cluster("NodeName=n1 CPUs=2\n").up()
    spool = cluster.dir / "local/spool-n1"
    cluster.run("rota", "down")
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "noexec,size=64k", "none", spool]).returncode:
        pytest.skip("cannot mount a file system here")
    try:
        yield cluster.up(), spool
    finally:
        cluster.attempt("rota", "down", "--cancel")
        subprocess.run(["umount", "--lazy", spool], check=True)


@needs_root
@pytest.mark.parametrize("spare_pages", [0, 1])
def test_a_full_spool_delays_new_jobs_and_loses_no_exit(small_spool, spare_pages):
    cluster, spool = small_spool
    running, _, _ = start_job(cluster, "trap 'exit 3' EXIT")
    room = os.statvfs(spool)
    (spool / "filler").write_bytes(bytes((room.f_bavail - spare_pages) * room.f_bsize))
    delayed = cluster.submit("--wrap", "echo ran")
    wait_until(lambda: any("No space left" in log.read_text() for log in cluster.dir.rglob("*n1*.log")))
    cluster.open_gate()
    assert ending(cluster, running) == "FAILED|3:0"
    (spool / "filler").unlink()
    assert cluster.output_of(delayed) == "ran\n"
