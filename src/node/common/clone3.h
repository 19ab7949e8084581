/* clone3.h: the kernel's interface to clone3, which the headers of Linux 4.18 lack. */
#pragma once

#include <stdint.h>

#define CLONE3_CALL 435
#define CLONE3_INTO_CGROUP (UINT64_C(1) << 33)

struct clone3_arguments {
    uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls, set_tid, set_tid_size,
        cgroup;
};
