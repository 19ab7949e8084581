"""Tests the dashboard in headless Chromium, against a real cluster."""
import contextlib
import json
import re

import pytest

import browser
from gpus import H100, Nvml
from harness import wait_until
from web import Server

MARKUP = "<img src=x onerror=window.hit=1><b>bold</b>"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if browser.obstacle():
        pytest.skip(browser.obstacle())
    started = browser.Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@contextlib.contextmanager
def signed_in(chromium, cluster):
    with Server(cluster) as server:
        chromium.emulate()
        chromium.open(server.url)
        chromium.wait_text("Overview", "h1")
        yield server
        errors = chromium.errors()
        chromium.open("about:blank")
        assert not errors


@pytest.fixture
def server(chromium, lab):
    with signed_in(chromium, lab) as started:
        yield started


@pytest.fixture
def page(chromium, server):
    return chromium


def curve(page, title):
    """Returns the heights of a chart's points, as parts of the chart's own height."""
    return page.evaluate("""[...[...document.querySelectorAll('.card:not([hidden]):has(.plot)')]
        .find(card => card.querySelector('h2').textContent === arguments[0])?.querySelector('.line')
        ?.getAttribute('d').matchAll(/ ([0-9]+)/g) ?? []].map(match => 1 - match[1] / 1000)""", title)


def wait_tasks(server, array, **counts):
    wait_until(lambda: server.get(f"/jobs/{array}")["tasks"] == counts, counts)


def wait_buttons(page, *labels):
    wait_until(lambda: page.text("main .end button").splitlines() == list(labels), labels)


def test_a_job_is_followed_from_waiting_to_done(lab, server, page):
    first = lab.submit("-H", "-J", "prepare", "--wrap", "true")
    job = lab.submit("-J", "train", "-d", f"afterok:{first}", "--wrap",
                     "srun -J warm-up true; echo one; "
                     f"until [ -e more ]; do sleep 0.05; done; echo two; {lab.gate}")
    assert "token" not in page.evaluate("location.href")
    page.click("Jobs")
    page.click("train")
    page.wait_text("Dependency", ".findings")
    wait_until(lambda: "prepare" in page.evaluate("document.querySelector('.graph')?.textContent ?? ''"))
    assert page.text("h1 + .badge") == "Waiting" and page.evaluate("location.pathname") == f"/jobs/{job}"
    lab.run("scontrol", "release", first)
    page.wait_text("one", ".log")
    page.emulate(375, 667)
    assert page.evaluate("document.querySelector('.log').getBoundingClientRect().bottom") <= 667
    points = wait_until(lambda: len(curve(page, "CPUs")))
    (lab.work / "more").touch()
    page.wait_text("one\ntwo", ".log")
    wait_until(lambda: len(curve(page, "CPUs")) > points)
    page.wait_text("warm-up", "table")
    lab.open_gate()
    page.wait_text("Completed", "h1 + .badge")


def test_a_job_is_held_released_cancelled_and_requeued(lab, server, page):
    job = lab.submit("--begin", "now+1hour", "--wrap", lab.gate)
    page.open(f"{server.origin}/jobs/{job}")
    page.wait_text("Its start at", ".facts")
    page.click("Hold")
    page.wait_text("Held", "h1 + .badge")
    page.click("Release")
    page.wait_text("Waiting", "h1 + .badge")
    job = lab.submit("--wrap", lab.gate)
    lab.wait_state(job, "RUNNING")
    page.open(f"{server.origin}/jobs/{job}")
    page.click("Requeue")
    page.confirm("Requeue the job")
    page.wait_text("Attempts")
    page.click("Cancel")
    page.confirm("Cancel the job")
    lab.wait_state(job, "CANCELLED")


def test_markup_stays_text_and_is_found_by_keyboard(lab, server, page):
    job = lab.submit("-J", MARKUP, "--comment", MARKUP, "-o", "out", "--wrap", f"echo '{MARKUP}'; false")
    array = lab.submit("-a", "1-4", "--wrap", "[ $SLURM_ARRAY_TASK_ID != 3 ]")
    lab.wait_done(job, array)
    page.press("/")
    page.wait_text("4 of 4")
    page.click("1 failed")
    page.wait_text(f"{array}_3")
    page.press("/onerror")
    wait_until(lambda: page.text("tbody td:nth-child(2)") == MARKUP)
    assert page.evaluate("location.search") == "?q=onerror"
    page.press(browser.TAB + "j" + browser.ENTER)
    for place in "h1", ".log", ".findings", ".facts":
        page.wait_text(MARKUP, place)
    assert not page.evaluate("window.hit || document.querySelector('main img, main b')")


def test_every_page_fits_a_phone_in_the_dark_and_an_absent_controller_is_told(lab, server, page):
    lab.wait_done(lab.submit("-J", "long" * 40, "--wrap", "true"))
    page.emulate(375, 700, "dark")
    for link, text in [("Nodes", "g1"), ("Pools", "No pools"), ("Usage", "Mean wait"), ("Jobs", "long"),
                       ("long", "Details"), ("Overview", "4 of 4 in service"), ("g1", "Holder")]:
        page.click(link)
        wait_until(lambda: text in page.evaluate("document.querySelector('main').textContent"), text)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        assert page.evaluate("[...document.querySelectorAll('.card th')].every(e => e.offsetWidth)")
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
    lab.kill("controller")
    page.click("Nodes")
    page.wait_text("The controller is away", "#banner")
    lab.up()
    wait_until(lambda: not page.text("#banner"))


def test_long_names_leave_the_columns_and_the_log_in_view_on_a_phone(make_cluster, chromium):
    node, page = "node-" + "w" * 50, chromium
    cluster = make_cluster(f"NodeName={node} CPUs=2\nPartitionName=all Nodes=ALL Default=YES\n").up()
    job = cluster.submit("-J", "a\u202eb" + "W" * 200, "--wrap", f"echo hello; {cluster.gate}")
    with signed_in(page, cluster) as server:
        page.emulate(375, 667)
        page.click("Nodes")
        page.wait_text(node, "tbody")
        assert page.evaluate("document.querySelector('td').offsetWidth") < 375 / 2
        page.open(f"{server.origin}/jobs/{job}")
        page.wait_text("hello", ".log")
        assert page.evaluate("document.querySelector('.log').getBoundingClientRect().bottom") <= 667
        assert "a\ufffdb" in page.text("h1")


def test_a_second_user_is_offered_nothing_and_two_tabs_agree(users, lab, server, page):
    alice, bob = (lab.as_user(user) for user in users)
    job = alice.submit("--wrap", f"echo s3cret; {lab.gate}")
    lab.wait_text(f"slurm-{job}.out")
    first_tab = page.command("/window", method="GET")
    page.open(f"{server.origin}/jobs/{job}")
    wait_buttons(page, "Requeue", "Cancel")
    page.command("/window", handle=page.command("/window/new")["handle"])
    page.open(server.origin)
    page.click("Sign out")
    page.wait_text("Sign in")
    page.evaluate("document.querySelector('input').value = arguments[0]",
                  f"{server.origin}/?token={bob.run('rota', 'api-token')}")
    page.click("Sign in")
    page.wait_text(users[1].pw_name, "#user")
    page.command("/window", method="DELETE")
    page.command("/window", handle=first_tab)
    page.wait_text(users[1].pw_name, "#user")
    page.wait_text("its owner", ".trouble")
    assert "s3cret" not in page.text() and not page.text("main button")
    page.open(f"{server.origin}/nodes/n1")
    page.wait_text("CPUs held")
    assert not page.text("main button")


def test_each_action_on_an_array_touches_the_tasks_that_it_counts(lab, server, page):
    array = lab.submit("-a", "1-12%2", "--wrap", f"""echo >>runs$SLURM_ARRAY_TASK_ID
        case $SLURM_ARRAY_TASK_ID in 2|3|5) exit 1;; [1-6]) exit 0;; esac; {lab.gate}""")
    wait_tasks(server, array, COMPLETED=3, FAILED=3, RUNNING=2, PENDING=4)
    page.open(f"{server.origin}/jobs/{array}")
    wait_buttons(page, "Run the 3 failed again", "Hold 4 waiting", "Requeue 3 failed", "Cancel 6 unfinished")
    page.wait_text("Its array's throttle", ".facts")

    page.click("Hold 4")
    page.click("Release 4 held", count=2)
    page.click("Requeue 3")
    wait_until(lambda: re.search("Tasks 2(-|, )3, 5 of", page.text("dialog")))
    page.confirm("Requeue 3 tasks")
    wait_tasks(server, array, COMPLETED=3, RUNNING=2, PENDING=7)
    wait_buttons(page, "Hold 3 waiting", "Release 4 held", "Cancel 9 unfinished")
    page.click("Release 4")
    wait_buttons(page, "Hold 7 waiting", "Cancel 9 unfinished")

    page.click("Waiting")
    page.click("Cancel 7 waiting")
    page.confirm("Cancel 7 tasks")
    wait_tasks(server, array, COMPLETED=3, RUNNING=2, CANCELLED=7)
    wait_until(lambda: len(list(lab.work.glob("runs*"))) == 8)
    assert {server.get(f"/jobs/{array}_{task}")["attempt"] for task in (1, 4, 6, 7, 8)} == {1}

    page.click("All")
    page.click("Requeue 5 started")
    page.wait_text("This kills 2 running tasks", "dialog")
    page.confirm("Leave it")
    page.click("Cancel 2 unfinished")
    page.confirm("Cancel 2 tasks")
    wait_tasks(server, array, COMPLETED=3, CANCELLED=9)
    assert {runs.read_text() for runs in lab.work.glob("runs*")} == {"\n"}


def test_an_action_does_what_its_question_said_though_the_job_has_changed(lab, server, page):
    array = lab.submit("-a", "1-3", "--wrap", f"[ -e again ] || exit 0; {lab.gate}")
    lab.wait_done(array)
    (lab.work / "again").touch()
    page.open(f"{server.origin}/jobs/{array}")
    page.click("Requeue 3 started")
    page.wait_text("This repeats 3 tasks", "dialog")
    lab.run("scontrol", "requeue", f"{array}_2")
    lab.wait_state(f"{array}_2", "RUNNING")
    page.confirm("Requeue 3 tasks")
    wait_tasks(server, array, RUNNING=3)
    assert lab.accounted(f"{array}_2", "state", "-XD") == ["COMPLETED", "RUNNING"]

    job = lab.submit("-H", "--wrap", lab.gate)
    page.open(f"{server.origin}/jobs/{job}")
    page.click("Cancel")
    page.wait_text("Cancel the job", "dialog")
    lab.run("scontrol", "release", job)
    lab.wait_state(job, "RUNNING")
    page.confirm("Cancel the job")
    lab.wait_state(job, "CANCELLED")

    page.click("Run again")
    page.wait_text("Options", "dialog")
    page.press("-H --comment='two words'" + browser.ENTER)
    wait_until(lambda: lab.run("squeue", "-h", "-t", "PD", "-o", "%k") == "two words")


def test_release_asks_before_it_touches_more_than_it_said(lab, server, page):
    array = lab.submit("-a", "1-5", "--begin", "now+1hour", "--wrap", "true")
    lab.run("scontrol", "hold", f"{array}_1")
    page.open(f"{server.origin}/jobs/{array}")
    wait_buttons(page, "Hold 4 waiting", "Release 1 held", "Cancel 5 unfinished")
    # From here on only actions get an answer, so the page stays as it is.
    page.evaluate("void ((real) => window.fetch = (address, options) =>"
                  " options.method ? real(address, options) : new Promise(() => window.stuck = true))(fetch)")
    wait_until(lambda: page.evaluate("window.stuck"))
    lab.run("scontrol", "hold", f"{array}_[2-3]")
    page.click("Release 1 held")
    page.wait_text("Release 3 held tasks?", "dialog")
    page.confirm("Release 3 tasks")
    wait_until(lambda: "release" not in server.get(f"/jobs/{array}")["actions"])


def test_a_large_arrays_findings_are_not_read_at_each_change(lab, server, page):
    array = lab.submit("-H", "-a", "1-2000", "--wrap", "true")
    page.open(f"{server.origin}/jobs/{array}")
    page.wait_text("Held", ".findings")
    # The findings are also read once a minute, so the page's clock is stopped.
    page.evaluate("void ((now) => Date.now = () => now)(Date.now()), performance.clearResourceTimings()")
    for task in 1, 2:
        lab.run("scancel", f"{array}_{task}")
        page.wait_text(f"Release {2000 - task:,} held", ".actions")
    page.wait_text("2 of 2,000")
    assert page.evaluate("performance.getEntries().filter(e => e.name.endsWith('/why')).length") <= 1


def test_the_failed_tasks_run_again_with_the_advice(lab, server, page):
    array = lab.submit("-a", "1-6", "--mem=100", "--wrap", """[ $((SLURM_ARRAY_TASK_ID % 2)) = 0 ] ||
        [ $SLURM_MEM_PER_NODE != 100 ] || exec /usr/bin/python3 -c 'import time; x = b"x" * (300 << 20)
time.sleep(600)'""")
    wait_tasks(server, array, COMPLETED=3, OUT_OF_MEMORY=3)
    advice = json.loads(lab.run("rota", "why", array, "--json"))["rerun"]["options"]
    assert advice[0].startswith("--mem=")
    page.open(f"{server.origin}/jobs/{array}")
    page.click("Run the 3 failed again")
    page.wait_text("Tasks 1, 3, 5 of", "dialog")
    assert page.evaluate("document.querySelector('dialog input').value") == " ".join(advice)
    page.confirm("Run 3 tasks again")
    wait_until(lambda: server.get("/jobs")["total"] == 2)
    again = server.get("/jobs")["jobs"][0]["job"]
    wait_tasks(server, again, COMPLETED=3)
    assert [task["job"] for task in server.get(f"/jobs/{again}/tasks")["jobs"]] == [
        f"{again}_{task}" for task in (1, 3, 5)]


@pytest.mark.parametrize("cgroups", ["v2", "v1", "none"])
def test_a_jobs_charts_follow_its_gpu_and_its_memory(make_cluster, chromium, tmp_path, cgroups):
    nvml = Nvml(tmp_path, [H100])
    cluster = make_cluster("NodeName=g1 CPUs=2 Gres=gpu:1\nPartitionName=all Nodes=ALL Default=YES\n")
    cluster.env.update(nvml.env, ROTA_CGROUPS=cgroups)
    job = cluster.up().submit("--gpus=1", "--wrap", f"echo $$ >pid; {cluster.gate}")
    nvml.set(0, processes=[(int(cluster.wait_text("pid")), 20480, 75)], busy=75, watts=500)
    with signed_in(chromium, cluster) as server:
        chromium.open(f"{server.origin}/jobs/{job}")
        wait_until(lambda: any(0.6 < height < 0.9 for height in curve(chromium, "GPUs")))
        wait_until(lambda: 0.25 in curve(chromium, "GPU memory"))
        wait_until(lambda: any(curve(chromium, "Memory")) and any(curve(chromium, "CPUs")))


def test_the_gpus_lead_to_a_node_that_is_drained_and_resumed(make_cluster, chromium, tmp_path):
    nvml, page = Nvml(tmp_path, [H100] * 3), chromium
    cluster = make_cluster("NodeName=g1 CPUs=4 Gres=gpu:3\nPartitionName=all Nodes=ALL Default=YES\n")
    cluster.env.update(nvml.env)
    job = cluster.up().submit("-J", MARKUP, "--gpus=1", "--wrap", f"echo $$ >pid; {cluster.gate}")
    nvml.set(0, processes=[(int(cluster.wait_text("pid")), 20480, 75)], busy=75, sm=60, watts=500)
    nvml.set(2, remap_failed=1)
    with signed_in(chromium, cluster) as server:
        user = server.get("/me")["user"]
        page.wait_text("1 held, 1 unavailable", ".model")
        assert page.text(".model .figure").split() == ["1", "free", "of", "3"]
        assert page.text(".holders a").split() == [user, "1"]
        page.click("g1", ".gpu-map a")
        for text in f"{user} {job} {MARKUP}", "75% busy, SM 60%", "20 GiB of 80 GiB", "Free", "Faulty", " W":
            page.wait_text(text, "tbody")
        page.click("Drain")
        page.wait_text("Its 1 job will run on", "dialog")
        page.press("<b>fan</b>" + browser.ENTER)
        page.wait_text("Draining", "h1 + .badge")
        page.wait_text("Unavailable", "tbody")
        assert cluster.run("sinfo", "-h", "-o", "%E").startswith("<b>fan</b>")
        assert server.get("/gpus")["models"] == [{"model": H100, "free": 0, "held": 1, "unavailable": 2}]
        page.click("Resume")
        page.confirm("Resume the node")
        wait_until(lambda: page.text(".with-aside .badge").splitlines() == ["In service", "Draining"])
        assert "<b>fan</b>" in page.text(".with-aside")
        assert not page.evaluate("window.hit || document.querySelector('main img, main b')")


def test_the_trouble_with_a_log_is_told_while_it_lasts(lab, server, page):
    job = lab.submit("-w", "n1", "-o", "out", "--wrap", f"echo hello; {lab.gate}")
    page.open(f"{server.origin}/jobs/{job}")
    page.wait_text("hello", ".log")
    (lab.work / "out").rename(lab.work / "moved")
    page.wait_text("out on n1", ".trouble")
    (lab.work / "moved").rename(lab.work / "out")
    wait_until(lambda: not page.text(".trouble"))
    lab.kill("agent-n1")
    page.wait_text("n1", ".trouble")
    lab.up()
    wait_until(lambda: not page.text(".trouble"))


def test_the_search_follows_the_address_and_a_wrong_address_is_explained(lab, server, page):
    array = lab.submit("-a", "1-15", "--wrap", "[ $SLURM_ARRAY_TASK_ID -le 3 ]")
    lab.wait_done(array)
    page.open(f"{server.origin}/jobs?q={array}_7")
    wait_until(lambda: page.text("tbody td:first-child") == f"{array}_7")
    page.click("Jobs")
    page.click("12 failed")
    assert page.evaluate("document.querySelector('input').value") == ""
    page.wait_text("2 more failed")
    for address, text in [("/jobs/%E0%A4%A", "stands for no character"), ("/jobs/x", "the job id"),
                          ("/jobs?offset=x", "whole number"), ("/nowhere", "no page /nowhere"),
                          ("/nodes/n9", "no node"), ("/jobs/999", "no job 999")]:
        page.open(server.origin + address)
        wait_until(lambda: text in page.text().lower(), text)


def test_usage_leads_down_to_the_jobs_that_wasted_most(lab, server, page):
    small, large = (lab.submit("-J", f"idle{cpus}", "-c", cpus, "--wrap", "sleep 0.3") for cpus in (1, 4))
    lab.wait_done(small, large)
    rows = server.get("/report?by=job")["rows"]
    most = max(rows, key=lambda row: row["cpu_hours_wasted"])["job"]
    page.click("Usage")
    page.click("Wasted", "th a")
    page.wait_text("Wasted", "th[aria-sort]")
    assert page.evaluate("document.querySelectorAll('.bars').length") >= 2
    page.click(server.get("/me")["user"], "td a")
    page.wait_text("idle4")
    assert page.text("tbody td:first-child a").splitlines()[0] == most and "Total" in page.text("tfoot")


def test_the_percentage_of_waste_leaves_out_running_jobs(lab, server, page):
    lab.wait_state(lab.submit("-p", "gpuq", "-c", 8, "--wrap", lab.gate), "RUNNING")
    lab.wait_done(lab.submit("--wrap", "sleep 0.3"))
    total = lab.run("rota", "report").splitlines()[-1]
    page.click("Usage")
    page.wait_text("Total", "tfoot")
    assert page.text("tfoot .part").split() == re.findall(r"\d+%", total)


def test_a_heterogeneous_job_shows_its_parts_and_is_cancelled_whole(lab, server, page):
    script = f"#!/bin/sh\n#SBATCH -c1\n#SBATCH hetjob\n#SBATCH -c2\necho both; {lab.gate}\n"
    job = server.post("/jobs", {"script": script, "options": {"chdir": str(lab.work)}}).json["job"]
    for word, rows in (job, [f"{job}+1", f"{job}+0"]), (f"{job}%2B0", [f"{job}+0"]):
        assert [row["job"] for row in server.get(f"/jobs?q={word}")["jobs"]] == rows
    page.open(f"{server.origin}/jobs/{job}+1")
    page.wait_text("Running", "h1 + .badge")
    assert not page.text("main button")
    page.click("The whole job")
    page.wait_text("both", ".log")
    page.wait_text(f"{job}+1", "table")
    page.click("Cancel")
    page.wait_text("with its 2 parts", "dialog")
    page.confirm("Cancel the job")
    wait_tasks(server, job, CANCELLED=2)
