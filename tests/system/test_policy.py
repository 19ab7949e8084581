"""Tests accounts, limits, preemption, reservations and the submit hook, through the commands."""
import json
import re
from xml.dom import minidom

from harness import wait_until

ONE_NODE = "ClusterName=lab\nNodeName=n1 CPUs=2 RealMemory=1000 Gres=gpu:1,shard:4\n"


def manage(cluster, words):
    return cluster.run("sacctmgr", "-i", *words.split())


def show(cluster, words):
    return cluster.run("sacctmgr", "-nP", "show", *words.split()).splitlines()


def test_accounts_and_qos_are_defined_listed_and_kept(make_cluster):
    c = make_cluster(ONE_NODE).up()
    manage(c, "add account physics Organization=uni Fairshare=10")
    manage(c, "add account optics Parent=physics GrpTRES=cpu=4,mem=2G MaxJobs=3")
    manage(c, "add user nobody Account=optics,physics")
    manage(c, "add qos high Priority=10 MaxWall=1:00:00 MaxTRESPU=gres/gpu=1 Preempt=normal GraceTime=30")
    manage(c, "modify user nobody where account=optics set QOS+=high DefaultQOS=high")
    manage(c, "modify user nobody set DefaultAccount=physics")
    c.kill("controller")
    c.up()
    assert show(c, "assoc format=account,user,share,grptres,maxjobs,qos,defaultqos") == [
        "root||1|||normal|", "root|root|1|||normal|", "physics||10|||normal|", "physics|nobody|1|||normal|",
        "optics||1|cpu=4,mem=2G|3|normal|", "optics|nobody|1||3|high,normal|high"]
    assert show(c, "user") == ["nobody|physics|None", "root|root|Administrator"]
    assert show(c, "qos high") == [
        "high|10|00:00:30|normal||cluster|||1.000000" + "|" * 10 + "01:00:00|gres/gpu=1" + "|" * 6]
    assert c.run("sacctmgr", "show", "account", "optics").splitlines() == [
        "   Account                Descr                  Org ",
        "---------- -------------------- -------------------- ",
        "    optics               optics              physics "]

    assert "under itself" in c.refusal("sacctmgr", *"-i modify account physics set Parent=optics".split())
    assert "Unknown option" in c.refusal("sacctmgr", *"-i modify qos high set Priority=1 Bogus=1".split())
    assert "Discarded" in c.refusal("sacctmgr", "delete", "qos", "high")
    assert show(c, "qos high format=priority") == ["10"]
    manage(c, "delete qos high")
    manage(c, "delete account optics")
    assert show(c, "user nobody withassoc format=account") == ["physics"]


def test_a_job_that_moves_counts_as_submitted_where_it_goes(make_cluster):
    c = make_cluster(ONE_NODE).up()
    manage(c, "add account lab GrpSubmit=3")
    manage(c, "add account wide Parent=lab")
    manage(c, "add account narrow Parent=lab MaxSubmit=1")
    array, single = (c.submit("-H", "-A", "wide", *more, "--wrap", "true") for more in (["-a1-2"], []))
    assert "AssocMaxSubmitJobLimit" in c.refusal("scontrol", "update", f"JobId={array}", "Account=narrow")
    c.run("scontrol", "update", f"JobId={single}", "Account=narrow")
    assert c.run("squeue", "-h", "-S", "i", "-o", "%a").split() == ["wide", "narrow"]
    assert "AssocGrpSubmitJobsLimit" in c.refusal("sbatch", "-A", "wide", "--wrap", "true")


def test_a_limit_holds_a_job_and_the_listings_say_so(make_cluster):
    c = make_cluster(ONE_NODE).up()
    manage(c, "add account lab MaxJobs=1 MaxSubmit=2 GrpTRESMins=cpu=600")
    first, second = (c.submit("-A", "lab", "-t", 10, "--wrap", c.gate) for _ in range(2))
    c.wait_state(first, "RUNNING")
    assert c.queued(second, "%r") == "AssocMaxJobsLimit"
    assert "AssocMaxSubmitJobLimit" in c.refusal("sbatch", "-A", "lab", "--wrap", "true")
    findings = json.loads(c.run("rota", "why", second, "--json"))["findings"]
    assert "limit" in [finding["code"] for finding in findings]
    assert c.run("sprio", "-h", "-o", "%i %o %A") == f"{second} lab 0"
    assert "has jobs" in c.refusal("sacctmgr", "-i", "delete", "account", "lab")
    wait_until(lambda: c.run("sshare", "-nP", "-A", "lab", "-U", "-o", "RawUsage") != "0")
    c.open_gate()
    c.wait_done(first, second)
    report = c.run("sreport", "-nP", "-t", "seconds", "cluster", "AccountUtilizationByUser", "end=tomorrow")
    rows = [line.split("|") for line in report.splitlines()]
    assert [row[1] for row in rows] == ["root", "lab", "lab"] and int(rows[2][4]) >= 1
    sizes = c.run("sreport", "-nP", "job", "sizes", "PrintJobCount", "grouping=2", "end=tomorrow")
    assert sizes == "lab|lab|2|0|100.00%"
    assert c.run("sreport", "-nP", "user", "top", "end=tomorrow", "format=account") == "lab"
    assert "Cluster Utilization" in c.run("sreport", "cluster", "utilization")


def test_only_an_operator_changes_the_policy_and_only_members_use_an_account(make_cluster, users):
    c = make_cluster(ONE_NODE).up()
    member, outsider = (c.as_user(user) for user in users)
    manage(c, "add account lab")
    manage(c, f"add user {users[0].pw_name} account=lab")
    assert member.queued(member.submit("-H", "--wrap", "true"), "%a") == "lab"
    assert "Invalid account" in outsider.refusal("sbatch", "-A", "lab", "--wrap", "true")
    assert "only an operator" in member.refusal("sacctmgr", "-i", "add", "qos", "mine")
    assert "only an operator" in member.refusal("scontrol", "create", "reservation", "start=now",
                                                "duration=5", "nodes=ALL", "users=root")


def test_a_preempted_job_is_warned_and_runs_again(make_cluster):
    c = make_cluster(ONE_NODE + "PreemptType=preempt/partition_prio\n"
                     "PartitionName=high Nodes=n1 PriorityTier=2\n"
                     "PartitionName=low Nodes=n1 Default=YES PreemptMode=REQUEUE GraceTime=600\n").up()
    low = c.submit("-c", 2, "--wrap", f"trap 'echo saved; exit' TERM; echo up; {c.gate}")
    c.wait_text(f"slurm-{low}.out")
    c.run("sbatch", "-W", "-p", "high", "--wrap", "true")
    c.open_gate()
    assert [word for word in c.output_of(low).split() if word in ("up", "saved")] == ["up", "saved", "up"]
    assert c.accounted(low, "state", "-D", "-X") == ["PREEMPTED", "COMPLETED"]


def test_a_reservation_keeps_its_nodes_and_dates_the_jobs_behind_it(make_cluster):
    c = make_cluster(ONE_NODE).up()
    assert c.run("scontrol", "create", "reservation", "ReservationName=repair", "StartTime=now+1hour",
                 "Duration=30", "Nodes=ALL", "Users=root", "Flags=MAINT") == "Reservation created: repair"
    slow = c.submit("-t", 120, "--wrap", "true")
    c.run("sbatch", "-W", "-t", 5, "--wrap", "true")
    assert "maintenance" in c.queued(slow, "%r")
    c.run("scontrol", "update", "ReservationName=repair", "Duration+=30")
    shown = c.run("scontrol", "show", "reservation", "repair")
    assert "Duration=01:00:00" in shown and "Flags=MAINT,SPEC_NODES" in shown
    assert c.run("squeue", "--start", "-h", "-o", "%S") == re.search(r"EndTime=(\S+)", shown)[1]
    assert c.run("sinfo", "-T", "-h").split()[:2] == ["repair", "INACTIVE"]
    c.run("scontrol", "delete", "ReservationName=repair")
    c.wait_done(slow)


def test_jobs_share_a_gpu_by_its_shards(make_cluster):
    c = make_cluster(ONE_NODE).up()
    jobs = [c.submit("--gres=shard:2", "--wrap", f"echo $CUDA_VISIBLE_DEVICES; {c.gate}") for _ in range(2)]
    assert [c.wait_text(f"slurm-{job}.out") for job in jobs] == ["0\n", "0\n"]


def test_a_wrong_policy_is_refused_whole(make_cluster):
    c = make_cluster(ONE_NODE).up()
    c.config.write_text(ONE_NODE + "BackfillDepth=9\nPreemptMode=REQUEUE\n")
    assert "PreemptType" in c.refusal("scontrol", "reconfigure")
    assert re.search(r"BackfillDepth += 1\n", c.run("scontrol", "show", "config"))


HOOK = """#!/bin/sh
case $ROTA_JOB_NAME in
  slow) touch "$0.busy"; sleep 600 ;;
  muddled) echo Colour=blue ;;
esac
if grep -q mining; then echo "no mining here, $ROTA_JOB_UID" >&2; exit 1; fi
[ -n "$ROTA_JOB_TIME_LIMIT_S" ] || echo "TimeLimit=$ROTA_JOB_CPUS"
"""


def test_the_submit_hook_amends_refuses_and_is_cut_short(make_cluster):
    c = make_cluster(ONE_NODE)
    hook = c.root / "hook"
    hook.write_text(HOOK)
    hook.chmod(0o755)
    c.config.write_text(f"{ONE_NODE}SubmitHook={hook}\nSubmitHookTimeout=2\n")
    c.up()
    with c.start("sbatch", "-J", "slow", "--wrap", "true") as slow:
        wait_until((c.root / "hook.busy").exists)
        assert c.queued(c.submit("-H", "-c", 2, "--wrap", "true"), "%l") == "2:00"
        assert "no mining here" in c.refusal("sbatch", "--wrap", "mining")
        assert "Colour=blue" in c.refusal("sbatch", "-J", "muddled", "--wrap", "true")
        assert "did not answer within 2 s" in slow.communicate()[1]


def trace_line(number, submit, run, cpus, limit):
    return f"{number} {submit} -1 {run} {cpus} -1 -1 -1 {limit} -1 1 {number} 1 -1 -1 -1 -1 -1\n"


def test_a_trace_is_replayed_with_backfill(make_cluster):
    c = make_cluster()
    jobs = [(0, 500, 2, 100), (1, 50, 4, 50), (2, 40, 2, 98), (3, 10, 2, 200), (4, -1, 1, 5), (5, 5, 9, 5)]
    trace = "; MaxProcs: 4\n" + "".join(trace_line(i + 1, *job) for i, job in enumerate(jobs))
    (c.work / "t.swf").write_text(trace)
    easy = json.loads(c.run("rota", "sim", "t.swf", "--policy", "easy", "--json", "--plot", "t.svg"))
    assert (easy["jobs"], easy["skipped"], easy["refused"]) == (4, 1, 1)
    assert (easy["mean_wait_s"], easy["max_wait_s"]) == ((99 + 147) / 4, 147)
    assert round(easy["mean_bounded_slowdown"], 3) == (1 + 149 / 50 + 1 + 15.7) / 4
    assert minidom.parse(str(c.work / "t.svg")).documentElement.tagName == "svg"
    (c.work / "t.swf").write_text(trace + "7 0 soon\n")
    assert "t.swf:8" in c.refusal("rota", "sim", "t.swf")


def test_the_clusters_past_is_replayed_on_more_nodes(make_cluster):
    c = make_cluster(ONE_NODE).up()
    jobs = [c.submit("-c", 2, "--wrap", c.gate) for _ in range(3)]
    c.open_gate()
    c.wait_done(*jobs)
    (c.work / "more.conf").write_text(ONE_NODE + "NodeName=new[1-2] CPUs=2\n")
    result = json.loads(c.run("rota", "sim", "--history", "--config", "more.conf", "--json"))
    assert (result["jobs"], result["cpus"], result["max_wait_s"]) == (3, 6, 0)
    assert result["recorded"]["max_wait_s"] > 0
