"""Options of Grid Engine's commands that no other topic tests. The tests share one cluster."""
import getpass
import re
import socket
from xml.etree import ElementTree

import pytest

from harness import LAB_CONFIG, wait_until
from terminals import Terminal

pytest_plugins = ["shared_clusters"]

USER = getpass.getuser()


@pytest.fixture(scope="module")
def shared_cluster(start_shared_cluster):
    return start_shared_cluster(LAB_CONFIG)


def qsub(cluster, *options, script="true"):
    return cluster.run("qsub", "-terse", "-V", "-cwd", *options, stdin=f"{script}\n").split(".")[0]


def details(cluster, job):
    lines = cluster.run("qstat", "-j", job).splitlines()[1:]
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def test_qsub_and_qalter_keep_what_their_options_say(emptied):
    for options, key, value in [
        ("-soft -l big", "soft resource_list", "big=TRUE"),
        ("-soft -hard -l small", "hard resource_list", "small=TRUE"),
        ("-i /dev/zero", "stdin_path_list", "NONE:NONE:/dev/zero"), ("-A paid", "account", "paid"),
        ("-p -5", "priority", "-5"), ("-notify", "notify", "TRUE"), ("-m be", "mail_options", "be"),
        ("-M a@b", "mail_list", "a@b"), ("-ac a=1,b=2 -dc a", "context", "b=2"),
        ("-ac a=1 -sc c=3", "context", "c=3"),
    ]:
        assert details(emptied, qsub(emptied, "-h", *options.split())).get(key) == value, options
        job = qsub(emptied, "-h")
        emptied.run("qalter", *options.split(), job)
        assert details(emptied, job).get(key) == value, options


def test_qsub_reads_options_from_a_file_or_another_prefix_and_can_forget_them(emptied):
    (emptied.work / "options").write_text("-N filed\n")
    assert details(emptied, qsub(emptied, "-h", "-@", "options"))["job_name"] == "filed"
    assert details(emptied, qsub(emptied, "-h", "-C", "#X",
                                 script="#X -N marked\n#$ -N usual"))["job_name"] == "marked"
    assert details(emptied, qsub(emptied, "-N", "lost", "-clear", "-terse", "-h"))["job_name"] == "STDIN"


def test_a_job_that_must_start_now_is_not_left_waiting(emptied):
    assert "could not be scheduled" in emptied.refusal("qsub", "-now", "y", "-h", stdin="true\n")


def test_qrsh_runs_a_command_without_a_shell_or_without_input(emptied):
    assert emptied.run("qrsh", "-V", "-noshell", "echo", "$NSLOTS") == "$NSLOTS"
    assert emptied.run("qrsh", "-V", "cat", stdin="typed") == "typed"
    assert emptied.run("qrsh", "-V", "-nostdin", "cat", stdin="typed") == ""


def test_qrsh_gives_a_command_a_terminal_when_asked(emptied):
    for options, answer in ("-V", "not a tty"), ("-V -pty y", "/dev/pts"):
        with Terminal(emptied, "qrsh", *options.split(), "tty") as terminal:
            assert terminal.expect("not a tty|/dev/pts")[0] == answer


def test_qrsh_inherit_runs_in_the_job_that_calls_it(emptied):
    job = qsub(emptied, "-l", "h=n2", script="qrsh -inherit n2 printenv JOB_ID >inherited")
    assert emptied.wait_text("inherited") == f"{job}\n"


def test_options_that_a_command_cannot_act_on_say_so(emptied):
    for option in "-o out", "-e errors", "-i input", "-j y", "-sync y", "-terse":
        with Terminal(emptied, "qrsh", "-V", *option.split(), "true") as terminal:
            terminal.expect(f"{option.split()[0]} has no effect")
    with Terminal(emptied, "qsub", "-h", "-pty", "y", "-b", "y", "true") as terminal:
        terminal.expect("-pty has no effect")
    assert "-v is not supported" in emptied.attempt("qalter", "-v", "A=1", qsub(emptied, "-h")).stderr
    honoured, _, rest = emptied.run("qrsh", "--help").partition("Accepted, with no effect:")
    assert "  -o PATH" not in honoured and rest.count("  -o PATH") == 1


def test_holds_by_kind_user_and_task(emptied, users):
    def held():
        rows = emptied.run("qstat", "-u", "*").splitlines()[2:]
        return [row.split()[-1] for row in rows if "hqw" in row]

    job = qsub(emptied.as_user(users[0]), "-a", "209901010000", "-t", "1-2")
    emptied.run("qhold", "-h", "s", "-t", "2", job)
    assert held() == ["2"] and emptied.queued(f"{job}_2", "%r") == "JobHeldAdmin"
    emptied.attempt("qrls", "-u", users[1].pw_name)
    assert held() == ["2"]
    emptied.run("qrls", "-h", "s", "-u", users[0].pw_name)
    assert held() == []


def test_qacct_chooses_and_groups_jobs(make_cluster):
    lab = make_cluster(LAB_CONFIG).up()
    job = qsub(lab, "-sync", "y", "-t", "1-2", "-A", "paid", "-pe", "smp", "2", "-l", "h=n1")
    assert re.findall(r"taskid +(\d+)", lab.run("qacct", "-j", job, "-t", "2")) == ["2"]
    for option, heading, value in [("-g", "GROUP", None), ("-q", "CLUSTER", "regular"), ("-h", "HOST", "n1"),
                                   ("-pe", "PE", "smp"), ("-slots", "SLOTS", "2")]:
        title, _, row = (line.split()[0] for line in lab.run("qacct", option).splitlines())
        assert (title, row) == (heading, value or lab.run("id", "-gn")), option
    for options, count in [("-A paid", 2), ("-A other", 0), ("-b 200001010000", 2), ("-b 209901010000", 0),
                           ("-e 209901010000", 2), ("-e 200001010000", 0)]:
        assert lab.attempt("qacct", "-j", job, *options.split()).stdout.count("jobnumber") == count, options


def test_qconf_shows_each_part_of_the_configuration(emptied):
    for options, expected in [
        ("-ss", "g1\nn1\nn2\nn3"), ("-se g1", "num_proc=8"), ("-shgrpl", "@allhosts\n@big"),
        ("-shgrp_resolved @small", "n1"), ("-sh", socket.gethostname().split(".")[0]), ("-sm", USER),
        ("-sconf", "max_aj_tasks"), ("-ssconf", "schedule_interval"), ("-sprjl", "no project list"),
        ("-sul", "no userset list"), ("-srqsl", "no resource quota set"),
    ]:
        result = emptied.attempt("qconf", *options.split())
        assert expected in result.stdout + result.stderr, options


def test_listings_of_hosts_and_queues(emptied):
    job = qsub(emptied, "-N", "mine", "-l", "h=n2", script="sleep 600")
    wait_until(lambda: emptied.queued(job, "%T") == "RUNNING")
    assert "mine" in emptied.run("qhost", "-u", USER) and "mine" not in emptied.run("qhost", "-u", "nobody")
    assert "NSOC" in emptied.run("qhost") and "NSOC" not in emptied.run("qhost", "-ncb")
    assert "regular@n1" in emptied.run("qstat", "-f")
    assert "regular@n1" not in emptied.run("qstat", "-f", "-ne")
    assert "no error" in emptied.run("qmod", "-cq", "regular@n1")
    emptied.run("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=fan")
    assert "fan" in emptied.run("qstat", "-explain", "a") and "fan" not in emptied.run("qstat", "-f")
    disabled = emptied.run("qstat", "-f", "-qs", "d")
    assert "@n3" in disabled and "@n1" not in disabled
    emptied.run("scontrol", "update", "NodeName=n3", "State=RESUME")


def test_qselect_chooses_queues(emptied):
    assert emptied.run("qselect", "-q", "short@n1") == "short@n1"
    assert emptied.run("qselect", "-l", "gpu=1") == "gpuq@g1"


def test_qstat_lists_urgency_and_priority_in_the_columns_of_grid_engine(emptied):
    qsub(emptied, "-h", "-p", "-512")
    titles, _, row = emptied.run("qstat", "-ext", "-urg", "-pri").splitlines()
    assert "prior   nurg    npprior ntckts  urg      rrcontr  wtcontr  dlcontr   ppri name " in titles
    assert "state submit/start at      deadline           cpu " in titles
    for title, cell in ("npprior", "0.25000"), (" ppri", " -512"), ("state", "hqw"), ("slots", "    1"):
        assert row[titles.index(title):].startswith(cell), title

    job = ElementTree.fromstring(emptied.run("qstat", "-ext", "-urg", "-pri", "-xml")).find(".//job_list")
    assert [each.tag for each in job][2:9] == ["JAT_ntix", "JB_nppri", "JB_nurg", "JB_rrcontr", "JB_wtcontr",
                                               "JB_dlcontr", "JB_priority"]
    assert job.findtext("JB_priority") == "-512" and job.findtext("JB_submission_time")
