#include "core/planner/host.h"

#include "base/text.h"
#include "model/gpu_names.h"

#include <string.h>

const char *host_name(const struct host *host)
{
    return host->stored->name;
}

const char *host_features(const struct host *host)
{
    return host->features;
}

bool host_gpu_is_open(const struct host *host, uint32_t device)
{
    const gpu_vector *gpus = &host->stored->gpus;
    return device >= gpus->count || gpu_state(&gpus->items[device]) == GPU_IN_SERVICE;
}

uint64_t host_gpu_memory_bytes(const struct host *host, uint32_t device)
{
    const gpu_vector *gpus = &host->stored->gpus;
    uint64_t found = device < gpus->count ? gpus->items[device].memory_bytes : 0;
    return found || !host->config ? found : host->config->gpu_memory_bytes;
}

uint32_t host_gpu_of(const struct host *host, const struct node_alloc *alloc, size_t index)
{
    if (index >= alloc->gpu_uuids.count)
        return alloc->gpus.items[index];
    return (uint32_t)maybe_or(gpu_find(&host->stored->gpus, alloc->gpu_uuids.items[index]), UINT32_MAX);
}

bool host_is_usable(const struct host *host)
{
    return host->responding && !host->stored->drain && !host->stored->down && host->power != POWER_STOPPING;
}

bool host_is_sized(const struct host *host)
{
    return host->hardware->cpus && host->hardware->memory_bytes;
}

uint64_t host_price_of(const struct host *host, const struct node_alloc *alloc)
{
    if (!host->config || !host->config->price)
        return 0;
    const struct hardware *whole = host->hardware;
    double cpus = (double)alloc->cpus / MAX(whole->cpus, 1);
    double memory = (double)alloc->memory_bytes / (double)MAX(whole->memory_bytes, 1);
    double gpus =
        ((double)gres_count(&alloc->gres, "gpu", NULL) + (double)alloc->gpu_thousandths / WHOLE_GPU) /
        (double)MAX(gres_count(&whole->gres, "gpu", NULL), 1);
    return (uint64_t)((double)host->config->price * MAX(MAX(cpus, memory), gpus));
}

int64_t host_end_ms(const struct host *host)
{
    const struct machine *machine = host->stored->machine;
    return machine ? maybe_or(machine->end_ms, NEVER_MS) : NEVER_MS;
}

/* Returns the index of the resource in the host's list, or the length of the list if the host no longer has
 * that resource. */
static size_t entry_of(const struct host *host, const struct gres *gres)
{
    const gres_vector *offered = &host->hardware->gres;
    size_t i = 0;
    while (i < offered->count && !(text_equal(offered->items[i].name, gres->name) &&
                                   text_equal(offered->items[i].type, gres->type)))
        i++;
    return i;
}

/* As entry_of, for the entry that counts this GPU. */
static size_t entry_of_device(const struct host *host, uint32_t device)
{
    const gres_vector *offered = &host->hardware->gres;
    size_t i = 0;
    for (uint64_t end = 0; i < offered->count; i++) {
        end += gres_is_gpu(&offered->items[i]) ? offered->items[i].count : 0;
        if (device < end)
            break;
    }
    return i;
}

void host_mark_timeline(struct host *host, enum timeline_kind kind, const struct node_alloc *alloc,
                        struct span span, bool taken)
{
    struct timeline *tracks = host->timelines[kind];
    timeline_change(&tracks[TRACK_CPUS], span, alloc->cpus, taken);
    timeline_change(&tracks[TRACK_MEMORY], span, alloc->memory_bytes, taken);
    vector_each (gres, &alloc->gres) {
        size_t entry = entry_of(host, gres);
        if (entry < host->hardware->gres.count && !gres_is_gpu_part(gres))
            timeline_change(&tracks[TRACK_GRES + entry], span,
                            gres->count * (gres_is_gpu(gres) ? WHOLE_GPU : 1), taken);
    }
    size_t entry = alloc->gpu_thousandths && alloc->gpus.count
                       ? entry_of_device(host, host_gpu_of(host, alloc, 0))
                       : SIZE_MAX;
    if (entry < host->hardware->gres.count)
        timeline_change(&tracks[TRACK_GRES + entry], span, alloc->gpu_thousandths, taken);
}

static void mark_whole_gpu(struct host *host, enum timeline_kind kind, uint32_t device, int64_t until_ms,
                           bool taken)
{
    struct gres gpu = { "gpu", host->stored->gpus.items[device].type, 1 };
    host_mark_timeline(host, kind, &(struct node_alloc){ .gres = { &gpu, 1 } }, (struct span){ 0, until_ms },
                       taken);
}

static void free_timeline(struct host *host, enum timeline_kind kind)
{
    for (size_t track = 0; track < TRACK_GRES + host->hardware->gres.count; track++)
        timeline_free(&host->timelines[kind][track]);
}

/* Nobody knows when a GPU will return to service, so it counts as taken at every time. */
void host_clear_timeline(struct host *host, enum timeline_kind kind)
{
    free_timeline(host, kind);
    for (uint32_t device = 0; host->closed_gpus && device < host->stored->gpus.count; device++) {
        if (!host_gpu_is_open(host, device))
            mark_whole_gpu(host, kind, device, INT64_MAX, true);
    }
}

void node_use_mark_timeline(const struct node_use *use, enum timeline_kind kind, int64_t until_ms, bool taken)
{
    struct node_alloc alloc = *use->alloc;
    alloc.cpus = use->cpus_lent && !use->cpus_owed ? 0 : alloc.cpus;
    alloc.memory_bytes += use->measured_bytes;
    host_mark_timeline(use->host, kind, &alloc, (struct span){ 0, until_ms }, taken);
    /* A GPU that is out of service is on the timeline already. */
    for (size_t i = 0; use->host->closed_gpus && gres_count(&alloc.gres, "gpu", NULL) && i < alloc.gpus.count;
         i++) {
        uint32_t device = host_gpu_of(use->host, &alloc, i);
        if (!host_gpu_is_open(use->host, device))
            mark_whole_gpu(use->host, kind, device, until_ms, !taken);
    }
}

void host_note_free(const struct host *host)
{
    if (!host->with_free_cpus)
        return;
    bool has_gpu = false;
    for (size_t i = 0; i < host->hardware->gres.count; i++) {
        const struct gres *gres = &host->hardware->gres.items[i];
        has_gpu |= host->used_gres[i] < gres->count && gres_is_gpu(gres);
    }
    host_set_put(host->with_free_cpus, host, host->used_cpus < host->hardware->cpus);
    host_set_put(host->with_free_gpus, host, has_gpu);
    host_set_put(host->changed, host, true);
}

static void adjust(uint64_t *used, uint64_t amount, bool taken)
{
    *used = taken ? *used + amount : *used - amount;
}

/* A device that the host no longer has is skipped, both when it is taken and when it is released. */
static void count_device(struct host *host, uint32_t device, bool is_share, bool taken)
{
    size_t entry = entry_of_device(host, device);
    if (entry == host->hardware->gres.count)
        return;
    adjust(&host->share_counts[device], is_share, taken);
    bool used = taken || host->share_counts[device] || !host_gpu_is_open(host, device);
    adjust(&host->used_gres[entry], used != host->used_gpus[device], taken);
    host->used_gpus[device] = used;
}

static void count(const struct node_use *use, bool taken)
{
    struct host *host = use->host;
    const struct node_alloc *alloc = use->alloc;
    if (!host)
        return;
    adjust(&host->used_cpus, use->cpus_lent ? 0 : alloc->cpus, taken);
    adjust(&host->used_memory_bytes, alloc->memory_bytes, taken);
    adjust(&host->measured_bytes, use->measured_bytes, taken);
    vector_each (gres, &alloc->gres) {
        size_t entry = entry_of(host, gres);
        if (entry < host->hardware->gres.count && !gres_is_gpu(gres))
            adjust(&host->used_gres[entry], gres->count, taken);
    }
    for (size_t i = 0; i < alloc->gpus.count; i++)
        count_device(host, host_gpu_of(host, alloc, i), !gres_count(&alloc->gres, "gpu", NULL), taken);
    if (use->cpus_owed)
        host->claims += taken ? 1 : -1;
    node_use_mark_timeline(use, TIMELINE_PLAN, use->until_ms, taken);
    host_note_free(host);
}

void host_take(struct host *host, struct node_use *use)
{
    use->host = host;
    host->use_count++;
    list_append(&host->node_uses, &use->link);
    count(use, true);
}

void node_use_release(struct node_use *use)
{
    if (!use->host)
        return;
    count(use, false);
    list_remove(&use->host->node_uses, &use->link);
    use->host = NULL;
}

void node_use_lend_cpus(struct node_use *use, bool lent)
{
    if (lent == use->cpus_lent)
        return;
    count(use, false);
    use->cpus_lent = lent;
    count(use, true);
}

void node_use_set_measured(struct node_use *use, uint64_t bytes)
{
    count(use, false);
    use->measured_bytes = bytes;
    count(use, true);
}

void node_use_set_end(struct node_use *use, int64_t until_ms, bool cpus_owed)
{
    if (until_ms == use->until_ms && cpus_owed == use->cpus_owed)
        return;
    count(use, false);
    use->until_ms = until_ms;
    use->cpus_owed = cpus_owed;
    count(use, true);
}

static struct gpu_sources gpu_sources_of(const struct host *host)
{
    static const struct gpu_report nothing;
    const struct node *stored = host->stored;
    return (struct gpu_sources){ &stored->gpus, stored->machine ? &stored->machine->gpu_report : &nothing,
                                 host->config ? host->config->gpu_files : (gpu_file_vector){ 0 } };
}

/* The hardware that the configuration declares takes precedence. What the agent has detected fills the
 * gaps. */
static struct hardware effective_hardware(const struct host *host, struct arena *arena)
{
    struct hardware found = host->stored->machine ? host->stored->machine->hardware : (struct hardware){ 0 };
    struct gpu_sources sources = gpu_sources_of(host);
    found.gres = found.gres.count ? found.gres : gpu_numbering_detect(arena, &sources);
    struct hardware hardware = host->config ? host->config->hardware : found;
    if (!hardware.cpus) {
        hardware.cpus = found.cpus;
        hardware.sockets = found.sockets;
        hardware.cores_per_socket = found.cores_per_socket;
        hardware.threads_per_core = found.threads_per_core;
    }
    hardware.sockets = MAX(hardware.sockets, 1);
    hardware.threads_per_core = MAX(hardware.threads_per_core, 1);
    if (!hardware.cores_per_socket)
        hardware.cores_per_socket = MAX(hardware.cpus / hardware.sockets / hardware.threads_per_core, 1);
    hardware.memory_bytes = hardware.memory_bytes ? hardware.memory_bytes : found.memory_bytes;
    hardware.tmp_disk_bytes = hardware.tmp_disk_bytes ? hardware.tmp_disk_bytes : found.tmp_disk_bytes;

    bool lacks_gpus = gres_count(&hardware.gres, SHARD, NULL) && !gres_count(&hardware.gres, "gpu", NULL);
    hardware.gres = hardware.gres.count ? hardware.gres : found.gres;
    hardware.gres.capacity = 0;
    vector_each (gres, &found.gres) {
        if (lacks_gpus && gres_is_gpu(gres))
            arena_push(arena, &hardware.gres, *gres);
    }
    return hardware;
}

static void add_feature(struct arena *arena, string_vector *features, const char *name)
{
    if (name && node_features_check(name, &(struct error){ 0 }) && !strings_contain(features, name))
        arena_push(arena, features, name);
}

const char *host_declared_features(const struct host *host)
{
    const struct node_settings *overrides = host->stored->overrides;
    if (overrides && overrides->features)
        return text_or(overrides->active_features, overrides->features);
    const struct machine *machine = host->stored->machine;
    return text_or(host->config ? host->config->features : NULL, machine ? machine->features : NULL);
}

const char *host_listed_features(const struct host *host, struct arena *arena)
{
    const struct machine *machine = host->stored->machine;
    const char *declared = host_declared_features(host);
    if (!machine || !machine->gpu_report.gpus.count)
        return declared;
    string_vector features = text_split(arena, declared, ",");
    const char *previous = NULL;
    vector_each (gpu, &host->stored->gpus) {
        if (gpu->model && !text_equal(gpu->model, previous))
            add_feature(arena, &features, gpu_short_type(arena, gpu->model));
        previous = gpu->model;
    }
    return features.count ? text_join(arena, &features, ",") : NULL;
}

static const char *all_features(const struct host *host, struct arena *arena)
{
    string_vector features = text_split(arena, host_listed_features(host, arena), ",");
    vector_each (gpu, &host->stored->gpus) {
        add_feature(arena, &features, gpu->type);
        if (gpu->model)
            add_feature(arena, &features, gpu_long_type(arena, gpu->model));
        else if (gpu->type)
            add_feature(arena, &features, gpu_short_type(arena, gpu->type));
    }
    return features.count ? text_join(arena, &features, ",") : NULL;
}

static void number_gpus(struct host *host, const gres_vector *gres, struct arena *arena)
{
    struct gpu_sources sources = gpu_sources_of(host);
    struct node record = *host->stored;
    record.gpus = gpu_numbering_match(arena, gres, &sources);
    if (!record.gpus.count && !host->stored->gpus.count)
        return;
    AUTO_FREE struct node *earlier = host->stored;
    host->stored = record_clone(&node_type, &record);
}

/* Appends everything about the host that the planner's counts and selections rest on. */
static void fingerprint(const struct host *host, const struct hardware *hardware, const char *features,
                        struct buffer *out)
{
    record_fingerprint(&hardware_type, hardware, out);
    buffer_add(out, text_or(features, ""));
    vector_each (gpu, &host->stored->gpus) {
        struct gpu planned = { gpu->uuid, .memory_bytes = gpu->memory_bytes, .links = gpu->links,
                               .is_withheld = gpu_state(gpu) != GPU_IN_SERVICE };
        record_fingerprint(&gpu_type, &planned, out);
    }
}

static void free_counts(struct host *host)
{
    for (enum timeline_kind kind = TIMELINE_PLAN; host->hardware && kind <= TIMELINE_FORECAST; kind++) {
        free_timeline(host, kind);
        free(host->timelines[kind]);
    }
    free(host->used_gres);
    free(host->used_gpus);
    free(host->share_counts);
}

static void make_counts(struct host *host)
{
    const gres_vector *gres = &host->hardware->gres;
    uint64_t gpus = gres_count(gres, "gpu", NULL);
    for (enum timeline_kind kind = TIMELINE_PLAN; kind <= TIMELINE_FORECAST; kind++)
        host->timelines[kind] = xcalloc(TRACK_GRES + gres->count, sizeof(struct timeline));
    host->used_gres = xcalloc(gres->count, sizeof *host->used_gres);
    host->used_gpus = xcalloc(gpus, sizeof *host->used_gpus);
    host->share_counts = xcalloc(gpus, sizeof *host->share_counts);
    host->used_cpus = host->used_memory_bytes = host->measured_bytes = host->claims = 0;
    host->closed_gpus = 0;
    for (uint32_t device = 0; device < gpus; device++) {
        if (host_gpu_is_open(host, device))
            continue;
        host->closed_gpus++;
        count_device(host, device, false, true);
    }
    for (enum timeline_kind kind = TIMELINE_PLAN; kind <= TIMELINE_FORECAST; kind++)
        host_clear_timeline(host, kind);
    list_each (link, &host->node_uses)
        count(CONTAINER_OF(link, struct node_use, link), true);
}

void host_recount(struct host *host)
{
    free_counts(host);
    make_counts(host);
}

bool host_follow_hardware(struct host *host)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct hardware borrowed = effective_hardware(host, &arena);
    struct hardware *hardware = record_copy(&arena, &hardware_type, &borrowed);
    number_gpus(host, &hardware->gres, &arena);
    gpu_numbering_note_models(&arena, &hardware->gres, &host->stored->gpus);
    const char *features = all_features(host, &arena);
    AUTO_BUFFER struct buffer now = { 0 };
    fingerprint(host, hardware, features, &now);
    if (now.size == host->fingerprint.size && memcmp(now.data, host->fingerprint.data, now.size) == 0)
        return false;
    buffer_free(&host->fingerprint);
    host->fingerprint = now;
    now = (struct buffer){ 0 };
    free(host->features);
    host->features = xstrdup(features);
    free_counts(host);
    free(host->hardware);
    host->hardware = record_clone(&hardware_type, hardware);
    make_counts(host);
    return true;
}

void host_free(struct host *host)
{
    free_counts(host);
    free(host->stored);
    free(host->hardware);
    free(host->features);
    buffer_free(&host->fingerprint);
    free(host);
}
