"""Stand-ins for the drivers of GPUs, which a test can change while a cluster runs."""
import os
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

from harness import ROOT

COMPILER = shutil.which("cc") or "gcc"
A100, H100, T4 = "NVIDIA A100-SXM4-40GB", "NVIDIA H100 80GB HBM3", "Tesla T4"


class Nvml:
    """NVIDIA's library, built in `folder`. An agent finds it if it is started with `env`.

    Each GPU is a model's name, or a dict of settings as for `set`. The library lacks the calls in `without`.
    """

    def __init__(self, folder, gpus=(H100,), without=()):
        self.folder = Path(folder)
        self.env = {"LD_LIBRARY_PATH": str(folder), "NVML_STAND_IN": str(folder)}
        subprocess.run([COMPILER, "-shared", "-fPIC", "-I", ROOT / "src",
                        "-o", self.folder / "libnvidia-ml.so.1",
                        *(f"-D{call}=hidden_{call}" for call in without),
                        Path(__file__).with_name("nvml_stand_in.c")], check=True)
        self.driver = {"loaded": 1, "count": len(gpus)}
        self.gpus = {}
        for index, gpu in enumerate(gpus):
            self.gpus[index, None] = {
                "uuid": f"GPU-{index}0000000", "name": H100, "bus": index, "minor": 200 + index,
                "memory_mib": 81920, "busy": 0, "sm": 0, "tensor": 0, "milliwatts": 70000,
                "limit_milliwatts": 700000, "millijoules": 0, "metered_us": time.time_ns() // 1000,
                **(gpu if isinstance(gpu, dict) else {"name": gpu})}
        self._write()

    def set(self, index, instance=None, **settings):
        """Changes a GPU. None makes a figure unsupported.

        Beside those above, the settings are `processes`, a list of (pid, MiB, busy percent); `watts`; `lost`;
        `xids`, the list of all so far; `memory_errors`; `remap_failed`; `near_threads`, a mask; and
        `nvlinks`, a list of buses, with -1 for a switch.
        `encoder` is each process's use of the video encoder. `mps_client` is a pid that holds
        `mps_client_mib` through an MPS server.
        """
        gpu = self.gpus[index, instance]
        if "watts" in settings:
            now_us = time.time_ns() // 1000
            gpu["millijoules"] += gpu["milliwatts"] * (now_us - gpu["metered_us"]) // 1000000
            gpu.update(metered_us=now_us, milliwatts=1000 * settings.pop("watts"))
        if "processes" in settings:
            settings["processes"] = [field for process in settings["processes"] for field in process]
        gpu.update(settings)
        self._write()

    def divide(self, index, *profiles):
        """Puts a GPU into MIG mode, with an instance of each profile, such as "1g.5gb"."""
        self.gpus = {key: gpu for key, gpu in self.gpus.items() if key[0] != index or key[1] is None}
        for instance, profile in enumerate(profiles):
            self.gpus[index, instance] = {
                "uuid": f"MIG-{index}-{instance}-{profile}", "sm": 0, "tensor": 0,
                "name": f"{self.gpus[index, None]['name']} MIG {profile}",
                "memory_mib": 1024 * int(profile.split(".")[1].removesuffix("gb"))}
        self.set(index, mig=1)

    def set_driver(self, loaded=True, unsupported=()):
        """`unsupported` names the calls that exist but refuse."""
        self.driver = {"loaded": int(loaded), "count": self.driver["count"], **dict.fromkeys(unsupported, 1)}
        self._write()

    def calls(self):
        return Counter((self.folder / "calls").read_text().split())

    def attachments(self):
        """Every set of GPUs that the agent has been attached to, in order, each as a mask of indices."""
        return [int(mask) for mask in (self.folder / "attached").read_text().split()]

    def _write(self):
        records = {0: self.driver}
        for (index, instance), gpu in self.gpus.items():
            records[index + 1 + (0 if instance is None else instance + 1 << 8)] = gpu
        lines = [f"{handle}.{key} {' '.join(map(str, value)) if isinstance(value, list) else value}"
                 for handle, record in records.items() for key, value in record.items() if value is not None]
        (self.folder / "next").write_text("\n" + "\n".join(lines) + "\n")
        os.replace(self.folder / "next", self.folder / "state")


class Sysfs:
    """The files in which AMD's and Intel's drivers describe GPUs. An agent reads them if it has `env`."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.env = {"ROTA_SYSFS": str(folder)}
        self.count = 0
        self.write("class/kfd/kfd/topology/nodes/0/properties", "cpu_cores_count 8\nsimd_count 0")

    def write(self, path, text):
        path = self.folder / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_name("next").write_text(f"{text}\n")
        path.with_name("next").replace(path)

    def _add(self, address, vendor):
        self.count += 1
        device, minor = self.folder / "devices" / address, 200 + self.count
        self.write(device / "vendor", vendor)
        self.write(device / f"drm/renderD{minor}/dev", f"226:{minor}")
        (self.folder / f"class/drm/renderD{minor}").mkdir(parents=True)
        (self.folder / f"class/drm/renderD{minor}/device").symlink_to(device)
        return device, minor

    def add_amd(self, name="AMD Instinct MI300X", memory_gib=192):
        """Returns the device's folder. The GPUs' ids in the compute driver count from 1001."""
        device, minor = self._add(f"0000:{self.count + 1:02x}:00.0", "0x1002")
        self.write(device / "product_name", name)
        self.write(device / "mem_info_vram_total", memory_gib << 30)
        node = f"class/kfd/kfd/topology/nodes/{self.count}"
        self.write(f"{node}/gpu_id", 1000 + self.count)
        self.write(f"{node}/properties", f"simd_count 1216\ndrm_render_minor {minor}\nunique_id {self.count}")
        return device

    def add_intel(self, address, model="0x0bda"):
        device, _ = self._add(address, "0x8086")
        self.write(device / "device", model)
