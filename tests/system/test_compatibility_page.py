"""Tests the manual's page on compatibility against the commands."""
import subprocess

from harness import BIN, ROOT


def test_the_compatibility_page_is_current():
    made = subprocess.check_output([ROOT / "scripts/manual/compatibility.py", BIN], encoding="utf-8",
                                   env={"PATH": "/usr/bin:/bin", "PYTHONDONTWRITEBYTECODE": "1"})
    assert made == (ROOT / "docs/compatibility.md").read_text(encoding="utf-8"), \
        "run: scripts/manual/compatibility.py build/bin >docs/compatibility.md"
