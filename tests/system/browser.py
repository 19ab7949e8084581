"""Drives headless Chromium through chromedriver's WebDriver protocol."""
import base64
import json
import os
import re
import shutil
import signal
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

from harness import TIMEOUT_S, wait_until

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
         "--hide-scrollbars",
         "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
TAB, ENTER = "\ue004", "\ue007"
# A page may move between two commands, so one script finds the element, checks that nothing covers it, and
# clicks it.
CLICK = """((selector, text, detail) => {
    const element = [...document.querySelectorAll(selector)].find(e => e.innerText.startsWith(text));
    if (!element?.checkVisibility() || element.closest('[aria-busy=true]')) return false;
    element.scrollIntoView({block: 'center'});
    const [box] = element.getClientRects();
    if (!element.contains(document.elementFromPoint(box.x + 2, box.y + box.height / 2))) return false;
    element.focus();
    element.dispatchEvent(new MouseEvent('click', {detail, bubbles: true, cancelable: true}));
    return true;
})(...arguments)"""
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def obstacle():
    present = shutil.which("chromium") and shutil.which("chromedriver")
    return None if present else "needs chromium and chromium-driver"


class Browser:
    def __init__(self, folder):
        log = Path(folder, "chromedriver.log")
        with log.open("w") as out:
            self.driver = subprocess.Popen(["chromedriver", "--port=0"], stdout=out, stderr=out,
                                           start_new_session=True)
        try:
            port = wait_until(lambda: re.search(r"successfully on port (\d+)\.", log.read_text()),
                              "chromedriver")[1]
            self.url = f"http://127.0.0.1:{port}/session"
            flags = [*FLAGS, f"--user-data-dir={folder}/profile",
                     *(["--no-sandbox"] if os.geteuid() == 0 else [])]
            self.url += "/" + self.command("", capabilities={"alwaysMatch": {
                "goog:chromeOptions": {"binary": shutil.which("chromium"), "args": flags},
                "goog:loggingPrefs": {"browser": "SEVERE"}}})["sessionId"]
        except BaseException:
            self.close()
            raise

    def close(self):
        os.killpg(self.driver.pid, signal.SIGKILL)
        self.driver.wait()

    def command(self, path, method="POST", **body):
        data = json.dumps(body).encode() if method == "POST" else None
        try:
            with DIRECT.open(urllib.request.Request(self.url + path, data, method=method),
                             timeout=TIMEOUT_S) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def open(self, url):
        self.command("/url", url=url)

    def emulate(self, width=1360, height=900, scheme="light"):
        self.command("/goog/cdp/execute", cmd="Emulation.setDeviceMetricsOverride",
                     params={"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.command("/goog/cdp/execute", cmd="Emulation.setEmulatedMedia",
                     params={"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def evaluate(self, expression, *arguments):
        return self.command("/execute/sync", script=f"return {expression}", args=arguments)

    def text(self, selector="main"):
        """Returns the text that a user sees in the element."""
        return self.evaluate("[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
                             ".map(e => e.innerText).join('\\n')", selector)

    def wait_text(self, text, selector="main"):
        wait_until(lambda: text in self.text(selector), f"{text!r} in {selector}")

    def click(self, text, selector="a, button", count=1):
        """With a count of 2, this is the second click of a double click, however long ago the first was."""
        wait_until(lambda: self.evaluate(CLICK, selector, text, count), f"something to click: {text!r}")

    def confirm(self, text):
        self.click(text, "dialog button")

    def press(self, keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.command("/actions", actions=[{"type": "key", "id": "keyboard", "actions": strokes}])

    def errors(self):
        """Returns the scripts' exceptions and the content security policy's refusals since the last call."""
        return [entry["message"]
                for entry in self.command("/se/log", type="browser") if entry["source"] != "network"]

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.command("/screenshot", method="GET")))
