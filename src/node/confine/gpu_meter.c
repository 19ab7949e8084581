#include "node/confine/gpu_meter.h"

#include "node/confine/confinement.h"
#include "os/clock.h"
#include "wire/message.h"

#include <signal.h>
#include <string.h>

enum {
    POLL_MS = 1000
};

void gpu_meter_free(struct gpu_meter *meter)
{
    vector_free(&meter->tallies);
    gpu_owners_free(&meter->owners);
}

void gpu_meter_start(struct confinement *confinement, int64_t now_ms)
{
    struct gpu_meter *meter = &confinement->gpu_meter;
    gpu_meter_free(meter);
    *meter = (struct gpu_meter){ 0 };
    vector_each (device, &confinement->plan->devices) {
        if (!device->number.set || !u32s_contain(&confinement->gpus, (uint32_t)device->number.value))
            continue;
        struct gpu_use use = { .node = confinement->spool->node,
                               .index = (uint32_t)device->number.value,
                               .uuid = device->uuid,
                               .model = device->model,
                               .memory_size_bytes = device->memory_bytes,
                               .share_bytes = confinement->plan->gpu_share_bytes };
        vector_push(&meter->tallies, gpu_tally_start(use, now_ms));
    }
    if (meter->tallies.count)
        gpu_owners_examine_machine(&meter->owners);
    if (!confinement->group.is_step || !confinement->plan->gpus.count || !confinement->plan->devices.count)
        return;
    meter->poll_at_ms = maybe_of(now_ms + POLL_MS);
    meter->kills = confinement->shared->gpu_meter.kills;
    meter->idle_warnings = confinement->shared->gpu_meter.idle_warnings;
}

/* The processes on the GPU are killed first, because a neighbour may be about to need their memory. */
static void enforce_share(struct confinement *job, const struct gpu_reading *reading)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct gpu_meter_shared *shared = &job->shared->gpu_meter;
    uint64_t bytes;
    u32_vector pids = gpu_owners_living(&arena, reading, &bytes);
    if (bytes <= job->plan->gpu_share_bytes)
        return;
    if (!shared->kills)
        shared->shortage =
            (struct gpu_shortage){ GPU_SHORTAGE_PASSED_SHARE, bytes, job->plan->gpu_share_bytes };
    shared->kills++;
    vector_each (pid, &pids)
        kill((pid_t)*pid, SIGKILL);
    confine_signal(job, SIGKILL, 0);
}

static void count_readings(struct confinement *confinement, const gpu_reading_vector *readings)
{
    struct gpu_meter *meter = &confinement->gpu_meter;
    vector_each (tally, &meter->tallies) {
        vector_each (reading, readings) {
            if (reading->number != tally->use.index)
                continue;
            struct gpu_sighting sighting = gpu_owners_sort(&meter->owners, reading);
            gpu_tally_count(tally, &sighting);
            if (tally->use.share_bytes && sighting.own_bytes > tally->use.share_bytes &&
                !confinement->group.is_step)
                enforce_share(confinement, reading);
        }
    }
}

static void share_with_steps(struct gpu_meter_shared *shared, const gpu_reading_vector *readings)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    message_encode(MSG_CONFINE_UPDATE, &(struct confine_update){ .gpus = *readings }, &frame);
    size_t size = frame.size - FRAME_HEADER_BYTES;
    if (size > sizeof shared->readings)
        return;
    shared->version++;
    memcpy(shared->readings, frame.data + FRAME_HEADER_BYTES, size);
    shared->size = size;
    shared->version++;
}

void gpu_meter_take_readings(struct confinement *job, const gpu_reading_vector *readings)
{
    if (job->shared->had_steps)
        share_with_steps(&job->shared->gpu_meter, readings);
    count_readings(job, readings);
}

/* Readings that are being rewritten are skipped. Those of the next poll cover their time. */
static void count_shared_readings(struct confinement *step)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct gpu_meter_shared *shared = &step->shared->gpu_meter;
    uint32_t version = shared->version;
    size_t size = shared->size;
    if (!size || version % 2)
        return;
    struct bytes copy = { arena_copy(&arena, shared->readings, size), size };
    struct message message;
    atomic_thread_fence(memory_order_acquire);
    if (version == shared->version &&
        message_decode(MSG_CONFINE_UPDATE, copy, &arena, &message, &(struct error){ 0 }))
        count_readings(step, &((const struct confine_update *)message.body)->gpus);
}

static bool was_killed(const struct confinement *confinement)
{
    return confinement->gpu_meter.tallies.count &&
           confinement->shared->gpu_meter.kills != confinement->gpu_meter.kills;
}

void gpu_meter_poll(struct confinement *step, int64_t now_ms)
{
    step->gpu_meter.poll_at_ms = maybe_of(now_ms + POLL_MS);
    count_shared_readings(step);
    if (was_killed(step))
        confine_signal(step, SIGKILL, 0);
}

void gpu_meter_settle(struct confinement *confinement, int64_t now_ms)
{
    const struct gpu_meter *meter = &confinement->gpu_meter;
    if (!meter->tallies.count)
        return;
    if (confinement->group.is_step)
        count_shared_readings(confinement);
    struct usage *usage = &confinement->meter.usage;
    usage->gpus = 0;
    usage->gpu_busy_ms = usage->gpu_watched_ms = usage->gpu_unknown_ms = usage->gpu_memory_size_bytes = 0;
    usage->gpu_activity_ms = usage->gpu_sm_ms = usage->gpu_tensor_ms = usage->gpu_energy_ms =
        usage->gpu_energy_mj = 0;
    usage->gpu_memory_peak_bytes = confinement->meter.gpu_memory_bytes = 0;
    vector_each (tally, &meter->tallies) {
        struct gpu_use use = gpu_tally_total(tally, now_ms);
        if (tally->listed_ms)
            usage_add_gpu(usage, &use);
        confinement->meter.gpu_memory_bytes += tally->load.memory_bytes;
    }
    usage->gpu_idle_warning_ms = confinement->shared->gpu_meter.idle_warning_ms;
    if (was_killed(confinement))
        usage->gpu_shortage = confinement->shared->gpu_meter.shortage;
}

gpu_use_vector gpu_meter_list_use(const struct confinement *confinement, struct arena *arena, int64_t now_ms)
{
    gpu_use_vector uses = { 0 };
    vector_each (tally, &confinement->gpu_meter.tallies) {
        if (tally->listed_ms && !confinement->group.is_step)
            arena_push(arena, &uses, gpu_tally_total(tally, now_ms));
    }
    return uses;
}

void gpu_meter_describe(const struct confinement *confinement, struct arena *arena,
                        struct usage_snapshot *snapshot)
{
    snapshot->series.gpus = gpu_meter_list_use(confinement, arena, clock_steady_ms());
    vector_each (tally, &confinement->gpu_meter.tallies) {
        if (tally->listed_ms)
            arena_push(arena, &snapshot->gpus, tally->load);
    }
}

bool confine_passed_gpu_share(const struct confinement *confinement)
{
    return was_killed(confinement);
}

int64_t confine_gpus_idle_ms(const struct confinement *job, int64_t earliest_ms)
{
    int64_t until_ms = INT64_MAX;
    vector_each (tally, &job->gpu_meter.tallies) {
        earliest_ms = MAX(earliest_ms, tally->idle_since_ms);
        until_ms = MIN(until_ms, tally->busy_ms);
    }
    bool are_all_watched = job->gpus.count && job->gpu_meter.tallies.count == job->gpus.count;
    return are_all_watched ? MAX(until_ms - earliest_ms, 0) : 0;
}

void confine_warn_of_idle_gpus(struct confinement *job, int64_t idle_ms)
{
    job->shared->gpu_meter.idle_warning_ms = (uint64_t)idle_ms;
    job->shared->gpu_meter.idle_warnings++;
}

int64_t confine_take_idle_gpu_warning(struct confinement *step)
{
    uint32_t *seen = &step->gpu_meter.idle_warnings;
    if (!step->gpu_meter.poll_at_ms.set || *seen == step->shared->gpu_meter.idle_warnings)
        return 0;
    *seen = step->shared->gpu_meter.idle_warnings;
    return (int64_t)step->shared->gpu_meter.idle_warning_ms;
}
