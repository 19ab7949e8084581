#include "node/agent/load.h"

#include "base/text.h"
#include "node/common/kernel_file.h"
#include "os/clock.h"
#include "uplink/uplink.h"

#include <fcntl.h>
#include <stdlib.h>

enum {
    /* The rounds of readings stop when no GPU is held, or when the driver hangs. */
    MAX_SAMPLE_AGE_MS = 10 * 1000,
    NOTABLE_PERCENT = 15,
};

static struct {
    struct uplink *uplink;
    struct machine_load *latest, *reported; /* These are clones, in which only the GPUs are set. */
    int64_t latest_ms;
} gpus;

static void replace(struct machine_load **kept, gpu_sample_vector samples)
{
    free(*kept);
    *kept =
        samples.count ? record_clone(&machine_load_type, &(struct machine_load){ .gpus = samples }) : NULL;
}

static bool is_far(struct maybe a, struct maybe b, int64_t scale)
{
    return a.set != b.set || 100 * llabs(a.value - b.value) > NOTABLE_PERCENT * scale;
}

static bool was_reported(const struct gpu_sample *now)
{
    for (size_t i = 0; gpus.reported && i < gpus.reported->gpus.count; i++) {
        const struct gpu_sample *then = &gpus.reported->gpus.items[i];
        int64_t bytes = (int64_t)now->memory_bytes;
        if (text_equal(then->uuid, now->uuid))
            return !is_far(now->busy_percent, then->busy_percent, 100) &&
                   !is_far(now->sm_percent, then->sm_percent, 100) &&
                   !is_far(now->power_mw, then->power_mw, now->power_mw.value) &&
                   !is_far(maybe_of(bytes), maybe_of((int64_t)then->memory_bytes), bytes);
    }
    return false;
}

void load_note_gpus(const gpu_sample_vector *samples)
{
    replace(&gpus.latest, *samples);
    gpus.latest_ms = clock_steady_ms();
    bool has_news = false;
    vector_each (sample, samples)
        has_news |= !was_reported(sample);
    if (has_news && gpus.uplink)
        uplink_hasten_heartbeat(gpus.uplink);
}

void load_use_uplink(struct uplink *uplink)
{
    gpus.uplink = uplink;
    replace(&gpus.latest, (gpu_sample_vector){ 0 });
    replace(&gpus.reported, (gpu_sample_vector){ 0 });
}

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
    if (gpus.latest && clock_steady_ms() - gpus.latest_ms < MAX_SAMPLE_AGE_MS)
        load->gpus = gpus.latest->gpus;
    replace(&gpus.reported, load->gpus);
    return true;
}
