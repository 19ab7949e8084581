"""Tests the calls that workflow tools make to Slurm's commands, and parses the replies as each tool does."""
import getpass
import os
import re
import time

import pytest

from harness import LAB_CONFIG, Cluster, wait_until

USER = getpass.getuser()


@pytest.fixture(scope="module")
def shared_cluster():
    cluster = Cluster(LAB_CONFIG).up()
    yield cluster
    assert not cluster.dispose()


@pytest.fixture
def lab(shared_cluster):
    """All of these tests use one cluster, and each test starts with an empty queue."""
    yield shared_cluster
    shared_cluster.run("scancel", "--me")
    wait_until(lambda: not shared_cluster.run("squeue", "-h"), "the queue to empty")
    for name in "gate", "up", "log":
        (shared_cluster.work / name).unlink(missing_ok=True)


def merged(lab, line, **options):
    """Returns what a shell command prints on both of its streams. The command must succeed."""
    return lab.run("sh", "-c", f"exec 2>&1; {line}", **options)


def script(lab, directives, body, name="job.sh"):
    lines = ["#!/bin/bash", "", "# Made by a tool", *(f"#SBATCH {line}" for line in directives), "", body, ""]
    (lab.work / name).write_text("\n".join(lines))
    return name


def submitted(reply):
    return re.fullmatch(r"Submitted batch job (\d+)", reply)[1]


def lines_in(lab, name, count):
    path = lab.work / name
    wait_until(lambda: path.exists() and path.read_text().count("\n") >= count, f"{count} lines in {name}")
    return path.read_text().splitlines()


def test_kaldi(lab):
    script(lab, [], "echo task $SLURM_ARRAY_TASK_ID gpus $CUDA_VISIBLE_DEVICES $SLURM_EXPORT_ENV $HOME")
    lab.run("sh", "-c", "sbatch --export=PATH --ntasks-per-node=1 --mem-per-cpu 1G --cpus-per-task 2 "
            "--ntasks-per-node=1 -p gpuq --gres=gpu:1 --time 4:0:0 --open-mode=append -e log -o log "
            "--array 1-2%1 job.sh >>log 2>&1")
    job, = re.findall(r"Submitted batch job (\d+)", "\n".join(lines_in(lab, "log", 3)))
    lab.wait_done(job)
    assert [line for line in lines_in(lab, "log", 3) if "task" in line] == [
        f"task {task} gpus 0 PATH {lab.work}" for task in (1, 2)]
    assert lab.run("squeue", "-j", job).split()[0] == "JOBID"
    lab.refusal("squeue", "-j", "999999")


def submitit_states(lab, *jobs):
    table = lab.run("sacct", "-o", "JobID,State,NodeList", "--parsable2", *(f"-j{job}" for job in jobs))
    keys, *rows = (line.split("|") for line in table.splitlines())
    records = (dict(zip(keys, row)) for row in rows)
    return {record["JobID"]: record["State"] for record in records if "." not in record["JobID"]}


SUBMITIT = ["--job-name=submitit", "--nodes=1", "--time=5", "--open-mode=append", "--signal=USR2@90",
            "--wckey=submitit"]


def test_submitit_asks_for_states(lab):
    name = script(lab, [*SUBMITIT, "--array=0-3%2", "--mem=512MB"], "true")
    array = submitted(merged(lab, f"sbatch -H {name}"))
    plain = submitted(merged(lab, "sbatch " + script(lab, [
        *SUBMITIT, "--partition=gpuq", "--gpus-per-node=1", "--cpus-per-gpu=2", "--mem-per-gpu=1GB",
        "--comment='two words'", "--constraint=big", "--exclude=n1", "--mail-type=NONE"], "exit 1")))
    lab.wait_done(plain)
    lab.run("scancel", f"{array}_1")
    states = submitit_states(lab, array, plain)
    assert states.pop(f"{array}_1").startswith("CANCELLED")
    assert states == {f"{array}_[0,2-3%2]": "PENDING", plain: "FAILED"}


def test_submitit_checkpoints_and_requeues(lab):
    (lab.work / "task.sh").write_text(f"""
        trap '' TERM
        trap 'echo checkpoint; scontrol requeue ${{SLURM_ARRAY_JOB_ID}}_$SLURM_ARRAY_TASK_ID; exit 255' USR2
        echo start ${{SLURM_RESTART_COUNT:-0}} $SLURM_NTASKS $SLURM_JOB_NUM_NODES $SLURM_NODEID $SLURM_LOCALID
        [ -n "$SLURM_RESTART_COUNT" ] || {{ {lab.gate}; }} 2>/dev/null""")
    job = submitted(merged(lab, "sbatch " + script(
        lab, [*SUBMITIT, "--array=0-0%256", "--output=logs/%A_%a/%A_%a_0_log.out", "--error=logs/err"],
        "echo script\n"
        "srun --unbuffered --output logs/%A_%a/%A_%a_%t_log.out --error logs/%t.err bash task.sh")))
    log = f"logs/{job}_0/{job}_0_0_log.out"
    lines_in(lab, log, 2)
    lab.run("scancel", f"{job}_0", "--signal", "USR2")
    wait_until(lambda: submitit_states(lab, job) == {f"{job}_0": "COMPLETED"})
    assert lines_in(lab, log, 5) == ["script", "start 0 1 1 0 0", "checkpoint", "script", "start 1 1 1 0 0"]
    assert merged(lab, f"squeue -h --states=RQ,CA -j {job}") == ""


def test_dask(lab):
    name = script(lab, ["-J dask-worker", "-n 1", "--cpus-per-task=2", "--mem=954M", "-t 00:30:00",
                        "-e logs/dask-worker-%J.err", "-o logs/dask-worker-%J.out", "-p regular", "-A ml"],
                  f"echo $SLURM_CPUS_PER_TASK $SLURM_MEM_PER_NODE; {lab.gate}")
    job = re.search(r"\d+", lab.run("sh", "-c", f"sbatch {name}; rm {name}"))[0]
    assert lab.wait_text(f"logs/dask-worker-{job}.out") == "2 954\n"
    assert merged(lab, f"scancel {job}") == ""
    lab.wait_state(job, "CANCELLED")


def test_parsl_asks_for_states(lab):
    name = script(lab, ["--job-name=parsl.block-0", "--output=log", "--error=log", "--nodes=3", "--time=10",
                        "--ntasks-per-node=1", "--exclusive", "--mem=2g", "--clusters=lab"], lab.gate)
    first, second = (re.match(r"Submitted batch job (\S*)", lab.run("sbatch", name))[1] for _ in range(2))
    lab.wait_state(first, "RUNNING")
    lab.run("sacct", "-X")

    def states(line):
        rows = merged(lab, f"{line} --job '{first},{second}'").splitlines()
        return sorted(tuple(row.split()[:2]) for row in rows)
    assert states("sacct -X --noheader --format=jobid,state%20") == sorted(
        [(first, "RUNNING"), (second, "PENDING")])
    assert states("squeue --noheader --format='%i %t'") == sorted([(first, "R"), (second, "PD")])
    lab.run("scancel", second, first)
    lab.wait_done(first, second)
    assert {state for _, state in states("sacct -X --noheader --format=jobid,state%20")} == {"CANCELLED"}


def test_parsl_launchers(lab):
    (lab.work / "worker").write_text("echo $SLURMD_NODENAME\n")
    job = lab.submit("--nodes=2", "--ntasks-per-node=1", "--exclusive", "--wrap", """
        echo $SLURM_CPUS_ON_NODE $SLURM_JOB_NUM_NODES $(scontrol show hostname $SLURM_NODELIST)
        srun --ntasks 2 -l bash worker | sort
        for i in 1 2; do srun --exclusive --nodes 1 -l bash worker & done | cut -c 1-4
        srun --ntasks 4 --ntasks-per-node 2 --nodelist n1,n2 --nodes 2 bash worker | sort | xargs""")
    assert lab.output_of(job).splitlines() == ["4 2 n1 n2", "0: n1", "1: n2", "0: n", "0: n", "n1 n1 n2 n2"]


def test_snakemake_looks_at_the_cluster(lab):
    assert [word[:-1] for word in merged(lab, "sinfo -o %P").split() if word.endswith("*")] == ["regular"]
    config = lab.run("scontrol", "show", "config")
    assert int(re.search(r"MinJobAge\s*=\s*(\d+)", config)[1]) > 0
    assert int(re.search(r"MaxArraySize\s*=\s*(\d+)", config)[1]) > 1000
    partitions = [dict(word.split("=", 1) for word in block.split())
                  for block in lab.run("scontrol", "show", "partition").strip().split("\n\n")]
    gpuq, = (partition for partition in partitions if partition["PartitionName"] == "gpuq")
    assert [gpuq[key] for key in ("MaxTime", "MaxNodes", "TotalCPUs", "TotalNodes")] == [
        "2-00:00:00", "UNLIMITED", "8", "1"]
    assert "gres/gpu=2" in gpuq["TRES"].split(",")
    lab.refusal("sacct", "-nu", USER, "-o", "Account%256", "|", "tail", "-1")


def test_snakemake_finds_a_named_account(make_cluster):
    cluster = make_cluster(LAB_CONFIG).up()
    cluster.run("sacctmgr", "-i", "add", "account", "physics")
    cluster.run("sacctmgr", "-i", "add", "user", USER, "Account=physics")
    for line in (f"sacctmgr -n -s list user {USER} format=account%20",
                 "sshare -U --format Account%256 --noheader"):
        assert "physics" in merged(cluster, line).split()


def test_snakemake_7(lab):
    job = merged(lab, "sbatch -J rule -o logs/%j.log --export=ALL -A physics -p regular -t 5 -C small "
                 "--mem 300 --cpus-per-task=2 -D . "
                 "--wrap='srun -n1 --cpu-bind=q printenv SLURM_CPUS_PER_TASK'").split(" ")[-1]
    lab.wait_done(job)
    assert lab.wait_text(f"logs/{job}.log") == "2\n"
    table = merged(lab, f"sacct -P -n --format=JobIdRaw,State -j {job}")
    rows = dict(row.split("|") for row in table.splitlines())
    assert rows == dict.fromkeys([job, f"{job}.batch", f"{job}.0"], "COMPLETED")
    assert re.search(r"JobState=(\w+)", merged(lab, f"scontrol show jobid -dd {job}"))[1] == "COMPLETED"
    assert "physics" in merged(lab, f"sacct -nu {USER} -o Account%20").split()


def test_snakemakes_plugin(lab):
    text = "#!/bin/sh\nsrun -n1 --cpu-bind=q --cpus-per-gpu=2 sh -c 'echo $SLURM_GPUS; exit 3'\n"
    reply = merged(lab, "sbatch --parsable --job-name 5e1f-77 --output log --export=ALL --comment 'rule_a' "
                   "-p gpuq --clusters lab --requeue --gpus=a100:1 --cpus-per-gpu=2 --ntasks-per-gpu=1 "
                   "-D . /dev/stdin", stdin=text)
    job = reply.split(";")[0]
    lab.wait_done(job)
    assert lines_in(lab, "log", 1)[0] == "a100:1"
    since = time.strftime("%Y-%m-%dT%H:00", time.gmtime(time.time() - 2 * 86400))
    assert merged(lab, "sacct -X --parsable2 --clusters all --noheader --format=JobIdRaw,State "
                  f"--starttime {since} --endtime now --name 5e1f-77") == f"{job}|FAILED"
    assert merged(lab, "squeue '--format=%i|%T' --states=all --noheader --name 5e1f-77") == f"{job}|FAILED"
    assert merged(lab, f"sacct -j {job} -n -X -o nodelist%-256").strip() == "g1"
    assert merged(lab, f"sacct -j {job}.0 --format=Reason --noheader").strip() == ""
    assert merged(lab, f"scancel {job} --clusters=all") == ""


def test_nextflow(lab):
    def submit(*directives):
        name = script(lab, ["-J nf-align_(1)", "--no-requeue", "--signal B:USR2@30", "-c 2", "-t 01:00:00",
                            "--mem 100M", *directives], lab.gate)
        return submitted(merged(lab, f"sbatch <{name}"))

    def states(filters):
        table = merged(lab, f"squeue --noheader -o '%i %t' -t all {filters}")
        return dict(line.split() for line in table.splitlines())
    task, array = submit("-o log"), submit("-o /dev/null", "--array 0-1")
    ids = [task, f"{array}_0", f"{array}_1"]
    wait_until(lambda: [states(f"-p regular -u {USER}").get(job) for job in ids] == ["R"] * 3)
    lab.run("scancel", *ids[1:])
    lab.open_gate()
    lab.wait_done(task, array)
    assert [states("--only-job-state")[job] for job in ids] == ["CD", "CA", "CA"]


def test_batchtools(lab):
    name = script(lab, ["--job-name=job1f", "--output=log_%a", "--error=log_%a", "--time=10", "--ntasks=1",
                        "--cpus-per-task=4", "--mem-per-cpu=100", "--partition='regular'", "--array=1-5"],
                  lab.gate)
    job = merged(lab, f"sbatch {name}").split(" ")[3]

    def listed(states):
        table = merged(lab, f"squeue --user={USER} --states={states} --noheader --format=%i -r")
        return sorted(table.split("\n"))
    wait_until(lambda: listed("R,S,CG,RS,SI,SO,ST") == [f"{job}_{task}" for task in (1, 2, 3)])
    assert listed("PD,CF,RF,RH,RQ,SE") == [f"{job}_4", f"{job}_5"]
    assert merged(lab, f"scancel {job}_4; scancel {job}_4") == ""


def test_julias_slurm_cluster_manager(lab):
    worker = "read secret; echo julia_worker:900$SLURM_PROCID#$secret; cat"
    with lab.start("salloc", "-Q", "-N2", "-n4", "srun", "-D", "/", "sh", "-c", worker, stdin=-1) as srun:
        srun.stdin.write("cookie\n")
        srun.stdin.flush()
        greetings = sorted(srun.stdout.readline() for _ in range(4))
        assert greetings == [f"julia_worker:900{rank}#cookie\n" for rank in range(4)]
        assert srun.communicate() == ("", "") and srun.returncode == 0


def test_julias_cluster_managers(lab):
    lab.run("srun", "-J", "julia-77", "-n", "2", "-D", lab.work, "-o", f"{lab.work}/julia-77-%4t.out",
            "sh", "-c", "echo julia_worker:900$SLURM_PROCID#127.0.0.1")
    for rank in range(2):
        assert re.search(r":(\d+)#", lab.wait_text(f"julia-77-000{rank}.out"))[1] == f"900{rank}"


def test_matlab(lab):
    name = script(lab, [], f"echo ${{SECRET-unset}} $SLURM_NODELIST >>up; {lab.gate}")
    job = submitted(merged(lab, "sbatch --job-name=Job1 --array='[1-3,5]' --output=log --export=NONE -n1 "
                           f"--cpus-per-task=1 --exclusive --mail-type=NONE {name}",
                           env={"SECRET": "1"}))
    assert sorted(lines_in(lab, "up", 3)) == ["unset n1", "unset n2", "unset n3"]
    status = f"squeue -j {job},999999 --states=all --Format=jobarrayid,state --noheader --array"
    assert sorted(re.findall("PENDING|RUNNING", merged(lab, status))) == ["PENDING"] + ["RUNNING"] * 3
    assert "error:" not in merged(lab, f"scancel -v '{job}'")
    lab.wait_done(job)
    assert merged(lab, status).count("CANCELLED") == 4
    for gone in job, 999999:
        assert re.search("already completing|Invalid job id specified", merged(lab, f"scancel -v '{gone}'"))


def test_matlabs_daemons_are_stopped_by_a_second_step(lab):
    srun = "srun --ntasks-per-node=1 --ntasks=$SLURM_JOB_NUM_NODES --cpu-bind=none"
    job = lab.submit("--ntasks=6", "--wrap", f"""
        echo $SLURM_TASKS_PER_NODE
        printf '#!/bin/sh\\nif [ $1 = stop ]; then touch gate; else echo >>up; {lab.gate}; fi' >smpd
        chmod +x smpd
        {srun} ./smpd start &
        until [ -e up ]; do sleep 0.01; done
        {srun} ./smpd stop; wait; wc -l <up""")
    assert lab.output_of(job).splitlines() == ["4,2", "2"]


def test_lightning(lab):
    (lab.work / "train").write_text(f"""
        trap 'echo checkpoint >>log; [ $SLURM_PROCID != 0 ] || {{
            until [ $(grep -c checkpoint log) = 4 ]; do sleep 0.01; done
            scontrol requeue $SLURM_JOB_ID; }}' USR1
        echo $SLURM_PROCID $SLURM_LOCALID $SLURM_NODEID $SLURM_NTASKS $SLURM_NTASKS_PER_NODE $SLURM_NNODES \\
            $SLURM_JOB_NAME $SLURM_NODELIST >>log
        [ -n "$SLURM_RESTART_COUNT" ] || {{ {lab.gate}; }}""")
    job = lab.submit("-J", "fit", "--nodes=2", "--ntasks-per-node=2", "--signal=SIGUSR1@90",
                     "--wrap", "srun bash train")
    ranks = [f"{rank} {rank % 2} {rank // 2} 4 2 2 fit n[1-2]" for rank in range(4)]
    assert sorted(lines_in(lab, "log", 4)) == ranks
    lab.run("scancel", "--signal=USR1", job)
    lab.wait_state(job, "COMPLETED")
    assert sorted(lines_in(lab, "log", 12)) == sorted(2 * ranks + 4 * ["checkpoint"])
    assert lab.run("salloc", "-Q", "-n2", "printenv", "SLURM_JOB_NAME") == "interactive"


def test_turm(lab):
    fields = ("jobid name state username timeused StartTime tres-alloc partition nodelist stdout stderr "
              "command statecompact reason ArrayJobID ArrayTaskID NodeList WorkDir").split()

    def rows(*filters):
        table = lab.run("squeue", *filters, "--array", "--noheader", "--Format",
                        ",".join(f"{field}:###turm###" for field in fields))
        lines = [line.split("###turm###")[:-1] for line in table.splitlines()]
        return [dict(zip(fields, line)) for line in lines if len(line) == len(fields)]
    name = "a name that is longer than twenty bytes"
    running = lab.submit("-J", name, "-o", "log", script(lab, [], lab.gate))
    waiting = lab.submit("-H", "-a", "1-2", "-A", "physics", "job.sh")
    lab.wait_state(running, "RUNNING")
    row, = rows("--me", "--states=R", "--sort=-i", "--local", "--noconvert", "--all", "--hide", "--sibling",
                "--federation", "--clusters=lab", "--partition=regular", "--nodelist=n1", f"--job={running}")
    assert [row[key] for key in ("name", "reason", "ArrayTaskID", "NodeList", "stdout", "command")] == [
        name, "None", "N/A", "n1", os.path.join(lab.work, "log"), os.path.join(lab.work, "job.sh")]
    tasks = rows("--account=physics")
    assert [(row["ArrayJobID"], row["ArrayTaskID"], row["statecompact"]) for row in tasks] == [
        (str(waiting), "1", "PD"), (str(waiting), "2", "PD")]
    for unmatched in "--licenses=x", "--qos=x", "--reservation=x", "--name=x":
        assert rows(unmatched) == []
