"""`make gpu-check` itself, against stand-ins for NVML and PyTorch."""
import json
import os
import subprocess
import sys
import time

import pytest

from gpus import H100, Nvml
from harness import ROOT, process_state

CHECK = [sys.executable, ROOT / "tests/gpu/check.py"]


def with_torch(folder, uuids):
    (folder / "uuids").write_text(" ".join(uuids))
    # The stand-in cannot tell which devices a job may open, so none is hidden.
    return {**os.environ, "PYTHONPATH": str(ROOT / "tests/gpu/stand_in"), "TORCH_STAND_IN": str(folder),
            "ROTA_CGROUPS": "none"}


def test_the_check_skips_clearly_without_pytorch_or_a_gpu(tmp_path):
    env = with_torch(tmp_path, [])
    assert "skipped, because it needs a GPU" in subprocess.check_output(CHECK, env=env, text=True)
    (tmp_path / "torch.py").write_text("raise ImportError('no torch here')")
    said = subprocess.check_output(CHECK, env={**env, "PYTHONPATH": str(tmp_path)}, text=True)
    assert "skipped, because it needs PyTorch" in said and "no torch here" in said


def show_loads(nvml, folder, shown):
    """Gives the driver the loads that the living processes have described."""
    loads = {int(path.stem): json.loads(path.read_text()) for path in folder.glob("*.load")
             if process_state(path.stem)}
    for index in range(len(nvml.gpus)):
        own = {pid: load for pid, load in loads.items() if load["gpu"] == index}
        if own != shown.get(index):
            sm = max((load["sm"] * load["busy"] // 100 for load in own.values()), default=0)
            nvml.set(index, processes=[(pid, load["mib"], load["busy"]) for pid, load in own.items()],
                     busy=max((load["busy"] for load in own.values()), default=0), sm=sm, tensor=sm,
                     watts=100 + 6 * sm)
        shown[index] = own


@pytest.mark.slow
def test_the_check_passes_on_stand_ins(tmp_path):
    nvml, shown = Nvml(tmp_path, [H100] * 3), {}
    env = {**with_torch(tmp_path, [gpu["uuid"] for gpu in nvml.gpus.values()]), **nvml.env}
    with subprocess.Popen([*CHECK, *os.environ.get("GPU_CHECKS", "").split()], env=env) as check:
        while check.poll() is None:
            show_loads(nvml, tmp_path, shown)
            time.sleep(0.1)
    assert check.returncode == 0
