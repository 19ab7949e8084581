#include "cli/qsub/alter.h"

#include <string.h>

void alter_start(struct arena *arena, const struct job *job, struct qsub_request *request)
{
    request->submission.spec = *(struct job_spec *)record_copy(arena, &job_spec_type, job->spec);
    request->submission.throttle = job->throttle;
    if (job->spec->qsub)
        request->qsub = *request->submission.spec.qsub;
}

bool alter_check_dialect(const struct job *job, enum dialect dialect, struct error *err)
{
    return qsub_dialect(job->spec->qsub) == dialect ||
           error_set(err, ERR_UNSUPPORTED,
                     "job %" PRIu64
                     " was submitted in another scheduler's words; change that with `scontrol update`",
                     job_family(job));
}

static bool differs(const struct job_spec *before, const struct job_spec *after, const char *field)
{
    struct job_spec changed = *before;
    record_assign(&job_spec_type, &changed, after, field);
    AUTO_BUFFER struct buffer one = { 0 }, other = { 0 };
    record_fingerprint(&job_spec_type, before, &one);
    record_fingerprint(&job_spec_type, &changed, &other);
    return one.size != other.size || memcmp(one.data, other.data, one.size) != 0;
}

static void list_changes(struct arena *arena, const struct record_type *type, const char *prefix,
                         const struct job_spec *before, struct job_changes *changes)
{
    for (const struct record_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const char *path = arena_printf(arena, "%s%s", prefix, field->name);
        if (field->type != &resources_type && differs(before, &changes->values, path))
            arena_push(arena, &changes->fields, path);
    }
}

bool alter_finish(struct cluster_cache *cache, const struct selector *selector, struct qsub_request *request,
                  struct job_changes changes, struct error *err)
{
    const struct job *job = selector->jobs.items;
    struct job_spec *spec = &request->submission.spec;
    spec->qsub = job->spec->qsub ? &request->qsub : NULL;
    spec->account = text_or(request->qsub.project, text_or(request->qsub.account, spec->account));
    spec->open_mode = job->spec->open_mode;
    changes.values = *spec;
    list_changes(cache->arena, &job_spec_type, "", job->spec, &changes);
    list_changes(cache->arena, &resources_type, "resources.", job->spec, &changes);
    if (request->submission.throttle != job->throttle)
        changes.throttle = maybe_of(request->submission.throttle);
    return selectors_send_command(cache, selector, (struct job_command){ VERB_UPDATE, .changes = &changes },
                                  err);
}
