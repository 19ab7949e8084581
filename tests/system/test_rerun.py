"""rota rerun, and what a job records so that it can be repeated."""
import os
import pwd
import shlex
from pathlib import Path

import pytest

from web import Server

pytest_plugins = ["shared_clusters"]

COMMIT, OTHER = "1a" * 20, "2b" * 20


@pytest.fixture(scope="module")
def shared_cluster(start_shared_cluster):
    return start_shared_cluster("NodeName=n1 CPUs=4 RealMemory=4000")


@pytest.fixture
def lab(emptied):
    return emptied


def rerun(lab, *words, **options):
    return int(lab.run("rota", "rerun", "--parsable", *words, **{"cwd": "/", **options}))


def outputs(lab, array):
    lab.wait_done(array)
    return [path.read_text() for path in sorted(lab.work.glob(f"slurm-{array}_*.out"))]


def test_edited_directives_apply_below_the_first_command_line_and_the_new_options(lab):
    script = lab.work / "edited.sh"
    body = 'echo "$1|$SEED|$SLURM_JOB_NAME|$SLURM_MEM_PER_NODE|$SLURM_CPUS_PER_TASK|$RATE"\n'
    script.write_text("#!/bin/sh\n#SBATCH -J old --mem=100 -c 2\n" + body)
    job = lab.submit("-J", "it's typed", "edited.sh", "a  b", env={"SEED": "7"})
    assert lab.output_of(job) == "a  b|7|it's typed|100|2|\n"
    script.write_text("#!/bin/sh\n#SBATCH -J new --mem=200 --export=ALL,RATE=3\necho edited\n" + body)
    again = rerun(lab, job, env={"SEED": "8"})
    assert lab.output_of(again) == "edited\na  b|7|it's typed|200||3\n"
    third = rerun(lab, again, "--mem=300", "--export=RATE=4")
    assert lab.output_of(third) == "edited\na  b|7|it's typed|300||4\n"

    script.write_text("#!/bin/sh\n#SBATCH --mem=lots\n")
    assert "edited.sh:2" in lab.refusal("rota", "rerun", job)
    script.unlink()
    assert "--as-submitted" in lab.refusal("rota", "rerun", job)
    assert lab.output_of(rerun(lab, "--as-submitted", job)) == "a  b|7|it's typed|100|2|\n"


def test_a_job_with_no_script_file_runs_its_stored_script(lab):
    for job in lab.submit("--wrap", "echo 'same'"), lab.submit(stdin="#!/bin/sh\necho same\n"):
        assert lab.output_of(rerun(lab, job)) == "same\n"
    assert lab.output_of(rerun(lab, job, "--wrap", "echo other")) == "other\n"


def test_a_job_from_rest_runs_again_and_a_named_script_keeps_its_options(lab):
    text = "#!/bin/sh\n#SBATCH -J {0} --mem={1}\necho {0} $1 $SEED $SLURM_JOB_NAME $SLURM_MEM_PER_NODE\n"
    with Server(lab) as server:
        job = server.post("/jobs", {"script": text.format("old", 100), "arguments": ["a"],
                                    "environment": {"SEED": "7"},
                                    "options": {"job-name": "given", "chdir": str(lab.work),
                                                "export": "NIL"}}).json["job"]
    assert lab.output_of(rerun(lab, job)) == "old a 7 given 100\n"
    (lab.work / "named.sh").write_text(text.format("new", 200))
    again = rerun(lab, job, "named.sh", cwd=lab.work)
    assert lab.output_of(again) == "new a 7 given 200\n"
    (lab.work / "named.sh").write_text(text.format("newer", 300))
    assert lab.output_of(rerun(lab, again)) == "newer a 7 given 300\n"
    assert "keep one" in lab.refusal("rota", "rerun", job, "named.sh", "--as-submitted")
    assert "one job" in lab.refusal("rota", "rerun", job, again)


@pytest.mark.parametrize("words", ["-terse -b y", "-terse -b y -shell n", "--"])
def test_a_command_from_qsub_is_not_taken_for_a_script(lab, words):
    job = lab.run("qsub", "-V", "-j", "oe" if words == "--" else "y", "-o", lab.work / "command.out",
                  *words.split(), "/bin/echo", "hello").split(".")[0]
    again = rerun(lab, job, "-o", lab.work / f"again-{job}.out")
    lab.wait_done(job, again)
    assert (lab.work / f"again-{job}.out").read_text() == "hello\n"


@pytest.mark.parametrize("directives, index", [("#$ -V -cwd -terse -t 1-3 -l h_rt={}:00:00", "SGE_TASK_ID"),
                                               ("#PBS -V -J 1-3 -l walltime={}:00:00", "PBS_ARRAY_INDEX")])
def test_the_failed_tasks_of_qsub_run_again_in_their_own_dialect(lab, directives, index):
    script, result = lab.work / f"{index}.sh", lab.work / f"{index}.txt"
    script.write_text(f"#!/bin/sh\n{directives.format(1)}\n[ ${index} != 2 ]\n")
    job = lab.run("qsub", script.name).split(".")[0].removesuffix("[]")
    lab.wait_done(job)
    script.write_text(f"#!/bin/sh\n{directives.format(2)}\necho ${index} >>{result}\n")
    again = rerun(lab, job, "--failed", "--mem=200")
    lab.wait_done(again)
    assert result.read_text() == "2\n"
    assert lab.accounted(again, "Timelimit,ReqMem", "-X") == ["02:00:00|200M"]


def test_a_sweep_stops_after_its_failures_and_the_rest_run_again_with_their_lines(lab):
    (lab.work / "lines").write_text("good\n \nbad\nbad too\nlast\n")
    command = 'echo "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT $ROTA_ITEM"; '
    command += '[ "$ROTA_ITEM" = good -o -e mended ]'
    job = lab.submit("--each=lines", "--array=%1", "--max-fails=2", "--wrap", command,
                     env={"ROTA_ITEM": "outer"})
    assert outputs(lab, job) == ["1/4 good\n", "2/4 bad\n", "3/4 bad too\n"]
    summary = lab.run("rota", "usage", "--tasks", job)
    assert all(part in summary for part in ("1 completed", "2 failed", "1 cancelled", "MEDIAN"))
    assert "lines 1 to 4" in lab.refusal("sbatch", "--each=lines", "--array=0-2", "--wrap", "true")

    trial = lab.attempt("sbatch", "-v", "--test-only", "--each=-", "--wrap", "true", stdin="a\nb \n")
    assert "task 2 ends in a space" in trial.stderr
    (lab.work / "lines").write_text("\n")
    assert "no lines" in lab.refusal("sbatch", "--each=lines", "--wrap", "true")
    (lab.work / "mended").touch()
    again = rerun(lab, job, "--failed")
    assert outputs(lab, again) == ["2/4 bad\n", "3/4 bad too\n", "4/4 last\n"]
    assert "nothing" in lab.refusal("rota", "rerun", again, "--failed")
    assert outputs(lab, rerun(lab, f"{again}_3")) == ["3/4 bad too\n"]
    (lab.work / "lines").write_text("only\n")
    assert outputs(lab, rerun(lab, job, "--each=lines", cwd=lab.work)) == ["1/1 only\n"]


def test_the_logs_of_a_sweep_do_not_read_its_lines_for_each_task(lab):
    def bytes_read():
        return int(Path(f"/proc/{lab.pid('controller')}/io").read_text().split()[1])

    lines = ("x" * 60_000 + "\n") * 60
    job = lab.submit("--each=-", "--array=1-8", "--wrap", "echo out", stdin=lines)
    lab.wait_done(job)
    before = bytes_read()
    assert lab.run("rota", "logs", job).count("out") == 8
    assert bytes_read() - before < 4 * len(lines)


def test_the_row_of_an_idle_task_is_not_cut(lab):
    job = lab.submit("--array=1-2", "--wrap", "sleep 1")
    lab.wait_done(job)
    assert "+" not in lab.run("rota", "usage", job)


def test_a_rerun_waits_for_what_the_job_still_waited_for(lab):
    first = lab.submit("--hold", "--wrap", "true")
    second = lab.submit("-d", f"afterok:{first}", "--wrap", "echo ran")
    assert lab.queued(rerun(lab, second), "%E") == f"afterok:{first}(unfulfilled)"
    lab.run("scancel", first)
    assert "--dependency" in lab.refusal("rota", "rerun", second)
    assert lab.output_of(rerun(lab, second, "--dependency=")) == "ran\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_not_even_root_reruns_another_users_job(lab):
    job = lab.as_user(pwd.getpwnam("nobody")).submit("--hold", "--wrap", "true")
    assert "only its owner" in lab.refusal("rota", "rerun", job)


def test_the_submit_line_keeps_its_quoting(lab):
    words = ["--hold", "--time=1:00", "-J", "it's $HOME", "--comment=", "--wrap=echo 'a  b' # *"]
    line = lab.accounted(lab.submit(*words), "SubmitLine")[0]
    assert shlex.split(line, comments=True) == ["sbatch", "--parsable", *words]
    assert " --time=1:00 " in line


@pytest.mark.parametrize("files, commit", [
    ({"tree/.git/HEAD": "ref: refs/heads/a/b", "tree/.git/refs/heads/a/b": COMMIT,
      "tree/.git/packed-refs": f"{OTHER} refs/heads/a/b"}, COMMIT),
    ({"tree/.git/HEAD": "ref: refs/heads/a",
      "tree/.git/packed-refs": f"# pack-refs\n{OTHER} refs/heads/ab\n{COMMIT} refs/heads/a"}, COMMIT),
    ({"tree/.git/HEAD": "3c" * 32}, "3c" * 32),
    ({"tree/.git": "gitdir: ../main/worktrees/tree", "main/HEAD": OTHER, "main/refs/heads/a": COMMIT,
      "main/worktrees/tree/commondir": "../..", "main/worktrees/tree/HEAD": "ref: refs/heads/a"}, COMMIT),
    ({"tree/.git/HEAD": "ref: refs/heads/unborn"}, ""),
    ({"tree/.git/HEAD": "ref: HEAD"}, ""),
], ids=["loose", "packed", "detached", "worktree", "unborn", "circular"])
def test_a_job_records_the_commit_of_its_folder(lab, tmp_path, files, commit):
    for name, text in {**files, "tree/deep/down/file": ""}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    job = lab.submit("--hold", "--wrap", "true", cwd=tmp_path / "tree/deep/down")
    assert lab.accounted(job, "JobID,GitCommit") == [f"{job}|{commit}"]
    assert (f"GitCommit={commit}" in lab.run("scontrol", "show", "job", job)) == bool(commit)
