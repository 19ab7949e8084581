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

static bool differs(const struct record_field *field, const void *before, const void *after)
{
    const struct record_type alone = { .fields = field, .field_count = 1 };
    AUTO_BUFFER struct buffer one = { 0 }, other = { 0 };
    record_fingerprint(&alone, before, &one);
    record_fingerprint(&alone, after, &other);
    return one.size != other.size || memcmp(one.data, other.data, one.size) != 0;
}

static void list_changes(struct arena *arena, const struct record_type *type, const char *prefix,
                         const void *before, const void *after, string_vector *paths)
{
    for (const struct record_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (field->type != &resources_type && differs(field, before, after))
            arena_push(arena, paths, arena_printf(arena, "%s%s", prefix, field->name));
    }
}

const struct job_command *alter_finish(struct arena *arena, const struct job *job,
                                       struct qsub_request *request, const struct dependency *dependency)
{
    struct job_spec *spec = &request->submission.spec;
    spec->qsub = job->spec->qsub ? &request->qsub : NULL;
    spec->account = text_or(request->qsub.project, text_or(request->qsub.account, spec->account));
    spec->open_mode = job->spec->open_mode;
    AUTO_ARENA struct arena scratch = { 0 };
    struct job_changes changes = { .dependency = dependency };
    list_changes(&scratch, &job_spec_type, "", job->spec, spec, &changes.fields);
    list_changes(&scratch, &resources_type, "resources.", &job->spec->resources, &spec->resources,
                 &changes.fields);
    /* The other values stay blank, so that jobs that differ only in them get equal updates. */
    vector_each (path, &changes.fields)
        record_assign(&job_spec_type, &changes.values, spec, *path);
    if (request->submission.throttle != job->throttle)
        changes.throttle = maybe_of(request->submission.throttle);
    return record_copy(arena, &job_command_type, &(struct job_command){ VERB_UPDATE, .changes = &changes });
}
