"""Tests Grid Engine's commands. Jobs are submitted with -V, which spares each job a login shell."""
import getpass
import re
import xml.etree.ElementTree as ElementTree

import pytest

from harness import LAB_CONFIG, wait_until

USER = getpass.getuser()


def qsub(cluster, *options, script="true"):
    said = cluster.run("qsub", "-terse", "-V", "-cwd", "-j", "y", *options, stdin=f"{script}\n")
    return said.split(".")[0]


def output_of(cluster, *options, script):
    cluster.run("qsub", "-sync", "y", "-V", "-cwd", "-j", "y", "-o", "out", *options, stdin=f"{script}\n")
    text = (cluster.work / "out").read_text()
    (cluster.work / "out").unlink()
    return text


def states(cluster, job, *options):
    rows = [line.split() for line in cluster.run("qstat", *options).splitlines()[2:]]
    return [row[4] for row in rows if row[0] == job]


def wait_states(cluster, job, *wanted):
    wait_until(lambda: states(cluster, job) == list(wanted), f"job {job} to be {wanted}")


def details(cluster, job):
    lines = cluster.run("qstat", "-j", job).splitlines()[1:]
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def test_the_command_line_beats_directives_which_beat_the_default_request(lab):
    (lab.work / ".sge_request").write_text("# Mine.\n-N default -v A=default,B=default,C=default\n")
    script = '#$ -N script -v B=script\necho "$JOB_NAME $A $B $C"\n#$ -v C=script'
    assert output_of(lab, "-v", "C=line", script=script) == "script default script line\n"


def test_the_first_line_chooses_the_interpreter_and_a_name_may_start_with_a_digit(lab):
    assert output_of(lab, "-N", "1st",
                     script='#!/usr/bin/awk -f\nBEGIN { print ENVIRON["JOB_NAME"] }') == "1st\n"


def test_the_table_has_grid_engines_columns(lab):
    job = qsub(lab, "-N", "a long name here", "-t", "1-9:2", "-tc", "1", "-pe", "smp", "2", script=lab.gate)
    wait_states(lab, job, "r", "qw")
    heading, rule, running, waiting = lab.run("qstat").splitlines()
    assert heading.startswith("job-ID  prior   name       user         state submit/start at     queue ")
    assert rule == "-" * 113
    assert (running[16:26], running[40:45], running[66:].split()) == ("a_long_nam", "r    ",
                                                                      ["regular@n1", "2", "1"])
    assert waiting[66:].split() == ["2", "3-9:2"]
    assert len(states(lab, job, "-g", "d")) == 5
    wait_until(lambda: re.search(r"^usage +1: +cpu=.* maxvmem=[\d.]+[KM]$", lab.run("qstat", "-j", job),
                                 re.MULTILINE))
    assert (states(lab, job, "-s", "r"), states(lab, job, "-s", "p"),
            states(lab, job, "-q", "gpuq")) == (["r"], ["qw"], [])
    assert re.search(rf"^regular@n1 +BIP +0/2/4 .*\n +{job} ", lab.run("qstat", "-f"), re.MULTILINE)
    assert lab.run("qstat", "-g", "c").splitlines()[2].split()[2:6] == ["2", "0", "10", "12"]
    assert re.search(rf"^n1 .*\n +regular +BIP +0/2/4 *\n +{job} .* MASTER", lab.run("qhost", "-q", "-j"),
                     re.MULTILINE)


def test_xml_is_well_formed_for_any_name(lab):
    job = qsub(lab, "-h", "-N", b"<r&d>\xff\x01\xef\xbf\xbf", "-l", "h_rt=60")
    listed = ElementTree.fromstring(lab.run("qstat", "-xml", "-r")).find("job_info/job_list")
    assert (listed.findtext("JB_name"), listed.findtext("hard_request[@name='h_rt']")) == ("<r&d>\ufffd??",
                                                                                           "60")
    assert ElementTree.fromstring(lab.run("qstat", "-xml", "-j", job)).findtext(".//JB_job_number") == job
    queues = ElementTree.fromstring(lab.run("qstat", "-xml", "-F", "gpu"))
    assert queues.findtext(".//Queue-List[name='gpuq@g1']/resource[@name='gpu']") == "2"
    hosts = ElementTree.fromstring(lab.run("qhost", "-xml", "-q"))
    assert hosts.findtext("host[@name='g1']/hostvalue[@name='num_proc']") == "8"


def test_scheduling_info_is_the_answer_of_rota_why(lab):
    first = qsub(lab, "-h")
    second = qsub(lab, "-hold_jid", first)
    info = details(lab, second)["scheduling info"]
    assert first in info and " ".join(info.split()) in " ".join(lab.run("rota", "why", second).split())


def test_status_100_leaves_a_job_in_the_error_state_and_99_runs_it_again(lab):
    job = qsub(lab, "-o", "log",
               script='echo $RESTARTED; n=$(wc -l <log); exit $((n == 1 ? 99 : n == 2 ? 100 : 0))')
    wait_states(lab, job, "Eqw")
    assert re.search(r"^error reason +1: .*= 100$", lab.run("qstat", "-j", job), re.MULTILINE)
    assert f"cleared error state of job {job}" in lab.run("qmod", "-cj", job)
    wait_states(lab, job)
    assert (lab.work / "log").read_text() == "0\n1\n1\n"
    assert re.findall(r"^exit_status +(\d+)", lab.run("qacct", "-j", job), re.MULTILINE) == ["99", "100", "0"]


def test_a_parallel_environment_spans_hosts(lab):
    script = 'echo $NSLOTS $NHOSTS; cut -d" " -f1,2 $PE_HOSTFILE\n'
    script += 'qrsh -inherit -nostdin n2 "echo \\$SLURMD_NODENAME"'
    assert output_of(lab, "-pe", "mpi", "6", "-l", "h=n1|n2", script=script) in (
        f"6 2\nn1 {first}\nn2 {6 - first}\nn2\n" for first in (2, 3, 4))


def test_mpirun_can_find_the_slots_of_a_job_on_one_host(lab):
    script = "echo $SLURM_NODELIST $SLURM_TASKS_PER_NODE ${SLURM_NTASKS-unset}; srun printenv SLURM_NODEID"
    assert output_of(lab, "-pe", "smp", "3", "-q", "gpuq", script=script) == "g1 3 unset\n0\n"


def test_a_request_becomes_a_job_in_the_one_queue(lab):
    for options, field, wanted in [
        ("-pe smp 2 -l h_vmem=1.5G", "%C %m", "2 1536M"),
        ("-l mem_free=2g", "%m", "1908M"),
        ("-pe smp 4 -l ram_free=3G,mem_free=500M", "%m", "3G"),
        ("-l gpu=1", "%P", "gpuq"),
        ("-l gpu=1 -q *.q", "%P", "gpuq"),
        ("-q sh*", "%P", "short"),
        ("-pe smp 6", "%C", "6"),
        ("-l h_rt=1:30:00", "%l", "1:30:00"),
    ]:
        assert lab.queued(qsub(lab, "-h", *options.split()), field) == wanted, options


def test_a_slots_memory_limits_real_memory_and_not_addresses(lab):
    python = "/usr/bin/python3 -c 'import mmap, time; m = mmap.mmap(-1, 1 << 30); {}'"
    assert output_of(lab, "-l", "h_vmem=100M", script=python.format('print("fits")')) == "fits\n"
    job = qsub(lab, "-l", "h_vmem=40M", script=python.format('m.write(b"x" * (100 << 20)); time.sleep(60)'))
    lab.wait_state(job, "OUT_OF_MEMORY")
    assert re.search(r"^exit_status +137", lab.run("qacct", "-j", job), re.MULTILINE)


@pytest.mark.parametrize("request_", ["matlab=2", "scratch=3,h=n1"])
def test_a_site_defines_consumables_and_licences(make_cluster, request_):
    config = LAB_CONFIG.replace("Features=small", "Features=small Gres=scratch:4") + "Licenses=matlab:3\n"
    lab = make_cluster(config).up()
    first, second = (qsub(lab, "-l", request_, script=lab.gate) for _ in range(2))
    wait_states(lab, first, "r")
    assert output_of(lab, script="echo past") == "past\n"
    assert states(lab, second) == ["qw"]
    name = request_.partition("=")[0]
    assert f"c:{name}=1\n" in lab.run("qhost", "-F", name, "-h", "n1") + "\n"
    assert re.search(rf"^{name} +{name} +INT +<= +YES +YES", lab.run("qconf", "-sc"), re.MULTILINE)
    lab.open_gate()
    wait_states(lab, second)


def test_qalter_qhold_qrls_and_qdel_change_waiting_jobs(lab):
    job = qsub(lab, "-h", "-t", "1-4", "-N", "parts", "-l", "h_rt=100", script="echo $JOB_NAME $NSLOTS")
    assert lab.run("qalter", "-N", "new", "-o", "log", "-pe", "smp", "2", "-l", "h_rt=200",
                   job).count("modified") == 5
    assert (details(lab, job)["hard resource_list"], lab.queued(job, "%l")) == ("h_rt=200", "3:20")
    assert lab.run("qdel", f"{job}.2-3") == f"{USER} has deleted job-array tasks 2,3 of job {job}"
    assert lab.run("qrls", "ne*") == f"modified hold of job {job}"
    wait_states(lab, job)
    assert (lab.work / "log").read_text() == "new 2\nnew 2\n"
    gone = lab.attempt("qdel", job)
    assert (gone.returncode, gone.stdout) == (1, f'denied: job "{job}" does not exist\n')


def test_a_job_from_sbatch_is_listed_and_changed_too(lab):
    job = str(lab.submit("-H", "-t", "2", "--wrap", "true"))
    assert (states(lab, job), details(lab, job)["hard resource_list"]) == (["hqw"], "h_rt=120,mem_free=500M")
    lab.run("qalter", "-N", "renamed", job)
    assert lab.queued(job, "%j") == "renamed"
    assert "scontrol update" in lab.attempt("qalter", "-l", "h_rt=5", job).stdout


def test_qmod_suspends_requeues_and_disables(lab):
    job = qsub(lab, "-r", "n", script=lab.gate)
    wait_states(lab, job, "r")
    assert lab.run("qmod", "-sj", job) == f"{USER} - suspended job {job}"
    assert states(lab, job) == ["s"]
    lab.run("qmod", "-usj", job)
    assert "add -f" in lab.attempt("qmod", "-rj", job).stdout
    lab.run("qmod", "-f", "-rj", job)
    wait_states(lab, job, "Rr")
    lab.run("qmod", "-d", "*@g1")
    assert lab.run("qselect", "-qs", "d") == "gpuq@g1"
    lab.run("qmod", "-e", "gpuq")
    assert lab.attempt("qselect", "-qs", "d").stdout == ""


def test_qconf_shows_and_never_changes(lab):
    assert lab.run("qconf", "-sql").split() == ["gpuq", "regular", "short"]
    assert lab.run("qconf", "-sel").split() == ["g1", "n1", "n2", "n3"]
    assert re.search(r"^hostlist +n1 n2 n3\n(.*\n)*h_rt +00:10:00$", lab.run("qconf", "-sq", "short"),
                     re.MULTILINE)
    assert "smp" in lab.run("qconf", "-spl").split() and "$fill_up" in lab.run("qconf", "-sp", "mpi")
    assert lab.run("qconf", "-shgrp", "@big").endswith("hostlist g1")
    assert "scontrol reconfigure" in lab.refusal("qconf", "-mq", "short")


def test_qrsh_runs_a_command_with_the_callers_streams(lab):
    result = lab.attempt("qrsh", "-V", "-cwd", "-pe", "smp", "2", "sort; echo $NSLOTS >&2; exit 3",
                         stdin="b\na\n")
    assert (result.returncode, result.stdout, result.stderr) == (3, "a\nb\n", "2\n")
    wait_states(lab, qsub(lab, "-l", "gpu=2", script=lab.gate), "r")
    assert "could not be scheduled" in lab.refusal("qrsh", "-l", "gpu=1", "true")


def test_qlogin_starts_a_shell(lab):
    said = lab.run("qlogin", "-V", "-S", "/bin/sh", stdin="echo $JOB_NAME\n")
    assert "has been successfully scheduled" in said and said.endswith("\nQLOGIN")


def test_a_request_that_makes_no_sense_is_refused(lab):
    for options, words in {
        "-q nosuch": 'unknown queue "nosuch"', "-l nosuch=1": 'unknown resource "nosuch"',
        "-l h_rt=1:30": "hours:minutes:seconds", "-pe nosuch 2": "does not exist",
        "-t 0-3": "invalid task id",
        "-nosuch": 'invalid option argument "-nosuch"', "-l ram_free=900G": "no suitable queues",
        "-jsv check": "-jsv is not supported",
    }.items():
        assert words in lab.refusal("qsub", "-cwd", *options.split(), stdin="true\n")
    assert lab.run("squeue", "-h") == ""
