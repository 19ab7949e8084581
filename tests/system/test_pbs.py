"""Tests the commands of PBS and Torque, and how qsub and qstat choose between PBS and Grid Engine."""
import json
import os
import pty
import re
import socket

import pytest

from harness import LAB_CONFIG, wait_until

PBS = {"ROTA_QSUB_DIALECT": "pbs"}
ID = r"\d+(\[\])?\.rota\.pbsserver"


def qsub(cluster, *options, script="true"):
    return cluster.run("qsub", "-V", *options, stdin=f"{script}\n", env=PBS)


def number(job):
    return re.match(r"\d+", job)[0]


def described(cluster, *words):
    return json.loads(cluster.run("qstat", "-x", "-f", "-F", "json", *words))["Jobs"]


def output_of(cluster, *options, script):
    qsub(cluster, "-W", "block=true", "-j", "oe", "-o", "out", *options, script=script)
    return (cluster.work / "out").read_text()


def test_the_dialect_follows_options_then_directives_then_settings(lab):
    for options, script, env, is_pbs in [
        ("", "", {}, False), ("", "", PBS, True), ("-cwd", "", PBS, False),
        ("", "#PBS -N a", {}, True), ("", "#$ -N a", PBS, False), ("", "#$ -N a\n#PBS -N a", {}, False),
        ("-l mem=1G", "", {}, True), ("-l mem=1G", "#$ -N a", {}, False), ("-l mem=1G,h_rt=9", "", {}, False),
        ("-j oe", "", {}, True), ("-j y", "", PBS, False), ("-lwalltime=9", "", {}, True),
        ("-J 1-2", "", {}, True), ("-t 1-2", "", {}, False), ("-t 1-4%2", "", {}, True),
    ]:
        said = lab.run("qsub", "-h", *options.split(), stdin=f"{script}\ntrue\n", env=env)
        assert re.fullmatch(ID if is_pbs else "Your job.*", said), (options, script, env)
    assert lab.run("qstat").startswith("job-ID") and lab.run("qstat", env=PBS).startswith("Job id")


def test_a_site_may_choose_pbs_and_name_its_server(make_cluster):
    lab = make_cluster(LAB_CONFIG + "QsubDialect=pbs\nPbsServer=head\n").up()
    assert lab.run("qsub", "-h", stdin="true\n") == "1.head"
    assert lab.run("qstat").splitlines()[2].split()[::4] == ["1.head", "H"]


def test_a_job_has_the_environment_and_the_files_of_pbs(lab):
    script = ('#PBS -N probe -l select=2:ncpus=3:mpiprocs=2:mem=300mb,place=scatter -A grant\n'
              'echo $PBS_JOBID $PBS_JOBNAME $PBS_QUEUE $PBS_O_WORKDIR $PBS_ACCOUNT $NCPUS $OMP_NUM_THREADS\n'
              'uniq -c $PBS_NODEFILE | wc -l; wc -l <$PBS_NODEFILE\n'
              'echo $SLURM_TASKS_PER_NODE; echo bad >&2; exit 3')
    result = lab.attempt("qsub", "-V", "-W", "block=true", stdin=script)
    assert (result.returncode, result.stdout) == (3, "1.rota.pbsserver\n")
    assert (lab.work / "probe.o1").read_text() == \
        f"1.rota.pbsserver probe regular {lab.work} grant 3 3\n2\n4\n2,2\n"
    assert (lab.work / "probe.e1").read_text() == "bad\n"
    job = described(lab, "1")["1.rota.pbsserver"]
    assert (job["job_state"], job["Exit_status"], job["Resource_List"]["mem"]) == ("F", 3, "600mb")


def test_torques_nodes_give_a_line_for_each_processor(lab):
    script = "echo $PBS_NP $PBS_NUM_NODES $PBS_NUM_PPN $(sort $PBS_NODEFILE)"
    assert output_of(lab, "-l", "nodes=n1:ppn=2+n3:ppn=2", script=script) == "4 2 2 n1 n1 n3 n3\n"
    assert output_of(lab, "-l", "nodes=1:ppn=3:big", script=script) == "3 1 3 g1 g1 g1\n"


def test_resources_become_a_job_in_the_one_queue(lab):
    for resources, fields, wanted in [
        ("mem=1.5gb", "%m", "1536M"), ("mem=2GiB", "%m", "2G"), ("mem=2g", "%m", "2G"),
        ("mem=128mw", "%m", "1G"),
        ("walltime=90", "%l", "1:30"), ("walltime=1:00:00:00", "%l", "1-00:00:00"), ("procs=5", "%C", "5"),
        ("select=3:ncpus=2", "%C", "6"), ("select=1:ngpus=1", "%P", "gpuq"),
        ("nodes=2:ppn=4,pmem=100mb", "%D %C", "2 8"),
    ]:
        assert lab.queued(number(qsub(lab, "-h", "-l", resources)), fields) == wanted, resources


@pytest.mark.parametrize("option, variable, name",
                         [("-J", "PBS_ARRAY_INDEX", "a.o1.{}"), ("-t", "PBS_ARRAYID", "a.o1-{}")])
def test_an_array_has_subjobs(lab, option, variable, name):
    job = qsub(lab, "-N", "a", option, "0-4:2%1",
               script=f'echo ${variable} $PBS_JOBID; [ ${variable} = 0 ] || {lab.gate}')
    assert job == "1[].rota.pbsserver"

    def listed():
        return [(row.split()[0].split(".")[0], row.split()[4])
                for row in lab.run("qstat", "-t", job).splitlines()[2:]]

    wait_until(lambda: listed() ==
               [("1[]", "B" if option == "-J" else "R"), ("1[0]", "X"), ("1[2]", "R"), ("1[4]", "Q")])
    lab.run("qdel", "1[4].rota.pbsserver")
    lab.open_gate()
    lab.wait_done(1)
    assert (lab.work / name.format(2)).read_text() == "2 1[2].rota.pbsserver\n"
    assert not (lab.work / name.format(4)).exists()


def test_a_dependency_holds_a_job_and_one_that_fails_deletes_it(lab):
    first = qsub(lab, "-h", script="exit 1")
    after_ok, after_bad = (qsub(lab, "-W", f"depend={kind}:{first}") for kind in ("afterok", "afternotok"))
    assert described(lab, after_ok)[after_ok]["job_state"] == "H"
    assert number(first) in described(lab, after_ok)[after_ok]["comment"]
    assert lab.run("qrls", first) == ""
    lab.wait_state(number(after_bad), "COMPLETED")
    lab.wait_state(number(after_ok), "CANCELLED")


def test_qstat_tells_unknown_jobs_from_finished_ones(lab):
    job = qsub(lab, "-h")
    assert lab.run("qdel", job) == ""
    assert "Job has finished" in lab.refusal("qstat", job, status=35)
    assert lab.refusal("qstat", "99", status=153) == "qstat: Unknown Job Id 99.rota.pbsserver\n"
    assert lab.run("qstat", "-x").splitlines()[2].split()[::4] == [job, "F"]
    assert "Jobs" not in json.loads(lab.run("qstat", "-f", "-F", "json"))


def test_qstat_lists_a_named_job_whatever_its_state_and_owner(lab):
    job, array = qsub(lab, "-h"), qsub(lab, "-h", "-J", "1-2")

    def listed(*words):
        return re.findall(r"^(\d\S*)\.rota", lab.run("qstat", *words, env=PBS), re.M)

    for option in ("-r", "-H", "-unobody"):
        assert (listed(option), listed(option, job)) == ([], ["1"])
    assert (listed("-J"), listed("-J", "-t")) == (["2[]"], ["2[1]", "2[2]"])
    assert (listed(array, job), listed("-E", array, job)) == (["2[]", "1"], ["1", "2[]"])


def test_qdel_takes_all_and_with_x_jobs_that_have_ended(lab):
    job, _ = qsub(lab, "-h"), qsub(lab, "-h", "-J", "1-2")
    for _ in range(2):
        assert lab.run("qdel", "all", env=PBS) == lab.run("qstat", env=PBS) == ""
    assert lab.run("qdel", "-x", job) == ""
    lab.refusal("qdel", job, status=35)
    lab.refusal("qdel", "-x", "99", status=153)


def test_a_blocking_qsub_exits_with_3_if_its_job_never_runs(lab):
    lab.refusal("qsub", "-W", "block=true", stdin="exit 1\n", status=1)
    with lab.start("qsub", "-h", "-W", "block=true", "--", "true") as blocked:
        lab.run("qdel", blocked.stdout.readline().strip())
    assert blocked.returncode == 3


def test_a_path_after_the_submitters_host_is_relative_to_home(lab):
    host = socket.gethostname()
    for written, path in [(f"{host}:out", "~/out"), ("localhost:", "STDIN.o2"), ("at-12:30", "at-12:30")]:
        job = qsub(lab, "-h", "-o", written)
        shown = described(lab, job)[job]["Output_Path"].split(":", 1)[1]
        assert shown == str(lab.work / path.replace("~", described(lab, job)[job]["jobdir"]))


def test_json_is_valid_for_any_bytes(lab):
    job = qsub(lab, "-h", "-N", b'q"\\\n\x01\xff', "-o", "out", "-j", "oe")
    assert described(lab, job)[job]["Job_Name"] == 'q"\\\n\x01\ufffd'


def test_qalter_merges_resources(lab):
    job = qsub(lab, "-h", "-l", "ncpus=2,walltime=100")
    assert lab.run("qalter", "-N", "new", "-l", "walltime=200", job) == ""
    assert lab.queued(number(job), "%j %C %l") == "new 2 3:20"


def test_pbsnodes_shows_nodes_and_takes_them_offline(lab):
    job = qsub(lab, "-l", "select=1:ncpus=8:ngpus=1", script=lab.gate)
    lab.wait_state(number(job), "RUNNING")
    node = json.loads(lab.run("pbsnodes", "-a", "-F", "json"))["nodes"]["g1"]
    assert (node["state"], node["resources_available"]["ngpus"],
            node["resources_assigned"]["ngpus"]) == ("job-busy", 2, 1)
    assert f"     jobs = {job}/0\n" in lab.run("pbsnodes", "g1")
    assert node["jobs"] == [job]
    use = lab.run("pbsnodes", "-Sj", "g1").splitlines()[3].split()
    assert use[:5] + use[6:] == ["g1", "job-busy", "1", "1", "0", "0/8", "0/0", "1/2", job]
    lab.run("pbsnodes", "-C", "new", "g1")
    assert lab.run("pbsnodes", "-SL", "g1").splitlines()[2].split()[7:] == ["8", "0", "2", "new"]
    assert lab.run("qstat", "-n", "-1").endswith("g1/0*8")
    assert lab.run("qstat", "-Q", "gpuq").splitlines()[2].split()[:3] == ["gpuq", "0", "1"]
    lab.run("pbsnodes", "-o", "-C", "fan", "n2")
    assert lab.run("pbsnodes", "-l").split() == ["n2", "offline", "fan"]
    assert lab.run("pbsnodes", "-l", "free").split() == ["n1", "free", "n3", "free"]
    lab.run("pbsnodes", "-r", "n2")
    assert lab.run("pbsnodes", "-l") == ""
    lab.run("qsig", "-s", "KILL", job)
    wait_until(lambda: described(lab, job)[job].get("Exit_status") == 256 + 9)


@pytest.mark.parametrize("option", ["-I", "-W interactive=true"])
def test_an_interactive_job_has_a_terminal(lab, option):
    near, far = pty.openpty()
    command = "test -t 0 && echo $PBS_ENVIRONMENT $(wc -l <$PBS_NODEFILE); exit 4"
    with lab.start("qsub", *option.split(), "-V", "-l", "nodes=1:ppn=2", "--", "sh", "-c", command,
                   stdin=far) as session:
        said = session.stdout.read()
    os.close(near)
    os.close(far)
    assert session.returncode == 4
    assert said.split("\n")[1::2][:3] == ["qsub: job 1.rota.pbsserver ready", "PBS_INTERACTIVE 2",
                                          "qsub: job 1.rota.pbsserver completed"]


def test_a_request_that_makes_no_sense_is_refused(lab):
    for options, status, words in [
        ("-q nosuch", 170, "Unknown queue"), ("-l nosuch=1", 1, "Unknown resource: nosuch"),
        ("-l walltime=soon", 2, "walltime=soon"), ("-l select=1,nodes=1", 2, "keep one"),
        ("-l select=1:ncpus=64", 188, "resource limits"), ("-W depend=before:1", 2, "afterok"),
        ("-W stagein=a@b:c", 2, "not supported"),
    ]:
        assert words in lab.refusal("qsub", *options.split(), stdin="true\n", env=PBS, status=status)


def test_sbatch_reads_pbs_lines_as_slurm_does(lab):
    script = "#!/bin/sh\n#SBATCH -J ours -t 5\n#PBS -N theirs -l nodes=2:ppn=3,mem=1gb\n"
    script += "true\n#PBS -l walltime=1:00:00\n"
    for options, wanted in [((), "theirs 1:00:00 2 6 1G"), (("-J", "line"), "line 1:00:00 2 6 1G"),
                            (("--ignore-pbs",), "ours 5:00 1 1 500M")]:
        assert lab.queued(lab.submit("-H", *options, stdin=script), "%j %l %D %C %m") == wanted
