"""Tests sacctmgr's files and coordinators, and the reports from which a site makes its bills."""
import grp
import json

from harness import wait_until

CONFIG = """ClusterName=lab
NodeName=n1 CPUs=2 RealMemory=2048 Gres=gpu:a100:1
PartitionName=p Nodes=n1 TRESBillingWeights="CPU=1,Mem=2G,GRES/gpu:a100=10"
"""

SETUP = """add cluster lab MaxJobs=50
add qos high prio=5 UsageFactor=0.5 MinTRES=cpu=1 MaxTRESPU=gres/gpu:a100=1 flags=denyonlimit
# A comment.
add account ml desc="it's: here" fairshare=parent priority=5 grpw=90 GrpTRES=gres/gpu:a100=1,billing=50,mem=2G
add account vision parent=ml qos=high,normal grptresrun=cpu=600
add user nobody account=vision partition=p maxj=2
add user daemon account=ml
add coord account=ml names=daemon
"""


def show(cluster, words):
    return cluster.run("sacctmgr", "-nP", "show", *words.split()).splitlines()


def everything(cluster):
    return [show(cluster, words) for words in ("assoc", "qos", "account withcoord", "user withcoord")]


def test_a_partitions_billing_follows_its_weights(make_cluster):
    cluster = make_cluster(CONFIG).up()
    assert "billing=16," in cluster.run("scontrol", "show", "partition", "p")
    assert "billing=16," in cluster.run("scontrol", "--json", "show", "partition", "p")


def test_a_dump_loads_into_another_cluster(make_cluster, tmp_path):
    old, new = make_cluster(CONFIG).up(), make_cluster(CONFIG).up()
    old.run("sacctmgr", "-i", stdin=SETUP)
    assert show(old, "assoc format=account,user,partition,share,priority,maxjobs,grpwall,grptres")[2:] == [
        "ml|||parent|5|50|01:30:00|billing=50,gres/gpu:a100=1,mem=2G", "ml|daemon||1|5|50||",
        "vision|||1|5|50||", "vision|nobody|p|1|5|2||"]
    assert "ml|it's: here|ml|daemon" in show(old, "account withcoord")
    assert "  vision|nobody|p|1|" in old.run("sshare", "-aP", "--partition")
    assert "gres|gpu:a100|1002" in show(old, "tres")
    assert "ClusterName            = lab" in show(old, "config")
    file = tmp_path / "lab.cfg"
    old.run("sacctmgr", "dump", "lab", f"file={file}")
    new.run("sacctmgr", "-i", "load", str(file))
    assert everything(new) == everything(old)
    assert "Nothing new added" in new.run("sacctmgr", "-i", "load", str(file))

    new.run("sacctmgr", "-i", "add", "account", "extra")
    new.run("sacctmgr", "-i", "modify", "account", "vision", "set", "GrpJobs=1")
    new.run("sacctmgr", "-i", "load", str(file), "clean")
    assert everything(new) == everything(old)

    file.write_text("Account - 'fine'\nAccount - 'odd':MaxJobsAccrue=1\n")
    assert "line 2: Unknown option: MaxJobsAccrue" in new.refusal("sacctmgr", "-i", "load", str(file))
    file.write_text("")
    assert "nothing to load" in new.refusal("sacctmgr", "-i", "load", str(file), "clean")
    assert everything(new) == everything(old)


def test_reports_bill_a_job_that_still_runs(make_cluster):
    c = make_cluster(CONFIG).up()
    job = c.submit("--gres=gpu:1", "--mem=1G", "--wrap", "sleep 600")
    c.wait_state(job, "RUNNING")
    assert c.run("sacct", "-nXP", "-j", job, "-o", "AllocTRES") == (
        "billing=13,cpu=1,gres/gpu:a100=1,gres/gpu=1,mem=1G,node=1")

    def seconds():
        return [int(line) for line in c.run("sreport", "-nP", "-t", "seconds", "-T", "billing,gres/gpu:a100",
                                            "user", "top", "end=tomorrow", "format=used").split()]
    wait_until(lambda: seconds()[1] > 0)
    billing, gpu = seconds()
    assert abs(billing - 13 * gpu) <= 7
    total = json.loads(c.run("rota", "report", "--json"))["total"]
    assert (total["jobs"], total["failed"]) == (1, 0)


def test_a_coordinator_adds_users_but_cannot_lift_the_accounts_limits(make_cluster, users):
    c = make_cluster(CONFIG).up()
    head, member = (user.pw_name for user in users)
    c.run("sacctmgr", "-i", stdin=f"add account ml MaxJobs=2\nadd user {head} account=ml\n"
                                  f"add coordinator account=ml names={head}\n")
    coordinator = c.as_user(users[0])
    coordinator.run("sacctmgr", "-i", "add", "user", member, "account=ml", "MaxJobs=1")
    assert show(c, f"assoc user={member} format=account,maxjobs") == ["ml|1"]
    assert "only an operator" in coordinator.refusal("sacctmgr", "-i", stdin="mod acc ml set MaxJobs=9\n")


def test_a_job_that_names_no_qos_or_account_is_listed_under_the_defaults(make_cluster):
    c = make_cluster(CONFIG).up()
    job = c.submit("--hold", "--wrap", "true")
    assert c.run("squeue", "-h", "--qos=normal", "--account=root", "-o", "%i") == str(job)
    assert c.run("sacct", "-nXP", "--qos=normal", "--account=root", "-j", job, "-o", "JobID") == str(job)
    assert f"NEXT_JOB_ID={int(job) + 1}" in c.run("scontrol", "show", "config").replace(" ", "").split()


def test_a_created_partition_admits_only_its_groups(make_cluster, users):
    c = make_cluster(CONFIG).up()
    group = grp.getgrgid(users[0].pw_gid).gr_name
    c.run("scontrol", "create", "PartitionName=course", "Nodes=n1", f"AllowGroups={group}")
    assert f"AllowGroups={group} " in c.run("scontrol", "show", "partition", "course")
    request = ("sbatch", "--hold", "--partition=course", "--wrap", "true")
    c.as_user(users[0]).run(*request)
    assert f"is for the groups {group}" in c.as_user(users[1]).refusal(*request)
    assert "there is no group" in c.refusal("scontrol", "update", "PartitionName=course", "AllowGroups=?")


def test_the_later_of_allusers_and_user_wins(make_cluster):
    c = make_cluster(CONFIG).up()
    job = c.submit("--hold", "--wrap", "true")
    listing = ("sacct", "-nXP", "-j", job, "-o", "JobID")
    assert c.run(*listing, "--allusers", "--user=nobody") == ""
    assert c.run(*listing, "--user=nobody", "--allusers") == str(job)


def test_sprio_shows_a_factor_that_is_off(make_cluster):
    c = make_cluster(CONFIG + "PriorityWeightFairshare=0\n").up()
    assert c.run("sprio", "-h", "--weights", "-o", "%A %F").split() == ["1", "0"]
