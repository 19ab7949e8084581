"""Tests libdrmaa through Python's binding, as Galaxy uses it, and from a C program with threads."""
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from harness import BIN, LAB_CONFIG, SANITIZED, TIMEOUT_S

pytest_plugins = ["shared_clusters"]

BUILD = BIN.parent
LIBRARY = BUILD / "lib/libdrmaa.so.1"
SOURCE = Path(__file__).parent / "drmaa_callers/threads.c"
PRELUDE = """\
import os, subprocess, sys, time
from pathlib import Path
os.environ.pop("LD_PRELOAD", None)
import drmaa
from drmaa import JobControlAction as Action, JobState as State, errors

def template(script, native="", **attributes):
    job = session.createJobTemplate()
    job.remoteCommand, job.args, job.nativeSpecification = "/bin/sh", ["-c", script], native
    job.workingDirectory = os.getcwd()
    for name, value in attributes.items():
        setattr(job, name, value)
    return job

def submit(*arguments, **attributes):
    return session.runJob(template(*arguments, **attributes))

def refusal(kind, function, *arguments):
    try:
        function(*arguments)
    except kind as error:
        return str(error)
    raise AssertionError(f"no {kind} for {arguments}")

def await_state(job, state):
    while session.jobStatus(job) != state:
        time.sleep(0.02)

def queued(job, fields):
    return subprocess.check_output(["squeue", "-h", "-j", job, "-o", fields], text=True).strip()

session = drmaa.Session()
session.initialize()
"""


@pytest.fixture(scope="module")
def shared_cluster(start_shared_cluster):
    return start_shared_cluster(LAB_CONFIG)


def caller(cluster, script):
    """The command and the variables for a Python program that has a session."""
    env = {"DRMAA_LIBRARY_PATH": str(LIBRARY)}
    if SANITIZED:
        env["LD_PRELOAD"] = subprocess.check_output(["cc", "-print-file-name=libasan.so"], text=True).strip()
        env["ASAN_OPTIONS"] = cluster.env["ASAN_OPTIONS"] + ":detect_leaks=0"  # Python itself leaks.
    return [sys.executable, "-uc", PRELUDE + textwrap.dedent(script)], env


def call(cluster, script, **variables):
    command, env = caller(cluster, script)
    return cluster.run(*command, env={**env, **variables})


def test_the_library_exports_what_its_header_declares_and_nothing_else():
    exported = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True).split()[2::3]
    assert set(exported) == set(re.findall(r"(drmaa_\w+)\(", (BUILD / "include/drmaa.h").read_text()))


def test_threads_share_a_session_that_leaves_no_trace(emptied, tmp_path):
    flags = ["-fsanitize=address,undefined"] if SANITIZED else []
    subprocess.run(["cc", *flags, "-pthread", f"-I{BUILD}/include", SOURCE, f"-L{BUILD}/lib",
                    f"-Wl,-rpath,{BUILD}/lib", "-ldrmaa", "-o", tmp_path / "threads"], check=True)
    result = emptied.attempt(tmp_path / "threads")
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize("native, variable, task", [
    ("-c 2 -p short", "SLURM_CPUS_PER_TASK", r"\d+_3"),
    ("-V -pe smp 2 -q short", "NSLOTS", r"\d+\.3"),
    ("-V -l select=1:ncpus=2 -q short", "NCPUS", r"\d+\[3\]\.\S+"),
])
def test_a_template_means_the_same_in_every_dialect(emptied, native, variable, task):
    assert re.fullmatch(task, call(emptied, f"""
        os.mkdir("{variable}")
        os.chdir("{variable}")
        os.umask(0o027)
        Path("in3").write_text("input\\n")
        job = template('cat; echo "$0 $WORD ${variable} $(umask)"; echo bad >&2; exit 3', "{native}",
                       jobName="named", jobEnvironment={{"WORD": "a,b=c"}}, hardWallclockTimeLimit=b"2:00",
                       inputPath=":in$drmaa_incr_ph$", outputPath="host:$drmaa_wd_ph$/100%j.$drmaa_incr_ph$",
                       errorPath=":" + os.getcwd(), jobSubmissionState="drmaa_hold")
        job.args = [*job.args, "it's $HOME"]
        [task] = session.runBulkJobs(job, 3, 4, 2)
        number = str(int(task.replace("[", ".").replace("_", ".").split(".")[0]))
        assert queued(number, "%j %P %l") == "named short 2:00"
        session.control(task, Action.RELEASE)
        end = session.wait(drmaa.Session.JOB_IDS_SESSION_ANY)
        assert (end.jobId, end.hasExited, end.exitStatus, end.hasSignal) == (task, True, 3, False), end
        assert int(end.resourceUsage["start_time"]) > 0 and end.resourceUsage["hosts"] in ("n1", "n2", "n3")
        assert session.jobStatus(task) == (State.DONE if "{variable}" == "NSLOTS" else State.FAILED)
        assert Path("100%j.3").read_text() == "input\\nit's $HOME a,b=c 2 0027\\n"
        assert Path(f"named.e{{number}}.3").read_text() == "bad\\n"
        print(task)
    """))


def test_each_kind_of_end_is_reported_once(emptied):
    call(emptied, """
        killed, unrun, stuck = submit("kill -USR1 $$"), submit("true", "-H"), submit("exit 100", "-V")
        session.control(unrun, Action.TERMINATE)
        end = session.wait(killed)
        assert (end.hasExited, end.hasSignal, end.terminatedSignal) == (False, True, "SIGUSR1"), end
        assert session.wait(unrun).wasAborted and session.jobStatus(unrun) == State.FAILED
        assert session.wait(stuck).exitStatus == 100 and session.jobStatus(stuck) == State.FAILED
        for job in killed, drmaa.Session.JOB_IDS_SESSION_ANY, "999999", "nonsense":
            refusal(errors.InvalidJobException, session.wait, job)
        refusal(errors.InvalidJobException, session.jobStatus, "999999")
        session.control(killed, Action.TERMINATE)
        again = submit("[ -e again ] || { touch again; exit 99; }; exit 5", "-V")
        assert session.wait(again).exitStatus == 5
    """)


def test_control_follows_the_state_of_a_job(emptied):
    call(emptied, """
        job = submit("sleep 600", startTime="2099/01/01 00:00")
        assert session.jobStatus(job) == State.QUEUED_ACTIVE and queued(job, "%r") == "BeginTime"
        refusal(errors.ReleaseInconsistentStateException, session.control, job, Action.RELEASE)
        refusal(errors.SuspendInconsistentStateException, session.control, job, Action.SUSPEND)
        session.control(job, Action.HOLD)
        assert session.jobStatus(job) == State.USER_ON_HOLD
        refusal(errors.ExitTimeoutException, session.wait, job, 0)

        tasks = session.runBulkJobs(template("sleep 600", "--array=%1"), 1, 500, 1)
        await_state(tasks[0], State.RUNNING)
        refusal(errors.HoldInconsistentStateException, session.control, tasks[0], Action.HOLD)
        session.control(tasks[0], Action.SUSPEND)
        assert session.jobStatus(tasks[0]) == State.USER_SUSPENDED
        session.control(tasks[0], Action.RESUME)
        session.control(tasks[7], Action.TERMINATE)
        assert session.wait(tasks[7]).wasAborted and session.jobStatus(tasks[8]) == State.QUEUED_ACTIVE

        other = subprocess.check_output(["sbatch", "--parsable", "-H", "--wrap", "true"], text=True).strip()
        session.control(drmaa.Session.JOB_IDS_SESSION_ALL, Action.TERMINATE)
        session.synchronize([drmaa.Session.JOB_IDS_SESSION_ALL], -1, True)
        refusal(errors.InvalidJobException, session.wait, tasks[-1], 0)
        assert session.jobStatus(other) == State.USER_ON_HOLD
    """)


def test_a_wrong_template_is_refused_with_the_cause(emptied):
    call(emptied, """
        for native, cause in [
            ("--nonsense", "nonsense"), ("-zz", "As options of sbatch"), ("-c 2 x", '"x"'),
            ("--comment='a", "quote"), ("--wrap=true", "--wrap"), ("--help", "submits nothing"),
            ("--array=1-2", "drmaa_run_bulk_jobs"), ("--uid=1", "--uid"), ("-c 999", "999"),
            ("--clusters=far", "another cluster"), ("-I -l nodes=1", "terminal"),
        ]:
            assert cause in refusal(errors.DeniedByDrmException, submit, "true", native), native
        job = session.createJobTemplate()
        assert "drmaa_remote_command" in refusal(errors.DeniedByDrmException, session.runJob, job)
        refusal(errors.InvalidAttributeFormatException, setattr, job, "startTime", "soon")
        refusal(errors.InvalidAttributeValueException, setattr, job, "jobSubmissionState", "held")
        refusal(errors.InvalidArgumentException, session.runBulkJobs, template("true"), 2, 1, 1)
        refusal(errors.AlreadyActiveSessionException, session.initialize)
        session.exit()
        refusal(errors.NoActiveSessionException, session.jobStatus, "1")
    """)
    assert not emptied.run("squeue", "-h")


def test_what_is_too_long_is_refused(emptied):
    call(emptied, """
        job = template("true")
        for name, value in [("nativeSpecification", "-H " * 30000), ("outputPath", ":" + "$HOME" * 4000),
                            ("args", ["x"] * 600000), ("jobEnvironment", {"A": "x" * (5 << 20)})]:
            assert "limit" in refusal(errors.InvalidAttributeValueException, setattr, job, name, value), name
        Path("options").write_text("-hard " * 20000)
        assert "limit" in refusal(errors.DeniedByDrmException, submit, "true", "-@ options " * 3)
        assert "limit" in refusal(errors.DeniedByDrmException, lambda: submit("true", jobCategory="long"))
        assert "no job's id" in refusal(errors.InvalidJobException, session.wait, "1." + "a" * 5000)
    """, ROTA_DRMAA_CATEGORY_long="-H " * 30000)


def test_grid_engines_options_keep_their_meaning(emptied):
    call(emptied, """
        assert session.wait(submit("exit 3", "-clear -V")).exitStatus == 3
        assert "-verify" in refusal(errors.DeniedByDrmException, submit, "true", "-verify")
    """)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_a_caller_that_gives_up_root_submits_as_its_new_user(emptied):
    job = call(emptied, """
        import pwd
        nobody = pwd.getpwnam("nobody")
        os.setgid(nobody.pw_gid)
        os.setuid(nobody.pw_uid)
        print(session.runJob(template("true", "-H")))
    """)
    assert emptied.run("squeue", "-h", "-j", job, "-o", "%u") == "nobody"


def test_categories_scripts_and_folders_for_each_task(emptied):
    call(emptied, """
        assert queued(submit("true", "-H", jobCategory="brief"), "%P") == "short"

        Path("script").write_text("#$ -N inside\\necho $JOB_NAME $1\\n")
        job = template("", "-b n -V", remoteCommand="script", args=["x"], outputPath=":said", joinFiles=True)
        assert session.wait(session.runJob(job)).exitStatus == 0 and Path("said").read_text() == "inside x\\n"

        for index in "12":
            os.mkdir(f"task{index}")
        job = template("echo $SLURM_ARRAY_TASK_ID >index", workingDirectory="task$drmaa_incr_ph$")
        session.synchronize(session.runBulkJobs(job, 1, 2, 1))
        assert [Path(f"task{index}/index").read_text() for index in "12"] == ["1\\n", "2\\n"]
    """, ROTA_DRMAA_CATEGORY_brief="-p short")


def test_mail_and_deadlines_reach_the_job(emptied):
    mailed, blocked = call(emptied, """
        print(submit("true", "-H", email=["a@b"], deadlineTime="2099/01/01 00:00 +01:00"))
        print(submit("true", "-H --mail-type=END", email=["a@b"], blockEmail=True))
    """).split()
    shown = emptied.run("scontrol", "show", "job", mailed)
    assert "MailUser=a@b MailType=END,FAIL" in shown and "Deadline=2098-12-31T23:00:00" in shown
    assert "MailType=END" not in emptied.run("scontrol", "show", "job", blocked)


def test_a_job_can_be_run_again_from_the_command_line(emptied):
    job = call(emptied, 'print(session.wait(submit("echo once more; exit 1")).jobId)')
    assert emptied.output_of(emptied.run("rota", "rerun", job, "--parsable")) == "once more\n"


def test_another_session_or_a_child_can_wait_for_a_job(emptied):
    job = call(emptied, 'print(session.runBulkJobs(template("exit 4"), 1, 2, 1)[1])')
    emptied.wait_done(job.split("_")[0])
    call(emptied, f'assert session.wait("{job}", 0).exitStatus == 4')
    call(emptied, f"""
        assert session.jobStatus("{job}") == State.FAILED
        refusal(errors.InvalidJobException, session.jobStatus, "{job}0")
        assert session.wait("{job}", 0).jobId == "{job}"
    """)
    if not SANITIZED:  # ASan's allocator may deadlock in the child of a process with threads.
        call(emptied, """
            job = submit("exit 6", "-H")
            child = os.fork()
            if not child:
                session.control(job, Action.RELEASE)
                os._exit(session.wait(job).exitStatus)
            assert session.wait(job).exitStatus == os.WEXITSTATUS(os.waitpid(child, 0)[1]) == 6
        """)


def test_a_wait_outlasts_the_controller_in_silence(make_cluster):
    cluster = make_cluster().up()
    command, env = caller(cluster, f"""
        job = submit({cluster.gate + "; exit 7"!r})
        await_state(job, State.RUNNING)
        print("running")
        input()
        refusal(errors.ExitTimeoutException, session.wait, job, 1)
        print("timed out")
        print(session.wait(job).exitStatus, session.wait(submit("exit 8")).exitStatus)
    """)
    child = cluster.start(*command, env=env, stdin=subprocess.PIPE)
    try:
        assert child.stdout.readline() == "running\n"
        cluster.kill("controller")
        cluster.open_gate()
        print(file=child.stdin, flush=True)
        assert child.stdout.readline() == "timed out\n"
        cluster.up()
        assert child.communicate(timeout=TIMEOUT_S) == ("7 8\n", "")
    finally:
        child.kill()
        child.wait()
