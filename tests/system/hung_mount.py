"""An empty FUSE file system, whose server takes a request and then hangs, as when its network fails.

Not even SIGKILL ends the wait for such a request.
"""
import ctypes
import errno
import os
import struct
import threading

import pytest

LOOKUP, INIT, ACCESS, INTERRUPT = 1, 26, 34, 36
MNT_DETACH = 2
LIBC = ctypes.CDLL(None)


class HungMount:
    """Covers the folder for the length of a `with` block. `caller` is the first process to use the folder."""

    def __init__(self, folder):
        self.folder, self.caller, self.has_recovered = bytes(folder), None, threading.Event()

    def __enter__(self):
        if not os.access("/dev/fuse", os.W_OK):
            pytest.skip("this user cannot use FUSE")
        fd = os.open("/dev/fuse", os.O_RDWR)
        options = f"fd={fd},rootmode=40000,user_id=0,group_id=0,allow_other"
        if LIBC.mount(b"hung", self.folder, b"fuse", 0, options.encode()):
            os.close(fd)
            pytest.skip("this user cannot mount a FUSE file system")
        threading.Thread(target=self._serve, args=[fd], daemon=True).start()
        return self

    def __exit__(self, *_):
        LIBC.umount2(self.folder, MNT_DETACH)
        self.has_recovered.set()

    def _serve(self, fd):
        try:
            while True:
                operation, unique, pid = struct.unpack_from("4xIQ16xI", os.read(fd, 1 << 16))
                if operation == INIT:
                    os.write(fd, struct.pack("IiQ II12xI40x", 80, 0, unique, 7, 26, 4096))
                elif operation != INTERRUPT:
                    if operation in (LOOKUP, ACCESS):  # A passing `df` must not count as the caller.
                        self.caller = self.caller or pid
                        self.has_recovered.wait()
                    os.write(fd, struct.pack("IiQ", 16, -errno.ENOSYS, unique))
        except OSError:  # The file system has been unmounted.
            os.close(fd)
