#include "core/lifecycle/footprint.h"

#include "base/size.h"
#include "core/footprint.h"

#include <string.h>

/* Pieces above this size may take only a small part of the limit. The limit can then be generous to many
 * ordinary jobs, and still stop a few huge jobs early. */
#define ORDINARY_PIECE_BYTES (256 * KIB)

enum {
    OVERSIZE_PARTS = 32,
    WATCHER_BYTES = 16,
    /* An array holds its indices once as text and twice as ranges, and ranges are larger than text. */
    BYTES_PER_INDEX_CHARACTER = 6,
};

struct footprint {
    size_t jobs;
    uint64_t bytes, oversize_bytes;
};

struct footprint *footprint_of_user(const struct core *core, uint32_t uid)
{
    return map_get_id(&core->footprints, uid);
}

size_t footprint_job_count(const struct core *core, uint32_t uid)
{
    const struct footprint *footprint = footprint_of_user(core, uid);
    return footprint ? footprint->jobs : 0;
}

void footprint_count_job(struct core *core, uint32_t uid, bool added)
{
    struct footprint *footprint = footprint_of_user(core, uid);
    if (!footprint)
        map_put_id(&core->footprints, uid, footprint = xcalloc(1, sizeof *footprint));
    footprint->jobs = added ? footprint->jobs + 1 : footprint->jobs - 1;
    if (!footprint->jobs) {
        map_put_id(&core->footprints, uid, NULL);
        free(footprint);
    }
}

/* The indices of a damaged array grow while it is restored, so more bytes may be subtracted than were
 * added. */
static void adjust(uint64_t *total, size_t bytes, bool added)
{
    *total = added ? *total + bytes : *total - MIN(*total, bytes);
}

void footprint_count_piece(struct footprint *footprint, size_t bytes, bool added)
{
    adjust(&footprint->bytes, bytes, added);
    if (bytes > ORDINARY_PIECE_BYTES)
        adjust(&footprint->oversize_bytes, bytes, added);
}

size_t footprint_of_dependency(const struct dependency *dependency)
{
    return dependency ? dependency->conditions.count * (sizeof(struct condition) + WATCHER_BYTES) : 0;
}

size_t footprint_of_indices(const char *text)
{
    return text ? strlen(text) * BYTES_PER_INDEX_CHARACTER : 0;
}

bool footprint_check(const struct core *core, uint32_t uid, size_t bytes, struct error *err)
{
    const struct footprint *found = footprint_of_user(core, uid);
    struct footprint used = found ? *found : (struct footprint){ 0 };
    uint64_t limit = core->config->max_queued_bytes_per_user;
    if (bytes > ORDINARY_PIECE_BYTES && used.oversize_bytes + bytes > limit / OVERSIZE_PARTS)
        return error_set(
            err, ERR_TOO_LARGE,
            "the job's arguments, options and dependencies take %s of the controller's memory, and "
            "your jobs of over %" PRIu64 "K may take only %s together (1/%d of "
            "MaxQueuedBytesPerUser); keep large data in files, or wait for some to end",
            size_text(bytes).text, ORDINARY_PIECE_BYTES / KIB, size_text(limit / OVERSIZE_PARTS).text,
            OVERSIZE_PARTS);
    return used.bytes + bytes <= limit ||
           error_set(
               err, ERR_TOO_LARGE,
               "your jobs take their limit of %s of the controller's memory (MaxQueuedBytesPerUser); wait "
               "for some to end, or use an array",
               size_text(limit).text);
}

bool core_check_footprint(const struct core *core, const struct submission *submission, struct error *err)
{
    return footprint_check(core, submission->spec.uid,
                           record_size(&job_spec_type, &submission->spec) +
                               footprint_of_dependency(&submission->dependency) +
                               footprint_of_indices(submission->array),
                           err);
}
