"""sbatch: where options come from, what the job inherits, and what is refused."""
import os
import pty
import pwd
import re

import pytest


@pytest.fixture
def nowhere(make_cluster):
    """No cluster runs, which is enough for what sbatch refuses by itself."""
    return make_cluster()


def write_script(cluster, *lines):
    (cluster.work / "job.sh").write_text("\n".join(["#!/bin/sh", *lines, ""]))
    return "job.sh"


def environment_of(cluster, *options, **keywords):
    job = cluster.submit(*options, "--wrap", "/usr/bin/env -0", **keywords)
    return dict(entry.split("=", 1) for entry in cluster.output_of(job).split("\0") if entry)


def test_the_reply_is_one_line_in_the_form_asked_for(lab):
    def reply(*options):
        result = lab.attempt("sbatch", "--hold", "--contiguous", *options, "--wrap", "true")
        return result.returncode, re.sub(r"\d+", "N", result.stdout + result.stderr)

    assert reply() == (0, "Submitted batch job N\n")
    assert reply("--parsable") == (0, "N\n")
    assert reply("--quiet") == (0, "")
    assert reply("-M", "all") == (0, "Submitted batch job N on cluster lab\n")
    assert reply("--parsable", "--clusters=other,lab") == (0, "N;lab\n")


def test_a_job_for_another_cluster_is_not_queued(lab):
    assert "this one is lab" in lab.refusal("sbatch", "-M", "other", "--wrap", "true")
    assert lab.run("squeue", "-h", "-t", "all") == ""


def test_the_command_line_beats_variables_which_beat_directives(lab):
    script = write_script(lab, "#SBATCH -H -J directive -t 1 -p short --mem=300", "true")
    variables = {"SBATCH_JOB_NAME": "variable", "SBATCH_TIMELIMIT": "2", "SBATCH_MEM_PER_CPU": "200"}
    jobs = [lab.submit(script), lab.submit(script, env=variables),
            lab.submit("-J", "argument", "--mem=100", script, env=variables)]
    assert [lab.queued(job, "%j %l %P %m") for job in jobs] == [
        "directive 1:00 short 300M", "variable 2:00 short 200M", "argument 2:00 short 100M"]


def test_a_script_comes_from_a_file_the_path_or_stdin(lab):
    text = '#!/bin/sh\necho "$SLURM_JOB_NAME" "$@"\n'
    (lab.root / "job.sh").write_text(text)
    jobs = [lab.submit(lab.root / "job.sh", "-J", "a  b"),
            lab.submit("job.sh", env={"PATH": f"{lab.env['PATH']}:{lab.root}"}),
            lab.submit(stdin=text), lab.submit("/dev/stdin", "x", stdin=text)]
    assert [lab.output_of(job) for job in jobs] == [
        "job.sh -J a  b\n", "job.sh\n", "sbatch\n", "stdin x\n"]


def test_a_script_from_windows_runs_and_keeps_its_payload(lab):
    payload = b"\x1f\x8b\x00\r\n\xff"
    lines = ["\ufeff#!/bin/sh", "#SBATCH\u00a0-J\u00a0edited", 'tail -c 6 "$0" >$SLURM_JOB_NAME', "exit", ""]
    (lab.work / "job.sh").write_bytes("\r\n".join(lines).encode() + payload)
    lab.run("sbatch", "--wait", "job.sh")
    assert (lab.work / "edited").read_bytes() == payload


def test_export_chooses_the_variables(lab):
    def seen(*options):
        found = environment_of(lab, *options, env={"ONE": "1", "TWO": "a,b=c"})
        return [found.get(name) for name in ("ONE", "TWO", "HOME", "SLURM_EXPORT_ENV")]

    home = lab.env["HOME"]
    assert seen() == ["1", "a,b=c", home, None]
    assert seen("--export=NONE") == [None, None, home, "NONE"]
    assert seen("--export=TWO") == [None, "a,b=c", home, "TWO"]
    assert seen("--export=ALL,ONE=new") == ["new", "a,b=c", home, "ALL,ONE=new"]
    (lab.work / "variables").write_bytes(b"TWO=x\ny\0")
    assert seen("--export-file=variables")[:2] == [None, "x\ny"]


def test_options_for_steps_reach_the_job_as_variables(lab):
    found = environment_of(lab, "-m", "cyclic", "--gpu-bind=closest", env={"SBATCH_HINT": "nomultithread"})
    assert [found["SLURM_DISTRIBUTION"], found["SLURM_GPU_BIND"], found["SLURM_HINT"]] == [
        "cyclic", "closest", "nomultithread"]


def test_a_job_inherits_nothing_that_describes_its_parent(lab):
    child = "SLURM_TIME_FORMAT=relative sbatch --wait -o child --wrap env"
    lab.run("sbatch", "--wait", "-a", "3", "-p", "gpuq", "-G1", "-n2", "-m", "cyclic", "--wrap", child)
    names = {line.partition("=")[0] for line in (lab.work / "child").read_text().splitlines()}
    assert "SLURM_TIME_FORMAT" in names
    assert not names & {"SLURM_ARRAY_TASK_ID", "SLURM_NTASKS", "SLURM_GPUS", "SLURM_JOB_GPUS",
                        "SLURM_DISTRIBUTION"}


def test_the_umask_and_the_limits_asked_for_are_passed_on(lab):
    def seen(option):
        job = lab.run("sh", "-c", f"umask 027; ulimit -Sn 77; sbatch --parsable {option} "
                                  "--wrap 'umask; ulimit -Sn'")
        return lab.output_of(job).split()

    assert seen("") == seen("--propagate=STACK,nofile") == ["0027", "77"]
    assert seen("--propagate=NONE")[1] != "77"


def test_wait_exits_as_the_job_did(lab):
    assert lab.attempt("sbatch", "--wait", "--wrap", "exit 7").returncode == 7


def test_test_only_says_where_the_job_could_run_and_queues_nothing(lab):
    result = lab.attempt("sbatch", "--test-only", "-p", "gpuq", "-n2", "--wrap", "true")
    assert (result.returncode, result.stdout) == (0, "")
    assert re.fullmatch(r"sbatch: Job \d+ to start at [-\d]+T[:\d]+ using 2 processors on nodes g1 "
                        r"in partition gpuq\n", result.stderr)
    assert lab.run("squeue", "-h", "-t", "all") == ""


def test_warnings_are_shown_on_a_terminal(lab):
    script = write_script(lab, "#PBS -c n", "#SBATCH -H --cpu-freq=high", "true", "#SBATCH -t 5")
    near, far = pty.openpty()
    with open(near, "rb", buffering=0) as terminal, open(far, "wb") as stderr:
        assert lab.attempt("sbatch", script, stderr=stderr).returncode == 0
        stderr.write(b"end\n")
        stderr.flush()
        said = b"".join(iter(terminal.readline, b"end\r\n")).decode()
    assert "--cpu-freq has no effect" in said
    assert "job.sh:2: -c has no effect" in said
    assert "job.sh:5: #SBATCH" in said


@pytest.mark.skipif(os.geteuid() != 0, reason="only root may submit for another user")
def test_root_can_submit_for_another_user(lab):
    nobody = pwd.getpwnam("nobody")
    lab.work.chmod(0o777)
    job = lab.submit("--uid=nobody", "--wrap", "id -u; id -G")
    assert lab.output_of(job).split() == [str(nobody.pw_uid), str(nobody.pw_gid)]


@pytest.mark.parametrize("line, status, said", [
    ("--frobnicate", 255, "unrecognized option '--frobnicate'"),
    ("-t soon", 255, "Invalid --time specification"),
    ("-n 0", 1, 'Invalid numeric value "0" for --ntasks'),
    ("--mem=1G --mem-per-cpu=1G", 1, "mutually exclusive"),
    ("--array=3-1", 1, "Invalid job array specification"),
    ("\u2013mem=1G", 255, "write: #SBATCH --mem=1G"),
])
def test_a_bad_directive_is_refused_with_its_place(nowhere, line, status, said):
    script = write_script(nowhere, "", f"#SBATCH {line}", "true")
    error = nowhere.refusal("sbatch", script, status=status)
    assert "job.sh:3: " in error and said in error


@pytest.mark.parametrize("text, said", [
    (b"", "Batch script is empty"),
    (b"echo hello\n", "does not look like a batch script"),
    ("#!/bin/sh\n".encode("utf-16-le"), "save the script as UTF-8"),
])
def test_what_is_no_script_is_refused(nowhere, text, said):
    (nowhere.work / "job.sh").write_bytes(text)
    assert said in nowhere.refusal("sbatch", "job.sh")


def test_a_bad_variable_is_named(nowhere):
    error = nowhere.refusal("sbatch", "--wrap", "true", env={"SBATCH_TIMELIMIT": "soon"}, status=255)
    assert "SBATCH_TIMELIMIT: Invalid --time specification" in error


def test_requests_over_the_limits_are_refused_before_they_are_sent(nowhere):
    (nowhere.work / "variables").write_bytes(b"BIG=" + b"x" * (4 * 2**20 - 10))
    assert "starting with BIG" in nowhere.refusal("sbatch", "--export=ALL", "--export-file=variables",
                                                  "--wrap", "true")
    assert "longer than a script may be (16M)" in nowhere.refusal("sbatch", "/dev/zero")
    assert "the limit is 1M" in nowhere.refusal("sbatch", write_script(nowhere), *["x" * 100_000] * 11)


def test_with_no_cluster_it_says_how_to_start_one(nowhere):
    assert "rota up" in nowhere.refusal("sbatch", "--wrap", "true")
