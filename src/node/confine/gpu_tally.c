#include "node/confine/gpu_tally.h"

enum {
    /* A GPU that is this busy is doing more than drawing a desktop. */
    WORKING_PERCENT = 5,
    /* Readings come every second, so after this long the agent or the driver has stopped. */
    MAX_SILENCE_MS = 5000,
    /* A run whose processes go on for this long after the memory was fullest did not fail because of that. */
    BLAME_MS = 30 * 1000,
};

struct gpu_tally gpu_tally_start(struct gpu_use use, int64_t now_ms)
{
    return (struct gpu_tally){
        .use = use,
        .load = { use.index, use.model, .memory_size_bytes = use.memory_size_bytes },
        .start_ms = now_ms,
        .busy_ms = now_ms,
        .activity_ms = now_ms,
        .credited_ms = now_ms,
        .idle_since_ms = now_ms,
    };
}

static uint64_t span_ms(int64_t from_ms, int64_t to_ms)
{
    return (uint64_t)MAX(to_ms - from_ms, 0);
}

/* Returns how busy the run's own processes kept the GPU, if that can be told. */
static struct maybe own_percent(const struct gpu_sighting *sighting)
{
    const struct gpu_reading *reading = sighting->reading;
    if (sighting->has_busy_mps_server)
        return (struct maybe){ 0 };
    if (!sighting->own_processes) {
        bool is_unexplained = !sighting->other_processes && reading->busy_percent >= WORKING_PERCENT;
        return (struct maybe){ !sighting->has_hidden && !is_unexplained, 0 };
    }
    if (reading->has_process_busy)
        return maybe_of(MIN(sighting->own_percent, 100));
    return (struct maybe){ reading->busy_ms && !sighting->other_processes, MIN(reading->busy_percent, 100) };
}

static void add_busy_time(struct gpu_use *use, const struct gpu_load *load, uint64_t ms)
{
    if (load->is_unknown) {
        use->unknown_ms += ms;
        return;
    }
    if (!use->busy_ms && !load->busy_percent)
        use->startup_ms += ms;
    use->watched_ms += ms;
    use->busy_ms += ms * load->busy_percent / 100;
}

static void add_activity(struct gpu_use *use, const struct gpu_load *load, uint64_t ms)
{
    if (load->sm_percent.set) {
        use->activity_ms += ms;
        use->sm_ms += ms * (uint64_t)load->sm_percent.value / 100;
        use->tensor_ms += ms * (uint64_t)maybe_or(load->tensor_percent, 0) / 100;
    }
    if (load->power_mw.set) {
        use->energy_ms += ms;
        use->energy_mj += ms * (uint64_t)load->power_mw.value / 1000;
    }
}

static void count_memory(struct gpu_tally *tally, const struct gpu_sighting *sighting)
{
    struct gpu_use *use = &tally->use;
    /* A job that takes more memory is loading something, or running kernels too short for the driver to
     * count. */
    if (sighting->own_bytes > tally->load.memory_bytes)
        tally->idle_since_ms = tally->listed_ms;
    tally->load.memory_bytes = sighting->own_bytes;
    if (sighting->own_bytes && sighting->own_bytes >= use->memory_peak_bytes) {
        use->memory_peak_bytes = sighting->own_bytes;
        use->rank = sighting->rank;
    }
    if (sighting->has_hidden && !sighting->own_processes)
        return;
    bool has_outlived = sighting->own_processes && tally->listed_ms - tally->fullest_ms > BLAME_MS;
    if (sighting->own_bytes + sighting->other_bytes >= tally->fullest_bytes || has_outlived) {
        tally->fullest_ms = tally->listed_ms;
        tally->fullest_bytes = sighting->own_bytes + sighting->other_bytes;
        use->others_memory_bytes = sighting->other_bytes;
        use->holder = sighting->holder;
    }
}

static void count_busy_time(struct gpu_tally *tally, const struct gpu_sighting *sighting)
{
    const struct gpu_reading *reading = sighting->reading;
    int64_t measured_ms = reading->busy_ms ? reading->busy_ms : reading->listed_ms;
    if (measured_ms <= tally->busy_ms)
        return;
    /* The driver no longer measures processes that have ended, so their last figure holds for as long as they
     * were seen. */
    if (!sighting->own_processes && tally->seen_ms > tally->busy_ms) {
        add_busy_time(&tally->use, &tally->load, span_ms(tally->busy_ms, tally->seen_ms));
        tally->busy_ms = tally->seen_ms;
        tally->idle_since_ms = tally->load.busy_percent ? tally->seen_ms : tally->idle_since_ms;
    }
    struct maybe percent = own_percent(sighting);
    tally->load.is_unknown = !percent.set;
    tally->load.busy_percent = (uint32_t)maybe_or(percent, 0);
    add_busy_time(&tally->use, &tally->load, span_ms(tally->busy_ms, measured_ms));
    tally->busy_ms = measured_ms;
    /* Others who work on a job's whole GPU may do so for the job, as a container of Docker's does. */
    bool others_work =
        !tally->use.share_bytes && MAX(sighting->other_percent, reading->busy_percent) >= WORKING_PERCENT;
    if (!percent.set || percent.value || others_work)
        tally->idle_since_ms = measured_ms;
}

/* A job that has a whole GPU answers for its idle power too. A share of a GPU is credited only while the
 * run's processes are there. Figures that began before the run are another run's, so the next figures stand
 * for that time. */
static void count_activity(struct gpu_tally *tally, const struct gpu_sighting *sighting)
{
    const struct gpu_reading *reading = sighting->reading;
    struct gpu_load *load = &tally->load;
    bool has_others = sighting->other_processes || (load->is_unknown && !sighting->own_processes);
    tally->was_used |= sighting->own_processes > 0;
    tally->was_used_by_others |= has_others;
    if (reading->activity_ms <= tally->activity_ms)
        return;
    bool is_own = !tally->was_used_by_others && (tally->was_used || !tally->use.share_bytes);
    tally->activity_ms = reading->activity_ms;
    tally->was_used = sighting->own_processes > 0;
    tally->was_used_by_others = has_others;
    if (reading->activity_since_ms < tally->start_ms)
        return;
    struct maybe none = { 0 };
    load->sm_percent = is_own ? reading->sm_percent : none;
    load->tensor_percent = is_own ? reading->tensor_percent : none;
    load->power_mw = is_own ? reading->power_mw : none;
    tally->use.power_limit_mw = reading->power_limit_mw;
    add_activity(&tally->use, load, span_ms(tally->credited_ms, reading->activity_ms));
    tally->credited_ms = reading->activity_ms;
}

void gpu_tally_count(struct gpu_tally *tally, const struct gpu_sighting *sighting)
{
    int64_t listed_ms = sighting->reading->listed_ms, heard_ms = MAX(tally->listed_ms, tally->start_ms);
    if (listed_ms <= heard_ms)
        return;
    /* Nothing is known of a time in which no readings came. */
    if (listed_ms - heard_ms > MAX_SILENCE_MS) {
        tally->use = gpu_tally_total(tally, listed_ms);
        tally->busy_ms = tally->idle_since_ms = tally->credited_ms = listed_ms - 1;
    }
    tally->listed_ms = listed_ms;
    tally->seen_ms = sighting->own_bytes ? listed_ms : tally->seen_ms;
    count_busy_time(tally, sighting);
    count_memory(tally, sighting);
    count_activity(tally, sighting);
}

struct gpu_use gpu_tally_total(const struct gpu_tally *tally, int64_t now_ms)
{
    struct gpu_use use = tally->use;
    if (!tally->listed_ms)
        return use;
    int64_t until_ms = MIN(now_ms, tally->listed_ms + MAX_SILENCE_MS);
    if (tally->busy_ms > tally->start_ms)
        add_busy_time(&use, &tally->load, span_ms(tally->busy_ms, until_ms));
    if (!tally->was_used_by_others)
        add_activity(&use, &tally->load, span_ms(tally->credited_ms, until_ms));
    return use;
}
