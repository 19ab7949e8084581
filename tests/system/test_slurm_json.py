"""Tests that --json has the keys of Slurm's schema v0.0.42, with true values, for lists of any length."""
import json

from harness import wait_until

UNSET = {"set": False, "infinite": False, "number": 0}


def number(value):
    return {"set": True, "infinite": False, "number": value}


def without_repeats(pairs):
    assert len(dict(pairs)) == len(pairs), pairs
    return dict(pairs)


def document(lab, *command, **options):
    text = lab.run(command[0], "--json", *command[1:], **options)
    whole = json.loads(text, object_pairs_hook=without_repeats)
    assert whole["meta"]["plugin"]["data_parser"] == "data_parser/v0.0.42"
    assert whole["meta"]["command"][1:] == ["--json", *map(str, command[1:])]
    assert whole["errors"] == whole["warnings"] == []
    return whole


def test_a_waiting_job(lab):
    job = lab.submit("-H", "-p", "gpuq", "--gpus-per-task=a100:1", "-n2", "--mail-type=TIME_LIMIT_80,END",
                     "--kill-on-invalid-dep=yes", "--mem-per-gpu=100", "--switches=1@2", "--wrap", "true")
    whole = document(lab, "squeue")
    assert whole["last_update"]["number"] and whole["last_backfill"]["set"]
    [listed] = whole["jobs"]
    assert len(listed) == 128
    assert listed.items() >= {
        "tres_per_task": "gres/gpu:a100=1", "memory_per_tres": "gres/gpu:100",
        "mail_type": ["END", "TIME=80%"],
        "required_switches": 1, "maximum_switch_wait_time": 120, "job_resources": {}, "het_job_id": number(0),
        "cores_per_socket": UNSET, "billable_tres": UNSET, "power": {"flags": []}}.items()
    assert {"KILL_INVALID_DEPENDENCY", "EXACT_TASK_COUNT_REQUESTED"} <= set(listed["flags"])
    assert document(lab, "scontrol", "show", "job", job)["jobs"] == [listed]
    assert document(lab, "squeue", "--only-job-state")["jobs"] == [{"job_id": str(job), "state": ["PENDING"]}]


def test_sinfo_lists_reservations_as_scontrol_does(lab):
    lab.run("scontrol", "create", "reservation", "name=course", "start=now+1day", "duration=10", "users=root",
            "nodes=n3")
    [listed] = document(lab, "sinfo", "-T")["reservations"]
    assert (listed["name"], listed["node_list"]) == ("course", "n3")
    assert document(lab, "scontrol", "show", "reservation")["reservations"] == [listed]


def test_sshare_gives_the_tree_of_accounts_and_users(lab):
    lab.run("sacctmgr", "-i", "add", "account", "optics", "Fairshare=3", "GrpTRESMins=cpu=500")
    lab.run("sacctmgr", "-i", "add", "user", "nobody", "Account=optics")
    account, user = document(lab, "sshare", "-a", "-A", "optics")["shares"]["shares"]
    assert account.items() >= {"name": "optics", "parent": "root", "type": ["ASSOCIATION"],
                               "shares": number(3), "shares_normalized": number(0.75), "usage": 0}.items()
    assert account["tres"]["group_minutes"][:2] == [{"name": "cpu", "value": number(500)},
                                                    {"name": "mem", "value": UNSET}]
    assert account["fairshare"] == {"factor": UNSET, "level": {"set": False, "infinite": True, "number": 0}}
    assert (user["name"], user["parent"], user["type"]) == ("nobody", "optics", ["USER"])


def test_a_job_and_its_steps_from_start_to_end(lab):
    job = lab.submit("-n2", "-w", "n1", "-o", "out-%j", "--wrap",
                     f"srun -n2 sh -c 'exit 3'; srun -n1 --exact sh -c '{lab.gate}'")
    wait_until(lambda: f"{job}.1" in lab.run("squeue", "-hs", "-o", "%i"))
    [running] = document(lab, "squeue")["jobs"]
    assert running["derived_exit_code"]["return_code"] == number(3)
    assert running["billable_tres"] == number(2.0)
    assert running["job_resources"]["nodes"]["allocation"][0]["cpus"] == {"count": 2, "used": 1}
    [step] = document(lab, "squeue", "-s", f"{job}.1")["steps"]
    assert (step["id"], step["time"]["limit"]["infinite"]) == (f"{job}.1", True)
    assert step["tres"]["allocation"].startswith("cpu=1,")

    lab.open_gate()
    lab.wait_done(job)
    [ended] = document(lab, "sacct", "-j", job)["jobs"]
    assert (ended["stdout"], ended["stdout_expanded"].split("/")[-1]) == ("out-%j", f"out-{job}")
    assert (ended["exit_code"]["status"], ended["derived_exit_code"]["status"]) == (["SUCCESS"], ["ERROR"])
    assert {"type": "cpu", "name": "", "id": 1, "count": 2} in ended["tres"]["allocated"]
    pair = ended["steps"][1]
    assert pair["nodes"]["list"] == ["n1"]
    least, most = ({each["type"]: each for each in pair["tres"]["requested"][side]}
                   for side in ("min", "max"))
    assert least["mem"]["count"] <= most["mem"]["count"] and most["mem"]["node"] == "n1"


def test_the_cluster(lab):
    lab.run("scontrol", "create", "reservation", "ReservationName=class", "StartTime=now+1day", "Duration=60",
            "Users=nobody", "Nodes=n2")
    try:
        [reservation] = document(lab, "scontrol", "show", "reservation")["reservations"]
    finally:
        lab.run("scontrol", "delete", "ReservationName=class")
    assert (len(reservation), reservation["users"], reservation["node_list"]) == (19, "nobody", "n2")
    assert reservation["end_time"]["number"] - reservation["start_time"]["number"] == 3600
    [node] = document(lab, "scontrol", "show", "node", "n1")["nodes"]
    assert (len(node), node["energy"]["current_watts"]) == (57, UNSET)
    [group] = document(lab, "sinfo", "-p", "short")["sinfo"]
    assert (group["nodes"]["hostnames"], group["cpus"]["total"]) == (["n1", "n2", "n3"], 12)
    assert document(lab, "scontrol", "show", "partition", "short")["partitions"] == [group["partition"]]
    assert document(lab, "scontrol", "ping")["pings"][0]["responding"]
    assert document(lab, "sdiag")["statistics"]["bf_exit"]["state_changed"] == 0


def test_a_long_list_is_sorted_through_a_file(lab, tmp_path):
    """Long arguments make a few jobs fill several pages, and more memory than the listing may use."""
    script = tmp_path / "script"
    script.write_text("#!/bin/sh\n")
    jobs = [lab.submit("-H", script, "a" * 60000) for _ in range(80)]
    lab.run("scancel", *jobs[::-2])
    names = ",".join(map(str, jobs))
    for command in ["sacct", "-j", names], ["squeue", "-t", "all", "-S", "i", "-j", names]:
        listed = document(lab, *command, env={"TMPDIR": str(tmp_path)})["jobs"]
        assert [each["job_id"] for each in listed] == list(map(int, jobs))
    assert not list(tmp_path.glob("rota-listing-*"))
    assert "set TMPDIR" in lab.refusal("sacct", "--json", "-j", names, env={"TMPDIR": str(tmp_path / "none")})
