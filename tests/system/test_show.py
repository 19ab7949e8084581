"""Tests `scontrol show`, for jobs, steps, nodes, partitions, licences and the configuration."""
import json

from harness import LAB_CONFIG


def assert_shows(lab, arguments, expected):
    missing = set(expected.split()) - set(lab.run("scontrol", "show", *arguments).split())
    assert not missing


def test_a_job_from_waiting_to_its_end(lab):
    job = lab.submit("-H", "-J", "shown", "-t", "5", "-w", "n[2-3]", "--mem=1G", "-o", "%x.txt",
                     "--wrap", f"{lab.gate}; exit 7")
    assert_shows(lab, ["job", job], f"""JobId={job} JobName=shown JobState=PENDING Reason=JobHeldUser
                 TimeLimit=00:05:00 MinMemoryNode=1G StartTime=Unknown StdOut={lab.work}/shown.txt
                 ReqTRES=cpu=2,mem=2G,node=2,billing=2 AllocTRES=(null)""")
    lab.run("scontrol", "release", job)
    lab.wait_state(job, "RUNNING")
    assert_shows(lab, ["jobid", "-dd", job], "JobState=RUNNING NodeList=n[2-3] BatchHost=n2 Nodes=n[2-3]")
    assert_shows(lab, ["step", f"{job}.batch"], f"StepId={job}.batch State=RUNNING NodeList=n2")
    lab.open_gate()
    lab.wait_done(job)
    assert_shows(lab, [f"JobId={job}"], "JobState=FAILED Reason=NonZeroExitCode ExitCode=7:0")


def test_one_line_holds_a_whole_record_whatever_its_text(lab):
    job = lab.submit("-H", "--array=1-9%2", "--comment=two\nlines", "--wrap", "true")
    [line] = lab.run("scontrol", "-o", "show", "job", f"{job}_4").splitlines()
    assert line.startswith(f"JobId={job} ArrayJobId={job} ArrayTaskId=4 ArrayTaskThrottle=2 JobName=")
    assert "Comment=two?lines" in line


def test_nodes_and_partitions(lab):
    job = lab.submit("-p", "gpuq", "--gres=gpu:1", "--wrap", lab.gate)
    lab.wait_state(job, "RUNNING")
    lab.run("scontrol", "update", "NodeName=g1", "State=DRAIN", "Reason=fan")
    assert_shows(lab, ["node", "g1"], """NodeName=g1 CPUAlloc=1 CPUTot=8 Gres=gpu:a100:2 State=MIXED+DRAIN
                 Partitions=gpuq AllocTRES=cpu=1,mem=500M,gres/gpu=1,gres/gpu:a100=1 Reason=fan""")
    assert_shows(lab, ["-d", "job", job], "GRES=gpu:a100:1(IDX:0)")
    assert_shows(lab, ["part", "short"], """Default=NO MaxNodes=1 MaxTime=00:10:00 Nodes=n[1-3] TotalCPUs=12
                 DefMemPerCPU=500 MaxMemPerNode=UNLIMITED TRES=cpu=12,mem=12000M,node=3,billing=12""")
    assert len(lab.run("scontrol", "-o", "show", "nodes").splitlines()) == 4


def test_licences_and_configuration(make_cluster):
    lab = make_cluster(LAB_CONFIG + "Licenses=matlab:4\n").up()
    lab.wait_state(lab.submit("-L", "matlab:3", "--wrap", lab.gate), "RUNNING")
    assert_shows(lab, ["lic"], "LicenseName=matlab Total=4 Used=3 Free=1")
    assert "ClusterName             = lab" in lab.run("scontrol", "show", "config").splitlines()
    [licence] = json.loads(lab.run("scontrol", "--json", "show", "licenses"))["licenses"]
    assert licence["Free"] == 1


def test_json(lab):
    job = lab.submit("-H", "--wrap", "true")

    def shown(entity, *names):
        return json.loads(lab.run("scontrol", "--json", "show", entity, *names))[entity]

    assert [record["job_id"] for record in shown("jobs")] == [job]
    assert [(node["name"], node["features"]) for node in shown("nodes", "g1")] == [("g1", ["big", "fast"])]
    assert shown("partitions", "regular")[0]["maximums"]["time"]["infinite"]
    assert {"name": "ClusterName", "value": "lab"} in shown("config")


def test_what_is_missing_is_named(lab):
    assert lab.run("scontrol", "show", "job") == "No jobs in the system"
    for arguments, words in [
        (["job", "600"], "Invalid job id specified"), (["job", "x"], "Invalid job id specified"),
        (["node", "n9"], "Node n9 not found"), (["partition", "p9"], "Partition p9 not found"),
        (["weather"], "invalid entity"),
    ]:
        assert words in lab.refusal("scontrol", "show", *arguments)
