"""Options of PBS's commands that no other topic tests. The tests share one cluster."""
import getpass
import json
import re

import pytest

from harness import LAB_CONFIG, wait_until

pytest_plugins = ["shared_clusters"]

LATER = ["-a", "209901010000"]


@pytest.fixture(scope="module")
def shared_cluster(start_shared_cluster):
    return start_shared_cluster(LAB_CONFIG + "QsubDialect=pbs\nPbsServer=head\n")


def qsub(cluster, *options, script="true"):
    return cluster.run("qsub", "-V", *options, stdin=f"{script}\n")


def described(cluster, job):
    return json.loads(cluster.run("qstat", "-f", "-F", "json", job))["Jobs"][job]


def ids_in(text):
    return re.findall(r"^\d+\S*", text, re.MULTILINE)


def test_qsub_and_qalter_keep_what_their_options_say(emptied):
    for options, key, value in [("-p -5", "Priority", "-5"), ("-m be", "Mail_Points", "be"),
                                ("-M a@b", "Mail_Users", "a@b"), ("-n", "Resource_List", "excl")]:
        assert value in str(described(emptied, qsub(emptied, "-h", *options.split()))[key]), options
        job = qsub(emptied, "-h")
        emptied.run("qalter", *options.split(), job)
        assert value in str(described(emptied, job)[key]), options


def test_qsub_takes_arguments_and_another_prefix_and_can_be_silent(emptied):
    script = "#X -o marked\necho $2"
    assert qsub(emptied, "-z", "-f", "-k", "oe", "-C", "#X", "-F", "one two", "-W", "block=true",
                script=script) == ""
    assert emptied.wait_text("marked").endswith("two\n")
    assert "some of o, e and d" in emptied.attempt("qsub", "-k", "x", stdin="true\n").stderr


def test_an_interactive_job_runs_its_operands_as_a_command(emptied):
    assert "ran" in emptied.run("qsub", "-V", "-I", "-x", "echo", "ran").splitlines()


def test_a_job_runs_in_the_folder_that_qsub_names_and_qalter_cannot_move_it(emptied):
    (emptied.work / "inner").mkdir()
    qsub(emptied, "-d", "inner", script="pwd >here")
    assert emptied.wait_text("inner/here") == f"{emptied.work}/inner\n"
    assert "-d is not supported" in emptied.attempt("qalter", "-d", "inner", qsub(emptied, "-h")).stderr


def test_holds_by_kind_and_task(emptied, users):
    job = qsub(emptied, *LATER)
    emptied.run("qalter", "-h", "u", job)
    assert described(emptied, job)["job_state"] == "H"
    array = qsub(emptied.as_user(users[0]), *LATER, "-J", "1-2")
    emptied.run("qhold", "-h", "s", "-t", "2", array)
    number = array.split("[")[0]
    assert [emptied.queued(f"{number}_{task}", "%r") for task in (1, 2)] == ["BeginTime", "JobHeldAdmin"]


def test_qselect_and_qstat_choose_jobs(make_cluster):
    lab = make_cluster(LAB_CONFIG + "QsubDialect=pbs\nPbsServer=head\n").up()
    ended = qsub(lab, "-W", "block=true")
    running = qsub(lab, "-N", "a-name-that-is-long", "-A", "paid", script="sleep 600")
    held = qsub(lab, "-h", "-q", "short")
    array = qsub(lab, *LATER, "-J", "1-2")
    wait_until(lambda: described(lab, running)["job_state"] == "R")
    for options, jobs in [
        (f"-u {getpass.getuser()}", [running, held, array]), ("-u nobody", []), ("-s R", [running]),
        ("-q short", [held]), ("-N a-name-that-is-long", [running]), ("-A paid", [running]), ("-J", [array]),
        ("-T -s W", [array.replace("[]", f"[{task}]") for task in (1, 2)]),
        ("-x", [ended, running, held, array]), ("-H", [ended]),
    ]:
        assert lab.attempt("qselect", *options.split()).stdout.split() == jobs, options
    for options, jobs in [("-i", [held, array]), ("-r", [running]),
                          (f"-E {held} {running}", [running, held])]:
        assert ids_in(lab.run("qstat", *options.split())) == jobs, options
    for option, expected in [("-a", "Req'd"), ("-s", "Not Running: It is held"),
                             ("-w", "a-name-that-is-long"),
                             ("-q", "Walltime"), ("-B", "Active")]:
        assert expected in lab.run("qstat", option) and expected not in lab.run("qstat"), option


def test_pbsnodes_has_several_forms(emptied):
    for options, expected in [("-v n1", "n1\n     Mom"), ("-H n1", "n1\n     Mom"),
                              ("-s head n1", "n1\n     Mom"),
                              ("-a -S", "hardware"), ("-a -S -j", "njobs")]:
        assert expected in emptied.run("pbsnodes", *options.split()), options
    comment = "a comment that is longer than any column of the listing"
    emptied.run("pbsnodes", "-o", "-C", comment, "n3")
    assert comment in emptied.run("pbsnodes", "-l", "-n")
    assert comment in emptied.run("pbsnodes", "-a", "-S", "-L")
    emptied.run("pbsnodes", "-r", "n3")
