"""The workloads of check.py: `load.py KIND [ARGUMENT]...`. Each prints "ready" once it is at work."""
import json
import os
import subprocess
import sys
import time

import torch


def describe():
    cards = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    print(json.dumps([{"name": card.name, "uuid": str(getattr(card, "uuid", "")),
                       "bytes": card.total_memory, "is_amd": bool(torch.version.hip),
                       "has_counters": card.major >= 9 and not torch.version.hip} for card in cards]))


def repeat(seconds, work, duty=1.0):
    """Keeps the GPU at this work for the given part of the time."""
    work()
    torch.cuda.synchronize()
    print("ready", flush=True)
    end = time.monotonic() + float(seconds)
    while (began := time.monotonic()) < end:
        work()
        torch.cuda.synchronize()
        time.sleep((time.monotonic() - began) * (1 / duty - 1))


def multiply(seconds, duty=1.0, device=0):
    matrix = torch.ones((8192, 8192), dtype=torch.float16, device=f"cuda:{device}")
    repeat(seconds, lambda: [torch.mm(matrix, matrix) for _ in range(20)], float(duty))


def lag(seconds):
    multiply(seconds, 0.5 if os.environ["SLURM_PROCID"] == "1" else 1)


def spin(seconds):
    repeat(seconds, lambda: torch.cuda._sleep(10**8))


def starve(seconds):
    burn = f"import time\nend = time.time() + {seconds}\nwhile time.time() < end: pass"
    loaders = [subprocess.Popen([sys.executable, "-c", burn]) for _ in range(8)]
    multiply(seconds, 0.3)
    for loader in loaders:
        loader.wait()


def hold(seconds, part):
    size = int(float(part) * torch.cuda.get_device_properties(0).total_memory)
    memory = torch.empty(size, dtype=torch.uint8, device="cuda:0")
    print("ready", flush=True)
    time.sleep(float(seconds))
    del memory


def fault():
    """An index out of range stops the kernel, and the driver reports an application's Xid."""
    values = torch.ones((1, 1), dtype=torch.float16, device="cuda:0")
    values[torch.tensor([10**6], device="cuda:0")].cpu()


if __name__ == "__main__":
    kinds = {kind.__name__: kind for kind in (describe, multiply, lag, spin, starve, hold, fault)}
    kinds[sys.argv[1]](*sys.argv[2:])
