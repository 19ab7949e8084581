/* device_filter.h: keeps the processes of a cgroup from opening some of the GPUs. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

/* Whether this process may load the BPF program that cgroup v2 needs as a filter. In practice only root
 * may. */
bool device_filter_is_possible(void);
/* Each function denies the group the character devices with these device numbers. On failure, errno holds the
 * cause. */
bool device_filter_deny_v2(int group_fd, const u64_vector *files);
bool device_filter_deny_v1(int group_fd, const u64_vector *files);
