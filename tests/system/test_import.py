"""`rota import slurm`.

For the slow test, ROTA_TEST_SLURM must name a file that sets up a shell for a private Slurm with accounting.
That cluster must have the nodes and partitions of LAB_CONFIG. So that it counts use, it also needs
PriorityType=priority/multifactor, PriorityWeightFairshare=1000 and AccountingStorageEnforce=limits. The test
must run as root.
"""
import os
import pwd
import sys
import time

import pytest

from harness import BIN, LAB_CONFIG, wait_until

END = int(time.time()) - 100 * 86400
JOB = {"UID": "0", "GID": "0", "Account": "optics", "QOS": "high", "Partition": "regular", "Submit": END - 70,
       "Eligible": END - 70, "Start": END - 60, "End": END, "ElapsedRaw": 60, "Timelimit": "01:00:00",
       "ExitCode": "0:0", "ReqTRES": "cpu=3,mem=1500M,node=2", "NodeList": "n[1-2]", "JobName": "work",
       "AllocTRES": "billing=7,cpu=3,gres/gpu=1,mem=1500M,node=2", "State": "COMPLETED"}
ROWS = [
    {"JobID": "1", "JobIDRaw": "1", "State": "REQUEUED", "Submit": END - 170, "Start": END - 160,
     "End": END - 100},
    {"JobID": "1", "JobIDRaw": "1", "JobName": "a|b\nc", "State": "FAILED", "ExitCode": "3:0"},
    {"JobID": "1.batch", "JobIDRaw": "1.batch", "NTasks": 1, "MaxRSS": "2097152", "UserCPU": "01:02.500"},
    {"JobID": "1.0", "JobIDRaw": "1.0", "NTasks": 3, "JobName": "step"},
    {"JobID": "5_[2-4%2]", "JobIDRaw": "5", "NodeList": "None assigned", "State": "CANCELLED by 0"},
    {"JobID": "7", "JobIDRaw": "7", "UID": ""},
    *({"JobID": f"10_{task}", "JobIDRaw": 10 + task} for task in range(600)),
]
ANSWERS = {
    "scontrol show config": "ClusterName = old\nNEXT_JOB_ID = 5000\nAccountingStorageEnforce = qos",
    "scontrol --oneliner show assoc_mgr": "ClusterName=old Account=optics UserName=root(0) Partition= "
                                          "UsageRaw/Norm/Efctv=6000.00/1/1 GrpTRESMins=cpu=N(100)",
    "scontrol --oneliner show reservation": "\n".join(
        f"ReservationName={name} StartTime={END + 200 * 86400} Duration=01:00:00 Nodes={node} Users=root "
        "Flags=SPEC_NODES Accounts=(null)" for name, node in [("course", "n1"), ("lost", "n9")]),
    "sacctmgr --noheader --parsable2 show qos": "high|5|00:00:00||00:10:00",
    "squeue": "4999",
}
DUMP = """Cluster - 'old':Fairshare=1:QOS='normal'
Parent - 'root'
Account - 'optics':Fairshare=4:GrpTRES=cpu=8
Parent - 'optics'
User - 'root':MaxJobs=3:QOS='high'
User - 'left-long-ago':Fairshare=1
"""
STAND_IN = f"""#!{sys.executable} -S
import calendar, os, sys, time
words = [os.path.basename(sys.argv[0]), *sys.argv[1:]]
def after(option): return words[words.index(option) + 1]
def when(option): return calendar.timegm(time.strptime(after(option), "%Y-%m-%dT%H:%M:%S"))
if words[0] == "sacct":
    titles = after("--format").split(",")
    rows = [] if "-Xn" in words else [dict(zip(titles, titles))]
    rows += [dict({JOB!r}, **row) for row in {ROWS!r} if when("--starttime") <= {END} <= when("--endtime")]
    for row in rows:
        print(after("--delimiter").join(str(row.get(title, "")) for title in titles))
elif words[1] == "dump":
    open(words[3].removeprefix("file="), "w").write({DUMP!r})
for start, answer in {ANSWERS!r}.items():
    if " ".join(words).startswith(start):
        print(answer)
"""
IMPORT = ("rota", "import", "slurm", "--since", time.strftime("%Y-%m-%d", time.gmtime(END - 40 * 86400)))


@pytest.fixture
def site(make_cluster):
    """A cluster with stand-ins for Slurm's commands on PATH, after rota's own."""
    cluster = make_cluster(LAB_CONFIG).up()
    folder = cluster.root / "slurm"
    folder.mkdir()
    for name in "sacct", "sacctmgr", "scontrol", "squeue":
        (folder / name).write_text(STAND_IN)
        (folder / name).chmod(0o755)
    cluster.env["PATH"] = f"{BIN}:{folder}:/usr/bin:/bin"
    return cluster


def test_an_import_carries_everything_once_and_names_the_rest(site):
    assert "Jobs: 603 new, 0 here already" in site.run(*IMPORT, "--dry-run")
    assert not site.run("sacct", "-nj1") and "optics" not in site.run("sacctmgr", "show", "account")

    carried, _, left_out = site.run(*IMPORT).partition("Not carried over:")
    assert "Jobs: 603 new" in carried and "Reservations: 1 new" in carried
    for name in "left-long-ago", "PreemptExemptTime", "Reservation lost", "4999", "Job 7:":
        assert name in left_out
    site.kill("controller")
    site.up()
    again = site.run(*IMPORT)
    assert "Jobs: 0 new, 603 here already" in again and "Reservations: 0 new, 1 here already" in again

    assert site.run("sacct", "-nPDXj1,5", "-o", "JobID,State,ExitCode,ElapsedRaw").splitlines() == [
        "1|REQUEUED|0:0|60", "1|FAILED|3:0|60", "5_[2-4]|CANCELLED by 0|0:0|0"]
    assert site.run("sacct", "-nPXj1", "-o", "AllocTRES") == JOB["AllocTRES"]
    assert site.run("sacct", "-nPj1", "-o", "JobID,NTasks").split()[1:] == ["1.batch|1", "1.0|3"]
    assert site.run("sacct", "-nPj1.batch", "-o", "UserCPU").split()[-1] == "01:02.500"
    assert site.run("sacct", "-nPXj1", "-o", "JobName") == "a?b?c"
    assert len(site.run("sacct", "-nXj10").splitlines()) == 600
    associations = site.run("sacctmgr", "-nP", "show", "assoc", "format=Account,User,MaxJobs,QOS").split()
    assert {"root|||normal", "optics|root|3|high"} <= set(associations)
    assert 5900 < int(site.run("sshare", "-nP", "-A", "optics", "-o", "RawUsage").split()[0]) <= 6000
    assert "Nodes=n1" in site.run("scontrol", "show", "reservation", "course")
    assert int(site.submit("--hold", "--wrap", "true")) == 5000


def test_attempts_that_arrive_in_separate_imports_stay_apart(site):
    for rows in ROWS[:1], ROWS[1:4]:
        (site.root / "slurm/sacct").write_text(STAND_IN.replace(repr(ROWS), repr(rows)))
        assert "Jobs: 1 new" in site.run(*IMPORT)
    assert site.run("sacct", "-nPDXj1", "-o", "State,Restarts").split() == ["REQUEUED|0", "FAILED|1"]
    assert "1.0" in site.run("sacct", "-nPj1", "-o", "JobID").split()


def test_an_import_leaves_the_clusters_own_jobs_alone(site):
    site.wait_done(site.submit("-J", "mine", "--wrap", "true"))
    assert "import into a new cluster: 1\n" in site.run(*IMPORT)
    assert site.run("sacct", "-nPDXj1", "-o", "JobName") == "mine"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_only_an_operator_may_import(site):
    user = site.as_user(pwd.getpwnam("nobody"))
    user.env["PATH"] = f"{site.root}/bin:{site.root}/slurm:/usr/bin:/bin"
    if user.attempt(sys.executable, "-c", "").returncode:
        pytest.skip("other users cannot run this Python")
    assert "only an operator" in user.refusal(*IMPORT)
    assert int(site.submit("--hold", "--wrap", "true")) == 1


def test_an_import_needs_slurms_own_commands(site):
    assert "Slurm's scontrol is not on PATH" in site.refusal(*IMPORT, env={"PATH": str(BIN)})
    assert "only Slurm" in site.refusal("rota", "import", "lsf", status=2)


@pytest.mark.slow
def test_a_real_slurm_and_rota_agree_after_a_move(make_cluster):
    setup = os.environ.get("ROTA_TEST_SLURM") or pytest.skip("no private cluster is named")
    cluster = make_cluster(LAB_CONFIG).up()
    name = f"move{os.getpid()}"

    def slurm(*command):
        return cluster.run("sh", "-c", '. "$0" && exec "$@"', setup, *command)

    def submit(*options):
        return slurm("sbatch", "--parsable", "-A", name, "-J", name, "-t", "5", *options)

    def agree(*command):
        assert sorted(cluster.run(*command).splitlines()) == sorted(slurm(*command).splitlines()) != []

    slurm("sacctmgr", "-i", "add", "qos", name, "Priority=5", "MaxTRESPU=cpu=4,mem=2G", "MaxWall=1:00:00")
    slurm("sacctmgr", "-i", "add", "account", name, "Fairshare=4", "GrpTRES=cpu=8", f"QOS=normal,{name}")
    slurm("sacctmgr", "-i", "add", "user", "root,daemon", f"Account={name}", "MaxJobs=3", "MaxWall=30")
    slurm("scontrol", "create", f"reservation={name}", "start=now+9days", "duration=60", "nodes=g1",
          f"accounts={name}")
    try:
        jobs = ",".join([submit("-N2", "-n3", "--wrap", "srun sleep 2; exit 3"),
                         submit("-a", "1-2", "-q", name, "-p", "gpuq", "--gpus=1", "--wrap", "sleep 1"),
                         held := submit("--hold", "--wrap", "true")])
        jobs += "," + (stopped := submit("--wrap", "echo >started; exec sleep 300"))
        wait_until((cluster.work / "started").exists)
        slurm("scancel", held, stopped)
        wait_until(lambda: sorted(slurm("sacct", "-nPXj", jobs, "-o", "JobName,State").splitlines()) == [
            f"{name}|{state}" for state in (*["CANCELLED by 0"] * 2, "COMPLETED", "COMPLETED", "FAILED")])
        wait_until(lambda: "RUNNING" not in slurm("sacct", "-nPj", jobs, "-o", "State"))
        slurm(BIN / "rota", "import", "slurm")
        assert "Jobs: 0 new" in slurm(BIN / "rota", "import", "slurm")

        agree("sacct", "-nPj", jobs, "-o", "JobID,JobIDRaw,JobName,User,Account,QOS,Partition,State,ExitCode,"
              "NodeList,AllocTRES,NTasks")
        agree("sacct", "-nPXj", jobs, "-o", "JobID,Submit,End,Elapsed,Timelimit,ReqTRES,CPUTimeRAW,"
              "WorkDir,SubmitLine")
        agree("sacctmgr", "-nP", "show", "assoc", f"account={name}",
              "format=Account,User,Share,GrpTRES,MaxJobs,MaxWall,QOS")
        agree("sacctmgr", "-nP", "show", "qos", name, "format=Name,Priority,MaxTRESPU,MaxWall")
        # Slurm reports only whole hours of local time, so the report is made in a zone whose hour begins now.
        cluster.env["TZ"] = "EAST-0:%02d:%02d" % divmod(-int(time.time()) % 3600, 60)
        report = ("sreport", "-nP", "-t", "seconds", "job", "SizesByAccount", "Start=now-2hours", "End=now")
        # FlatView keeps Slurm from adding every account to its parent. The last column depends on other jobs.
        ours, theirs = ([line.split("|")[:-1] for line in text.split() if name in line]
                        for text in (cluster.run(*report), slurm(*report, "FlatView")))
        assert ours == theirs and int(ours[0][2]) >= 6
        cluster.env["TZ"] = "UTC"
        use = ("sshare", "-nPU", "-A", name, "-u", "root", "-o", "RawUsage")
        assert int(cluster.run(*use)) > 0 and abs(int(cluster.run(*use)) - int(slurm(*use))) <= 1
        show = ("scontrol", "show", "reservation", name)
        assert cluster.run(*show).split()[:5] == slurm(*show).split()[:5]
        assert int(cluster.submit("--hold", "--wrap", "true")) > int(stopped)
    finally:
        slurm("scontrol", "delete", f"reservation={name}")
        slurm("sacctmgr", "-i", "delete", "account", name)
        slurm("sacctmgr", "-i", "delete", "qos", name)
