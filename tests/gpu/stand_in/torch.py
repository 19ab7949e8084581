"""As much of PyTorch as load.py uses. It describes its process's load in a file, for the stand-in for NVML.

$TORCH_STAND_IN is the folder of those files, in which `uuids` lists the machine's GPUs.
"""
import json
import os
import time
from pathlib import Path
from types import SimpleNamespace

FOLDER = Path(os.environ["TORCH_STAND_IN"])
UUIDS = (FOLDER / "uuids").read_text().split()
TOTAL_BYTES = 80 << 30
float16 = uint8 = None
version = SimpleNamespace(hip=None)
load = {"mib": 520, "busy": 0, "sm": 0}
clock = SimpleNamespace(began=None, busy_s=0.0)


def visible():
    names = os.environ.get("CUDA_VISIBLE_DEVICES", ",".join(UUIDS)).split(",")
    return [int(name) if name.isdigit() else UUIDS.index(name) for name in names
            if name.isdigit() or name in UUIDS]


def publish():
    path = FOLDER / f"{os.getpid()}.next"
    path.write_text(json.dumps(load))
    path.replace(path.with_suffix(".load"))


def allocate(size, device):
    number = int(device.partition(":")[2])
    if not visible():
        raise RuntimeError("No CUDA GPUs are available")
    if number >= len(visible()):
        raise RuntimeError("CUDA error: invalid device ordinal")
    if size > TOTAL_BYTES:
        raise RuntimeError(f"CUDA out of memory. Tried to allocate {size / 2**30:.2f} GiB.")
    load.update(gpu=visible()[number], mib=load["mib"] + (size >> 20))
    publish()
    return Tensor()


class Tensor:
    def __getitem__(self, index):
        raise RuntimeError("CUDA error: device-side assert triggered")


def ones(shape, dtype, device):
    return allocate(2 * shape[0] * shape[1], device)


def empty(size, dtype, device):
    return allocate(size, device)


def tensor(values, device):
    return allocate(0, device)


def mm(left, right):
    load["sm"] = 94


def spin(cycles):
    load.update(gpu=visible()[0], sm=1)


def synchronize():
    began = time.monotonic()
    time.sleep(0.1)
    clock.began = clock.began or began
    clock.busy_s += time.monotonic() - began
    load["busy"] = round(100 * clock.busy_s / (time.monotonic() - clock.began))
    publish()


def properties(number):
    return SimpleNamespace(name="NVIDIA H100 80GB HBM3", uuid=UUIDS[visible()[number]].removeprefix("GPU-"),
                           total_memory=TOTAL_BYTES, major=9)


cuda = SimpleNamespace(device_count=lambda: len(visible()), get_device_properties=properties,
                       synchronize=synchronize, _sleep=spin)
