#include "core/lifecycle/specs.h"

#include "core/lifecycle/footprint.h"
#include "core/lifecycle/queueing.h"
#include "core/policy/priority.h"

#include <string.h>

struct job_strings {
    /* The footprint of the job's owner. */
    struct footprint *footprint;
    uint32_t users, size;
    /* For each of `texts`, this holds a flag byte and then the text, if there is one. For each of `hashes`,
     * it holds a size byte and then the bytes. The arguments come last. */
    char packed[];
};

#define AT(member) offsetof(struct job_spec, member)
static const size_t texts[] = { AT(name),       AT(comment),     AT(command),
                                AT(work_dir),   AT(submit_dir),  AT(submit_line),
                                AT(stdin_path), AT(stdout_path), AT(stderr_path) };
static const size_t hashes[] = { AT(script_hash), AT(context_hash) };

static void *member_at(struct job_spec *spec, size_t offset)
{
    return (char *)spec + offset;
}

/* Moves the name, paths, hashes and arguments out of the spec and into `out`. */
static void pack(struct job_spec *spec, struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char **text = member_at(spec, texts[i]);
        buffer_repeat(out, (char)(*text != NULL), 1);
        buffer_append(out, *text, *text ? strlen(*text) + 1 : 0);
        *text = NULL;
    }
    for (size_t i = 0; i < COUNT_OF(hashes); i++) {
        struct bytes *hash = member_at(spec, hashes[i]);
        buffer_repeat(out, (char)hash->size, 1);
        buffer_append(out, hash->data, (uint8_t)hash->size);
        *hash = (struct bytes){ 0 };
    }
    vector_each (argument, &spec->arguments)
        buffer_append(out, *argument, strlen(*argument) + 1);
    spec->arguments = (string_vector){ 0 };
}

struct job_spec *specs_whole(const struct live_job *job, struct arena *arena)
{
    struct job_spec *spec = arena_copy(arena, job->spec->spec, sizeof *spec);
    const char *at = job->job_strings->packed, *end = at + job->job_strings->size;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (!*at++)
            continue;
        *(const char **)member_at(spec, texts[i]) = at;
        at += strlen(at) + 1;
    }
    for (size_t i = 0; i < COUNT_OF(hashes); i++) {
        size_t size = (uint8_t)*at++;
        *(struct bytes *)member_at(spec, hashes[i]) = (struct bytes){ size ? at : NULL, size };
        at += size;
    }
    for (; at < end; at += strlen(at) + 1)
        arena_push(arena, &spec->arguments, at);
    return spec;
}

const char *specs_name(const struct live_job *job)
{
    return job->job_strings->packed[0] ? job->job_strings->packed + 1 : NULL;
}

struct footprint *specs_footprint(const struct live_job *job)
{
    return job->job_strings->footprint;
}

static void count_shared(struct core *core, const struct shared_spec *shared, const struct buffer *key,
                         bool added)
{
    footprint_count_piece(footprint_of_user(core, shared->spec->uid),
                          record_size(&job_spec_type, shared->spec) + key->size, added);
}

static struct shared_spec *acquire_shared(struct core *core, const struct job_spec *common)
{
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&job_spec_type, common, &key);
    struct shared_spec *shared = map_get(&core->specs, key.data, key.size);
    if (!shared) {
        shared = xmalloc(sizeof *shared);
        *shared = (struct shared_spec){ .spec = record_clone(&job_spec_type, common),
                                        .queue = queueing_acquire_queue(core, common) };
        map_put(&core->specs, key.data, key.size, shared);
        count_shared(core, shared, &key, true);
    }
    shared->users++;
    return shared;
}

/* Jobs that have identical strings, as an array's tasks do, arrive one after another. Comparing with the
 * latest strings is therefore enough to share them. */
static struct job_strings *acquire_strings(struct core *core, struct shared_spec *shared,
                                           const struct buffer *packed)
{
    struct job_strings *kept = shared->latest;
    if (!kept || kept->size != packed->size || memcmp(kept->packed, packed->data, packed->size) != 0) {
        kept = shared->latest = xmalloc(sizeof *kept + packed->size);
        *kept = (struct job_strings){ footprint_of_user(core, shared->spec->uid),
                                      .size = (uint32_t)packed->size };
        memcpy(kept->packed, packed->data, packed->size);
        footprint_count_piece(kept->footprint, kept->size, true);
    }
    kept->users++;
    return kept;
}

void specs_release(struct core *core, struct shared_spec *shared, struct job_strings *job_strings)
{
    if (!--job_strings->users) {
        if (shared->latest == job_strings)
            shared->latest = NULL;
        footprint_count_piece(job_strings->footprint, job_strings->size, false);
        free(job_strings);
    }
    if (--shared->users)
        return;
    AUTO_BUFFER struct buffer key = { 0 };
    record_fingerprint(&job_spec_type, shared->spec, &key);
    map_put(&core->specs, key.data, key.size, NULL);
    count_shared(core, shared, &key, false);
    planner_release_queue(core->planner, shared->queue);
    free(shared->spec);
    free(shared);
}

/* An array's new member usually has a plain copy of the first member's spec, and then needs no
 * fingerprint. */
static struct shared_spec *acquire_from_array(const struct live_job *job, const struct job_spec *common)
{
    const struct list_link *first = job->array ? job->array->members.first : NULL;
    struct shared_spec *shared = first ? CONTAINER_OF(first, struct live_job, member_link)->spec : NULL;
    if (!shared || memcmp((const char *)shared->spec, (const char *)common, sizeof *common) != 0)
        return NULL;
    shared->users++;
    return shared;
}

void specs_acquire(struct core *core, struct live_job *job, const struct job_spec *whole)
{
    struct job_spec common = *whole;
    AUTO_BUFFER struct buffer packed = { 0 };
    pack(&common, &packed);
    struct shared_spec *shared = acquire_from_array(job, &common);
    job->spec = shared ? shared : acquire_shared(core, &common);
    job->job_strings = acquire_strings(core, job->spec, &packed);
    job->record.spec = job->spec->spec;
}

struct job specs_export_next(struct spec_export *last, const struct live_job *job, struct arena *arena)
{
    if (!last->whole || last->shared != job->spec || last->job_strings != job->job_strings)
        *last = (struct spec_export){ job->spec, job->job_strings, specs_whole(job, arena) };
    struct job record = job->record;
    record.spec = last->whole;
    record.priority = record.hold == HOLD_NONE ? priority_of(record.spec) : 0;
    record.throttle = job->array ? job->array->throttle : 0;
    if (!ranges_empty(&job->block))
        record.tasks = ranges_text(arena, &job->block);
    return record;
}

struct job specs_export_job(const struct live_job *job, struct arena *arena)
{
    return specs_export_next(&(struct spec_export){ 0 }, job, arena);
}

const struct job *specs_snapshot_job(struct core *core, const struct live_job *job)
{
    struct job record = specs_export_job(job, &core->changes.arena);
    return record_copy(&core->changes.arena, &job_type, &record);
}
