"""Tests `rota logs`, `wait`, `usage`, `report` and `top`."""
import csv
import json
import os
import pty
import re
import shlex
from pathlib import Path

from harness import wait_until


def test_logs_follow_a_job_from_before_its_start_and_through_a_restart(lab):
    job = lab.submit("-H", "-e", "err", "--wrap", f"echo one; {lab.gate}; echo two; echo trouble >&2")
    assert "--follow" in lab.refusal("rota", "logs", job)
    with lab.start("rota", "logs", "-f", job) as follower:
        lab.run("scontrol", "release", job)
        assert follower.stdout.readline() == "one\n"
        lab.kill("controller")
        lab.up().open_gate()
        assert follower.communicate() == ("two\n", "trouble\n")
    assert lab.run("rota", "logs", "--stderr", job) == "trouble"


def test_logs_are_whole_however_long_and_can_start_near_the_end(lab):
    job = lab.submit("--wrap", "seq 200000")
    expected = lab.output_of(job)
    assert lab.run("rota", "logs", job) + "\n" == expected
    assert lab.run("rota", "logs", "-n", "2", job) == "199999\n200000"


def test_an_arrays_lines_are_marked_with_their_task(lab):
    job = lab.submit("-a", "1-3", "--wrap", "printf 'task %s' $SLURM_ARRAY_TASK_ID")
    lines = lab.run("rota", "logs", "-f", job).splitlines()
    assert sorted(lines) == [f"{job}_{n}: task {n}" for n in (1, 2, 3)]
    assert lab.run("rota", "logs", f"{job}_2") == "task 2"


def test_a_log_is_read_with_its_owners_rights(lab, users):
    owner = lab.as_user(users[0], groups=[4242])
    private, shared = lab.root / "private", lab.root / "shared"
    private.touch(0o600)
    shared.mkdir()
    os.chown(shared, 0, 4242)
    shared.chmod(0o770)
    relinked = owner.submit("-o", "out", "--wrap", f"ln -sf {private} out")
    in_group = owner.submit("-o", shared / "out", "--wrap", "echo ours")
    lab.wait_done(relinked, in_group)
    assert "Permission denied" in owner.refusal("rota", "logs", relinked)
    assert owner.run("rota", "logs", in_group) == "ours"


def test_a_login_node_gets_the_logs_and_findings_of_a_joined_node(make_cluster):
    cluster = make_cluster().listen()
    cluster.join("worker")
    login = cluster.join("door", "--login")
    job = login.submit("--wrap", "echo from $SLURMD_NODENAME; exit 1")
    assert login.run("rota", "logs", "-f", job) == "from worker"
    assert "| from worker" in login.run("rota", "why", job)


def test_wait_draws_a_bar_and_ends_with_the_highest_status(lab):
    array = lab.submit("-a", "1-3", "--wrap", f"{lab.gate}; exit $((SLURM_ARRAY_TASK_ID - 1))")
    screen, terminal = pty.openpty()
    with lab.start("rota", "wait", stderr=terminal) as waiter:
        assert b"0/3" in wait_until(lambda: b"/" in (drawn := os.read(screen, 4096)) and drawn)
        lab.open_gate()
        assert waiter.communicate()[0] == f"1 completed, 2 failed. See `rota why {array}`.\n"
    os.close(screen)
    os.close(terminal)
    assert waiter.returncode == 2
    assert lab.run("rota", "wait", "-q", f"{array}_1") == ""


def test_usage_has_a_jobs_processes_while_it_runs_and_its_figures_afterwards(lab):
    job = lab.submit("--mem=200", "--wrap", f"x=$(head -c 20M /dev/zero | tr '\\0' x); echo up; {lab.gate}")
    lab.wait_text(f"slurm-{job}.out")

    def usage(*options):
        return json.loads(lab.run("rota", "usage", "--json", job, *options))
    wait_until(lambda: len(usage()["series"]) >= 2)
    (script,) = usage("--processes")["live"]
    assert max(process["rss_bytes"] for process in script["tree"]) > 20 << 20
    lab.open_gate()
    lab.wait_done(job)
    assert 20 << 20 < usage()["memory_peak_bytes"] < usage()["memory_limit_bytes"] == 200 << 20
    assert "0 to 200 MiB" in lab.run("rota", "usage", job)
    assert "has no attempt 2" in lab.refusal("rota", "usage", "--attempt=2", job)


def test_a_report_groups_jobs_and_its_csv_holds_no_formula(lab):
    lab.wait_done(lab.submit("-J", '=cmd("x")', "-a", "1-2", "--wrap", "true"),
                  lab.submit("-J", "plain", "-p", "gpuq", "--gres=gpu:1", "--wrap", "false"))
    rows = list(csv.DictReader(lab.run("rota", "report", "--by=name", "--csv").splitlines()))
    assert sorted((row["name"], row["jobs"], row["failed"]) for row in rows) == [
        ("'=cmd(\"x\")", "2", "0"), ("plain", "1", "1")]
    report = json.loads(lab.run("rota", "report", "--by=partition", "--json"))
    had_gpus = {row["partition"]: row["gpu_hours"] > 0 for row in report["rows"]}
    assert had_gpus == {"regular": False, "gpuq": True}
    assert report["total"]["jobs"] == 3
    assert "No job" in lab.run("rota", "report", "--since=now-2days", "--until=now-1days")
    assert "choose user" in lab.refusal("rota", "report", "--by=colour", status=2)


def test_a_report_by_job_shows_the_largest(lab):
    large = lab.submit("-p", "gpuq", "--gres=gpu:1", "--wrap", "sleep 0.1")
    lab.wait_done(large, lab.submit("-a", "1-22", "--wrap", "true"))
    _, _, *rows, more, total = lab.run("rota", "report", "--by=job").splitlines()
    assert len(rows) == 20 and rows[0].split()[0] == str(large)
    assert "3 smaller" in more and total.split()[:2] == ["Total", "23"]
    assert len(lab.run("rota", "report", "--by=job", "--all").splitlines()) == 26


class Screen:
    """Runs a command in a tmux server of its own."""

    def __init__(self, cluster, *command):
        self.cluster = cluster
        script = shlex.join(command) + "; echo left with $?; read line"
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, script)

    def tmux(self, *words):
        return self.cluster.run("tmux", "-u", "-f", "/dev/null", "-S", self.cluster.root / "tmux", *words,
                                env={"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"})

    def shows(self, *texts):
        """Waits until the screen shows all the texts, and returns the screen's lines."""
        def look():
            content = self.tmux("capture-pane", "-p")
            return all(text in content for text in texts) and content.splitlines()
        return wait_until(look, texts)

    def press(self, key):
        self.tmux("send-keys", key)
        return self


def test_top_goes_from_the_queue_to_a_job_and_follows_a_resize(lab):
    job = lab.submit("-J", "a\033]2;b\a", "-c", "2", "--wrap", rf"printf 'hello \033[2J\n'; {lab.gate}")
    held = lab.submit("-H", "--wrap", "true")
    lab.wait_text(f"slurm-{job}.out")
    screen = Screen(lab, "rota", "top")
    try:
        assert "q quit" in screen.shows("1 waiting, 1 running", "a?]2;b?", "JobHeldUser", "q quit")[23]
        assert re.search(r"RUNNING +\d+\.\d/2 +\d+M ", "".join(screen.shows("/2 ")))
        screen.press("Enter").shows(f"Job {job} ", "of memory in use", "COMMAND")
        screen.press("l").shows("hello ?[2J")
        screen.press("n").shows("mixed", "g1")
        screen.press("Left").press("Down").press("w").shows(f"scontrol release {held}")
        for columns, rows in ((120, 40), (10, 3), (60, 12)):
            screen.tmux("resize-window", "-x", columns, "-y", rows)
            wait_until(lambda: "".join(screen.shows("Esc")[rows - 1:]).startswith("Esc"))
        screen.press("q").shows("left with 0")
    finally:
        screen.tmux("kill-server")
    assert "needs a terminal" in lab.refusal("rota", "top", status=2)


def test_the_bulk_of_a_long_log_on_this_host_does_not_pass_through_the_controller(lab):
    job = lab.submit("--wrap", "seq 3; head -c 8000000 /dev/zero | tr '\\0' x")
    lab.wait_done(job)

    def controller_bytes():
        return int(Path(f"/proc/{lab.pid('controller')}/io").read_text().split("wchar:")[1].split()[0])

    before = controller_bytes()
    assert lab.run("rota", "logs", "-n", "3", job) == "2\n3\n" + "x" * 8000000
    assert controller_bytes() - before < 4000000
