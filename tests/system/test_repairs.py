"""Tests scripts as people really save and type them, in every dialect, and `rota check`."""
import json
import re

import pytest

from harness import LAB_CONFIG

# Each dialect has the marker of its directives, a command that submits and waits, the options for a name and
# for memory, and the variable that holds the job's name.
DIALECTS = {
    "slurm": ("#SBATCH", "sbatch --wait -o out", "-J", "--mem=", "SLURM_JOB_NAME"),
    "sge": ("#$", "qsub -sync y -V -cwd -j y -o out", "-N", "-l h_vmem=", "JOB_NAME"),
    "pbs": ("#PBS", "qsub -W block=true -V -j oe -o out", "-N", "-l mem=", "PBS_JOBNAME"),
}
every_dialect = pytest.mark.parametrize("marker, submit, name, memory, variable", DIALECTS.values(),
                                        ids=DIALECTS)
BOM = b"\xef\xbb\xbf"


def run_script(lab, submit, text, *arguments, **options):
    (lab.work / "job.sh").write_bytes(text)
    (lab.work / "out").unlink(missing_ok=True)
    lab.run(*submit.split(), "job.sh", *arguments, **options)
    return (lab.work / "out").read_bytes()


def check(cluster, *lines, options=()):
    (cluster.work / "job.sh").write_text("\n".join(["#!/bin/sh", *lines, "true\n"]))
    result = cluster.attempt("rota", "check", *options, "job.sh")
    return result.returncode, result.stdout


@every_dialect
def test_a_saved_script_runs_as_the_clean_one(lab, marker, submit, name, memory, variable):
    clean = f'#!/bin/sh\n{marker} {name} edited\nfor n in 1; do\n  echo "[${variable}]"\ndone\n'.encode()
    windows = clean.replace(b"\n", b"\r\n")
    pasted = clean.replace(f" {name} edited".encode(), f"\u00a0{name}\u00a0edited\u00a0".encode())
    for text in BOM + clean[:-1], BOM + windows, pasted:
        assert run_script(lab, submit, text) == b"[edited]\n"
    payload = bytes(range(256)) + b"\r\n\r"
    assert run_script(lab, submit, b'#!/bin/sh\r\ntail -n +3 "$0"; exit\r\n' + payload) == payload


@every_dialect
def test_any_other_bytes_arrive_unchanged(lab, marker, submit, name, memory, variable):
    odd = b"a b\r\n\xff\xc2\xa0\xe2\x80\x93'\"$x,=\\"
    script = b'#!/bin/sh\nprintf %s "$1" "$ODD" \'\xe9\r\xc2\xa0\'\n'
    assert run_script(lab, submit, script, odd, env={"ODD": odd}) == odd + odd + b"\xe9\r\xc2\xa0"


@every_dialect
def test_a_slip_is_refused_with_its_line_and_the_corrected_text(make_cluster, marker, submit, name, memory,
                                                                variable):
    nowhere = make_cluster()
    for typed, corrected in [(f"\u2013{name[1]} fit", f"{name} fit"), (f"{name} my fit", f'{name} "my fit"'),
                             (f"{name} \u201cmy fit\u201d", f'{name} "my fit"'),
                             (f"{memory}2 GB", f"{memory}2GB")]:
        status, said = check(nowhere, "", f"{marker} {typed}")
        assert status == 1 and said.startswith("job.sh:3: error: ")
        assert said.endswith(f"write: {marker} {corrected}\n")
        refused = nowhere.attempt(submit.split()[0], "job.sh")
        assert refused.returncode and said.replace(" error:", "") in refused.stderr


@every_dialect
def test_likely_mistakes_are_checked_and_kept_with_the_job(lab, marker, submit, name, memory, variable):
    status, said = check(lab, f"{marker} {name} run_$SEED", f"{marker} -A ~/grant", f"{marker} {memory}4")
    warnings = re.findall(r"warning: (.*)", said)
    assert status == 0 and len(warnings) == 3
    assert "job.sh:2: warning" in said
    assert "$SEED" in warnings[0] and "~" in warnings[1] and "unit" in warnings[2]
    command = submit.split()[0]
    submitted = lab.attempt(command, "-H" if command == "sbatch" else "-h", "job.sh")
    assert (submitted.returncode, submitted.stderr) == (0, "")
    findings = json.loads(lab.run("rota", "why", "--json", "1"))["findings"]
    kept = json.dumps([finding for finding in findings if finding["code"] == "script_warning"])
    assert all(warning.partition(";")[0][1:] in kept for warning in warnings)


@pytest.mark.parametrize("lines, words", [
    (["#SBATCH -N 2 --ntasks-per-node=4 -n 2"], "leave out one of the counts"),
    (["#SBATCH --mem=30M"], "only 30M of memory, which few programs can run in"),
    (["#SBATCH -N 4 -n 2"], "cannot use 4 nodes"),
    (["#PBS -l select=2:ncpus=2 -l ncpus=8"], "leave out one of the counts"),
    (["#PBS -l select=1:ncpus=2:mpiprocs=8"], "raise ncpus"),
    (["#$ -pe smp 4 -l slots=2"], "leave out one of the counts"),
    (["#SBATCH -o ~/log"], "~ stays as it is"),
    (["#$ -o $SCRATCH/log"], "$SCRATCH stays as it is"),
    (["echo '\u00a0' # \u00a0", "ls\u00a0-l"], "job.sh:3: warning: this line has a no-break space"),
    (["true", "#PBS -N late"], "above the first command"),
])
def test_check_warns_without_a_cluster(make_cluster, lines, words):
    status, said = check(make_cluster(), *lines, options=["--strict"])
    assert status == 1 and "warning: " in said and words in said


def test_a_script_with_old_mac_line_ends_is_read_line_by_line(make_cluster):
    result = make_cluster().attempt("rota", "check", "-", stdin="#!/bin/sh\r#$ -N a\r#$ -l h_rt=x\rtrue\r")
    assert result.returncode == 1 and ':3: error: attribute "h_rt"' in result.stdout


def test_check_is_silent_about_a_good_script(make_cluster):
    nowhere = make_cluster()
    assert check(nowhere, "#$ -o ~/$JOB_NAME.$TASK_ID -pe site 4 -l site=1 -q any -hold_jid a",
                 "#$HOME/bin/old") == (0, "")
    assert check(nowhere, "#PBS -o $PBS_O_WORKDIR/$PBS_JOBID.log -l select=2:ncpus=2:model=ivy") == (0, "")
    assert "No such file" in nowhere.refusal("rota", "check", "job.sh", "missing.sh")


def test_a_configuration_file_is_mended_and_refused_in_the_same_ways(make_cluster):
    cluster = make_cluster(LAB_CONFIG)
    saved = LAB_CONFIG.replace(" ", "\u00a0").replace("\n", "\r\n").replace("=8000", "=1.5GiB")
    cluster.config.write_bytes(BOM + saved.strip().encode())
    assert cluster.up().run("sinfo", "-h", "-p", "gpuq", "-o", "%N %m %l") == "g1 1536 2-00:00:00"
    for typed, corrected in [("NodeName=n[1\u20133]", "NodeName=n[1-3]"),
                             ("NodeName=n4 Reason=bad fan", 'NodeName=n4 Reason="bad fan"')]:
        cluster.config.write_text(f"ClusterName=lab\n{typed}\n")
        said = cluster.refusal("scontrol", "reconfigure")
        assert "rota.conf:2" in said and corrected in said
