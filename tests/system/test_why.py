"""Tests how `rota why` explains waits, failures and waste."""
import json

from harness import wait_until

SPIN = "sh -c 'until [ -e gate ]; do :; done'"


def findings(cluster, job):
    """Returns the job's findings by their codes, each as one text."""
    found = json.loads(cluster.run("rota", "why", job, "--json"))["findings"]
    return {each["code"]: " ".join([each["text"], each["advice"], *each["details"]]) for each in found}


def test_a_wait_names_the_jobs_in_the_way_and_a_change_that_works(lab):
    blocker = lab.submit("-p", "gpuq", "--gres=gpu:1", "-t", "10", "--wrap", lab.gate)
    lab.wait_state(blocker, "RUNNING")
    waiter = lab.submit("-p", "gpuq", "--gres=gpu:2", "--wrap", "true")
    words = findings(lab, waiter)["resources"]
    assert "1 of 1 node is short of GPUs (1 free): g1" in words
    assert f"Job {blocker} holds 1 GPU on g1" in words
    lab.run(*words.split("`")[1].split())
    lab.wait_state(waiter, "COMPLETED")


def test_a_shorter_time_limit_is_advised_where_it_would_fill_a_gap(lab):
    lab.wait_state(lab.submit("-p", "gpuq", "--gres=gpu:1", "-t", "20", "--wrap", lab.gate), "RUNNING")
    wide = lab.submit("-p", "gpuq", "--gres=gpu:2", "-t", "20", "--wrap", "true")
    long = lab.submit("-p", "gpuq", "--gres=gpu:1", "-t", "60", "--wrap", "true")
    words = findings(lab, long)["priority"]
    assert f"is job {wide}" in words and "TimeLimit=00:1" in words
    lab.run(*words.split("`")[1].split())
    lab.wait_state(long, "COMPLETED")


def test_every_reason_is_given_at_once(lab):
    lab.run("scontrol", "update", "NodeName=g1", "State=DRAIN", "Reason=fan")
    first = lab.submit("-H", "--wrap", "true")
    job = lab.submit("-H", "-d", f"afterok:{first}", "--begin=now+1hour", "-p", "gpuq", "--wrap", "true")
    found = findings(lab, job)
    assert list(found) == ["held", "begin_time", "dependency", "node_unavailable"]
    assert "drained (fan): g1" in found["node_unavailable"]


def test_advice_on_one_waiting_task_names_that_task_alone(lab):
    array = lab.submit("-H", "-a", "1-100000", "--wrap", "true")
    assert f"`scontrol release {array}_7`" in findings(lab, f"{array}_7")["held"]
    assert "has 100000 tasks waiting" in lab.run("rota", "why", array)


def test_a_broken_chain_is_followed_to_its_root(lab):
    chain = [lab.submit("-H", "--wrap", "echo the cause >&2; exit 3")]
    for _ in range(3):
        chain.append(lab.submit("-d", f"afterok:{chain[-1]}", "--wrap", "true"))
    lab.run("scontrol", "release", chain[0])
    lab.wait_done(chain[0])
    assert f"job {chain[0]} failed with exit status 3" in findings(lab, chain[-1])["dependency"]
    assert "| the cause" in findings(lab, chain[0])["exit_status"]
    assert json.loads(lab.run("rota", "why", chain[0], "--json"))["waited"]["held_s"] > 0


def test_a_failed_step_is_named_in_a_job_that_completed(lab):
    job = lab.submit("--wrap", "srun true; srun -J solver sh -c 'exit 4'; true")
    lab.wait_state(job, "COMPLETED")
    assert f"Step {job}.1 (solver) exited with status 4" in findings(lab, job)["exit_status"]


def test_with_no_job_named_only_those_that_need_attention_are_shown(lab):
    assert "no jobs" in lab.run("rota", "why")
    lab.wait_done(lab.submit("--wrap", "true"))
    assert "Nothing needs attention in your 1 job" in lab.run("rota", "why")
    crashed = lab.submit("--wrap", "kill -SEGV $$")
    array = lab.submit("-a", "1-4", "--wrap", "[ $SLURM_ARRAY_TASK_ID -le 2 ]")
    lab.wait_done(crashed, array)
    shown = json.loads(lab.run("rota", "why", "--json"))
    assert [(job["job"], each["code"], each.get("tasks")) for job in shown for each in job["findings"]] == [
        (str(crashed), "signal", None), (str(array), "exit_status", "3-4")]


def test_a_job_that_could_not_start_gives_the_path_and_the_cause(lab):
    (lab.work / "file").touch()
    job = lab.submit("-o", "file/out", "--wrap", "true")
    lab.wait_done(job)
    assert "Not a directory" in findings(lab, job)["cannot_start"]
    assert "there is no job 99" in lab.refusal("rota", "why", "99")


def test_users_text_reaches_no_terminal_raw(lab):
    job = lab.submit("-J", "a\033]0;b\a", "--wrap", r"printf '\033[2Jgone\n'; exit 1")
    lab.wait_done(job)
    for command in (["why", job], ["why", job, "--json"], ["usage", job], ["report", "--by=name"]):
        assert "\033" not in lab.run("rota", *command)
    assert "| ?[2Jgone" in lab.run("rota", "why", job)


def test_others_see_why_a_job_failed_but_not_what_it_wrote(lab, users):
    owner, other = (lab.as_user(user) for user in users)
    job = owner.submit("--wrap", "echo secret; exit 1")
    lab.wait_done(job)
    assert "secret" in findings(owner, job)["exit_status"]
    assert "secret" not in findings(other, job)["exit_status"]
    assert "its owner and the operators" in other.refusal("rota", "logs", job)


def test_starved_and_idle_jobs_are_found_while_they_run_and_afterwards(lab):
    # The workers are pinned, so that they crowd one CPU however many CPUs the machine has.
    pin = r"taskset -c $(grep -oP 'Cpus_allowed_list:\s*\K\d+' /proc/self/status)"
    starved = lab.submit("--wrap", f"for i in 1 2 3 4; do {pin} {SPIN} & done; wait")
    idle = lab.submit("-c", "4", "--wrap", "mkfifo pipe; read line <pipe")
    wait_until(lambda: "cpu_starved" in findings(lab, starved) and "cpu_idle" in findings(lab, idle))
    lab.open_gate()
    (lab.work / "pipe").write_text("go\n")
    lab.wait_done(starved, idle)
    assert "competed for 1 CPU" in findings(lab, starved)["cpu_starved"]
    assert "--cpus-per-task=1" in findings(lab, idle)["cpu_idle"]


def test_a_silent_node_is_named_rather_than_called_idle(lab):
    job = lab.submit("-w", "n2", "-c", "4", "--wrap", f"echo up; {lab.gate}")
    lab.wait_text(f"slurm-{job}.out")
    lab.kill("agent-n2")
    wait_until(lambda: "node n2 is not connected" in lab.run("rota", "why", job))
    lab.up()
