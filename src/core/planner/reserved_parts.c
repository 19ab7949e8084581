/* A part is a number of CPUs and GPUs, and names no particular ones. The host counts the use by a
 * reservation's jobs as it counts any use, so only the unused rest of a part is kept from other jobs. */
#include "core/planner/reserved_parts.h"

#include "core/planner/gpu_capacity.h"
#include "core/planner/planner.h"

struct unused {
    uint64_t cpus, gpu_thousandths;
};

static struct unused unused_of(const struct reservation *reservation, const struct reserved_part *part,
                               const struct host *host, enum capacity_basis basis,
                               const struct window *window)
{
    struct unused unused = { part->cpus, (uint64_t)part->gpus * WHOLE_GPU };
    if (basis < CAPACITY_LATER)
        return unused;
    list_each (link, &host->node_uses) {
        const struct node_use *use = CONTAINER_OF(link, struct node_use, link);
        if (!text_equal(use->running->job->spec->reservation, reservation->name) ||
            (basis == CAPACITY_LATER && use->until_ms <= window->span.from_ms))
            continue;
        unused.cpus = amount_less(unused.cpus, use->cpus_lent ? 0 : use->alloc->cpus);
        unused.gpu_thousandths =
            amount_less(unused.gpu_thousandths,
                        gres_count(&use->alloc->gres, "gpu", NULL) * WHOLE_GPU + use->alloc->gpu_thousandths);
    }
    return unused;
}

static const struct reserved_part *part_on(const struct reserved *reserved, const struct host *host)
{
    return reserved && reserved->record->parts.count && host_set_has(reserved->hosts, host)
               ? reservation_part_of(reserved->record, host_name(host))
               : NULL;
}

static const struct reserved *own_of(const struct demand *demand)
{
    return demand->reservation ? inventory_find_reservation(demand->inventory, demand->reservation) : NULL;
}

static struct unused kept_from(const struct demand *demand, const struct host *host,
                               enum capacity_basis basis, const struct window *window)
{
    struct unused kept = { 0 };
    if (!window || window->timeless)
        return kept;
    const struct reserved *own = own_of(demand);
    vector_each (other, &demand->inventory->reservations) {
        const struct reserved_part *part = other != own ? part_on(other, host) : NULL;
        bool is_shared =
            own && (own->record->maintenance || own->record->overlaps || other->record->overlaps);
        if (!part || is_shared || !reserved_meets_job(other, window->span))
            continue;
        struct unused unused = unused_of(other->record, part, host, basis, window);
        kept.cpus += unused.cpus;
        kept.gpu_thousandths += unused.gpu_thousandths / WHOLE_GPU * WHOLE_GPU;
    }
    return kept;
}

uint64_t reserved_parts_kept_cpus(const struct demand *demand, const struct host *host,
                                  enum capacity_basis basis, const struct window *window)
{
    return kept_from(demand, host, basis, window).cpus;
}

struct amounts reserved_parts_cut(const struct demand *demand, const struct host *host,
                                  enum capacity_basis basis, const struct window *window, struct amounts left)
{
    const struct reserved *own = own_of(demand);
    const struct reserved_part *part = part_on(own, host);
    uint64_t kept_gpus = kept_from(demand, host, basis, window).gpu_thousandths / WHOLE_GPU;
    if (!part && !kept_gpus)
        return left;
    struct gpu_share share = { 0 };
    if (resources_want_share(demand->asked))
        gpu_capacity_find_share(demand, host, basis, window, &share);
    left.gpus = amount_less(left.gpus, kept_gpus);
    if (kept_gpus && share.opens_gpu && !left.gpus)
        return (struct amounts){ 0 };
    if (!part)
        return left;
    struct unused unused = unused_of(own->record, part, host, basis, window);
    /* A reservation of cores alone lets its jobs have any GPU that is free. */
    uint64_t most_thousandths = part->gpus ? unused.gpu_thousandths : UINT64_MAX;
    if (!unused.cpus || share.thousandths > most_thousandths ||
        (demand->exclusive && part->cpus < host->hardware->cpus))
        return (struct amounts){ 0 };
    return (struct amounts){ MIN(left.cpus, unused.cpus), left.memory_bytes,
                             MIN(left.gpus, most_thousandths / WHOLE_GPU) };
}

/* A floating reservation is equally far ahead whenever the job starts, so only the job's length matters. */
bool reserved_meets_job(const struct reserved *reserved, struct span span)
{
    const struct reservation *record = reserved->record;
    return record->lead_s.set ? span.until_ms - span.from_ms >= 1000 * record->lead_s.value
                              : reservation_meets(record, span.from_ms, span.until_ms);
}
