"""Options of Slurm's listing and accounting commands that no other topic tests. The tests share one
cluster, which has two jobs that ended, one that runs and two that wait."""
import getpass
import json
import os
import re

import pytest

from terminals import Terminal

pytest_plugins = ["shared_clusters"]

CONFIG = """\
ClusterName=lab
DefMemPerCPU=2048
Licenses=matlab:2
NodeName=n1 CPUs=4 RealMemory=8192
PartitionName=main Nodes=n1 Default=YES
PartitionName=secret Nodes=n1 Hidden=YES
"""


@pytest.fixture(scope="module")
def shared_cluster(start_shared_cluster):
    cluster = start_shared_cluster(CONFIG)
    cluster.run("sbatch", "--wait", "-A", "one", "--wckey=red", "-t10", "-o", "out-%j", "--wrap=sleep 1")
    cluster.attempt("sbatch", "--wait", "-A", "two", "-t20", "--wrap=exit 1")
    cluster.submit("-n4", "--wrap", "echo >began; sleep 600")
    cluster.wait_text("began")
    cluster.submit("--licenses=matlab", "--wrap=true")
    cluster.submit("-p", "secret", "--nice=5", "--wrap=true")
    return cluster


def test_sacct_filters(shared_cluster):
    for options, jobs in [("--accounts=two", "2"), ("--wckeys=red", "1"), ("--reason=NonZeroExitCode", "2"),
                          ("--timelimit-min=5 --timelimit-max=15", "1"),
                          (f"--group={os.getgid()}", "1 2 3 4 5"), (f"--group={os.getgid() + 1}", "")]:
        assert shared_cluster.run("sacct", "-nXP", "-o", "JobID",
                                  *options.split()).split() == jobs.split(), options


def test_sacct_truncates_times_to_the_window(shared_cluster):
    start = shared_cluster.accounted(1, "Start", "-X")[0]
    assert shared_cluster.accounted(1, "End", "-X") != [start]
    assert shared_cluster.accounted(1, "End", "-X", "--truncate", "-E", start) == [start]


def test_options_that_ask_for_what_is_always_done(shared_cluster):
    for command, expected in [
        ("sacct -nXP -j1 -o StdOut --expand-patterns", "/out-1"),
        ("squeue -h -t all -j1 -O StdOut:200 --expand-patterns", "/out-1"),
        ("sacct -nXP -j1 -o Cluster --allclusters", "lab"), ("sacct -nXP -j1 -o Cluster --local", "lab"),
        ("sacct -nXP -j1 -o User --use-local-uid", getpass.getuser()),
        ("sreport --all_clusters -nP cluster utilization", "lab|"),
        ("sdiag --all", "Jobs submitted: 5"), ("sdiag --sort-by-time", "statistics by user"),
    ]:
        assert expected in shared_cluster.run(*command.split()), command


def test_options_that_list_names(shared_cluster):
    for command, expected in [("sacct --helpreason", "NonZeroExitCode"),
                              ("sacct --helpstate", "OUT_OF_MEMORY"),
                              ("sinfo --helpformat", "%P Partition"), ("squeue --helpformat", "%j Name"),
                              ("sprio --helpformat", "%Y Priority"), ("sshare --helpformat", "LevelFS")]:
        assert expected in shared_cluster.run(*command.split()), command


def test_every_slurm_command_gives_its_help_and_version(shared_cluster):
    for name in ("sacct sacctmgr salloc sattach sbatch sbcast scancel scontrol sdiag seff sinfo sprio "
                 "squeue sreport srun sshare sstat").split():
        assert shared_cluster.run(name, "--help").startswith(f"Usage: {name} ")
        assert shared_cluster.run(name, "--version").startswith("slurm 24")


def test_another_clusters_name_is_refused(shared_cluster):
    for command in "sacctmgr show qos", "scontrol show job", "sprio", "sshare", "sreport user top":
        name, *words = command.split()
        shared_cluster.run(name, "--clusters=lab", *words)
        assert "No cluster 'other'" in shared_cluster.refusal(name, "--clusters=other", *words), command


def test_hide_undoes_all(shared_cluster, users):
    user = shared_cluster.as_user(users[0])
    for command in "sinfo", "scontrol show partition":
        assert "secret" in user.run(*command.split(), "--all")
        assert "secret" not in user.run(*command.split(), "--all", "--hide")


def test_squeue_filters_by_licence_and_shows_states_alone(shared_cluster):
    assert shared_cluster.run("squeue", "-h", "--licenses=matlab", "--only-job-state").split() == ["4", "PD"]


def test_sizes_are_left_in_their_own_units(shared_cluster):
    assert shared_cluster.accounted(1, "ReqMem", "-X") == ["2G"]
    assert shared_cluster.accounted(1, "ReqMem", "-X", "--noconvert") == ["2048M"]
    assert re.fullmatch(r"\d+[KM]\|", shared_cluster.run("sstat", "-np", "-j3", "-o", "MaxRSS"))
    assert re.fullmatch(r"\d+\|", shared_cluster.run("sstat", "-np", "-j3", "-o", "MaxRSS", "--noconvert"))


def test_sprio_chooses_and_orders_jobs(shared_cluster):
    for options, jobs in [("", "4 5"), ("--jobs=5", "5"), ("--partition=main", "4"), ("--sort=-i", "5 4")]:
        assert shared_cluster.run("sprio", "-h", "-o", "%i",
                                  *options.split()).split() == jobs.split(), options
    assert "Unable to find" in shared_cluster.run("sprio", f"--user={os.getuid() + 1}")


def test_sprio_has_other_columns(shared_cluster):
    assert "NICE" in shared_cluster.run("sprio", "--long") and "NICE" not in shared_cluster.run("sprio")
    assert re.search(r"\d\.\d{7}", shared_cluster.run("sprio", "--norm"))
    assert shared_cluster.run("sprio", "-h", "--weights").split() == ["Weights"] + ["1"] * 5


def test_sshare_shows_other_users_and_more_columns(shared_cluster):
    assert shared_cluster.run("sshare", "-nP", "-o", "User").split()
    assert not shared_cluster.run("sshare", "-nP", "-o", "User", f"--users={os.getuid() + 1}").split()
    assert "LevelFS" in shared_cluster.run("sshare", "--long")
    assert "LevelFS" not in shared_cluster.run("sshare")


def test_sreport_counts_other_resources_and_can_be_quiet(shared_cluster):
    assert shared_cluster.run("sreport", "-nP", "--tres=mem", "cluster", "utilization").startswith("lab|mem|")
    for options, warns in ("--federation", True), ("--federation --quiet", False):
        with Terminal(shared_cluster, "sreport", *options.split(), "cluster", "utilization") as terminal:
            assert ("warning" in terminal.expect("(?s).*Cluster Utilization")[0]) == warns


def test_sacctmgr_changes_nothing_when_read_only(shared_cluster):
    assert "readonly" in shared_cluster.refusal("sacctmgr", "-i", "--readonly", "add", "qos", "new")
    assert shared_cluster.run("sacctmgr", "-n", "--parsable", "show", "qos", "format=Name") == "normal|"


def test_a_ping_is_one_line_of_json(shared_cluster):
    ping, = json.loads(shared_cluster.run("scontrol", "--json", "ping"))["pings"]
    assert ping["pinged"] == "UP" and ping["responding"] is True
