"""Tests the dashboard in headless Chromium, against a real cluster."""
import pytest

import browser
from harness import wait_until
from web import Server

MARKUP = "<img src=x onerror=window.hit=1><b>bold</b>"
POINTS = "Object.values(Chart.instances)[0]?.data.datasets[0].data.length ?? 0"


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    if browser.obstacle():
        pytest.skip(browser.obstacle())
    started = browser.Browser(tmp_path_factory.mktemp("chromium"))
    yield started
    started.close()


@pytest.fixture
def server(lab):
    with Server(lab) as started:
        yield started


@pytest.fixture
def page(chromium, server):
    chromium.emulate()
    chromium.open(server.url)
    chromium.wait_text("lab", "#cluster")
    yield chromium
    errors = chromium.errors()
    chromium.open("about:blank")
    assert not errors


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
    assert page.text(".badge") == "Waiting" and page.evaluate("location.pathname") == f"/jobs/{job}"
    lab.run("scontrol", "release", first)
    page.wait_text("one", ".log")
    points = wait_until(lambda: page.evaluate(POINTS))
    (lab.work / "more").touch()
    page.wait_text("one\ntwo", ".log")
    wait_until(lambda: page.evaluate(POINTS) > points)
    page.wait_text("warm-up", "table")
    lab.open_gate()
    page.wait_text("Completed", "h1 + .badge")


def test_a_job_is_held_released_cancelled_and_requeued(lab, server, page):
    job = lab.submit("--begin", "now+1hour", "--wrap", lab.gate)
    page.open(f"{server.origin}/jobs/{job}")
    page.click("Hold")
    page.wait_text("Held", "h1 + .badge")
    page.click("Release")
    page.wait_text("Waiting", "h1 + .badge")
    job = lab.submit("--wrap", lab.gate)
    lab.wait_state(job, "RUNNING")
    page.open(f"{server.origin}/jobs/{job}")
    page.click("Requeue")
    page.click("Requeue the job")
    page.wait_text("Attempts")
    page.click("Cancel")
    page.click("Cancel the job")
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
                       ("long", "Details"), ("Overview", "4 of 4 in service")]:
        page.click(link)
        wait_until(lambda: text in page.evaluate("document.querySelector('main').textContent"), text)
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate("getComputedStyle(document.documentElement).colorScheme") == "dark"
    lab.kill("controller")
    page.click("Nodes")
    page.wait_text("The controller is away", "#banner")
    lab.up()
    wait_until(lambda: not page.text("#banner"))


def test_a_second_user_can_neither_read_the_log_nor_cancel(users, lab, server, page):
    alice, bob = (lab.as_user(user) for user in users)
    job = alice.submit("--wrap", f"echo s3cret; {lab.gate}")
    lab.wait_text(f"slurm-{job}.out")
    page.click("Sign out")
    page.open(f"{server.origin}/jobs/{job}")
    page.wait_text("Sign in")
    page.evaluate("document.activeElement.value = arguments[0]", bob.run("rota", "api-token"))
    page.press(browser.ENTER)
    wait_until(lambda: "its owner" in page.evaluate("document.querySelector('.log')?.dataset.empty ?? ''"))
    page.click("Cancel")
    page.click("Cancel the job")
    page.wait_text("Cannot cancel it")
    assert "s3cret" not in page.text() and lab.queued(job, "%T") == "RUNNING"
