#include "node/agent/load.h"

#include "node/common/kernel_file.h"

#include <fcntl.h>
#include <stdlib.h>

bool load_measure(struct machine_load *load)
{
    double averages[2];
    struct kernel_text memory;
    if (getloadavg(averages, 2) != 2 || !kernel_file_read(AT_FDCWD, "/proc/meminfo", &memory))
        return false;
    *load = (struct machine_load){
        .load_hundredths = (uint32_t)(averages[1] * 100 + 0.5),
        .memory_bytes = 1024 * kernel_text_value(&memory, "MemTotal:"),
        .free_bytes = 1024 * kernel_text_value(&memory, "MemFree:"),
        .available_bytes = 1024 * kernel_text_value(&memory, "MemAvailable:"),
        .swap_bytes = 1024 * kernel_text_value(&memory, "SwapTotal:"),
        .free_swap_bytes = 1024 * kernel_text_value(&memory, "SwapFree:"),
    };
    return true;
}
