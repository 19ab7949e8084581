/* device_filter.h: keeping a cgroup from some of the GPUs. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

/* Whether this process may use v2's way, a BPF program. In practice that takes root. */
bool device_filter_is_possible(void);
/* Each denies the group NVIDIA's device files with these minor numbers, and keeps errno. */
bool device_filter_deny_v2(int group_fd, const u32_vector *minors);
bool device_filter_deny_v1(int group_fd, const u32_vector *minors);
