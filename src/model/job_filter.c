#include "model/job_filter.h"

#include "base/text.h"
#include "model/account.h"
#include "model/limits.h"

#include <string.h>

RECORD_TYPE(job_ref, FIELD(job_ref, id), FIELD(job_ref, tasks), FIELD(job_ref, step),
            FIELD(job_ref, het_offset));

RECORD_TYPE(job_filter, FIELD_VECTOR_OF(job_filter, jobs, job_ref), FIELD(job_filter, uids),
            FIELD(job_filter, gids), FIELD(job_filter, names), FIELD(job_filter, partitions),
            FIELD(job_filter, accounts), FIELD(job_filter, qos), FIELD(job_filter, wckeys),
            FIELD(job_filter, licenses), FIELD(job_filter, nodes), FIELD(job_filter, states),
            FIELD(job_filter, reservations));

static bool parse_tasks(struct arena *arena, const char *text, struct job_ref *ref)
{
    if (text_equal(text, "*"))
        return true;
    size_t length = strlen(text);
    bool bracketed = length > 2 && text[0] == '[' && text[length - 1] == ']';
    /* squeue shows a throttle inside the brackets, and people paste what it shows. */
    ref->tasks = bracketed ? arena_copy(arena, text + 1, MIN(strcspn(text + 1, "%"), length - 2))
                           : arena_strdup(arena, text);
    AUTO_RANGES struct ranges tasks = { 0 };
    return ranges_parse(&tasks, ref->tasks, &(struct error){ 0 });
}

static bool parse_het_offset(const char *text, struct job_ref *ref)
{
    uint32_t offset;
    if (!number_parse_u32(text, &offset) || offset >= LIMIT_HET_PARTS ||
        ref->id > (uint64_t)INT64_MAX - offset)
        return false;
    ref->id += offset;
    ref->het_offset = maybe_of(offset);
    return true;
}

bool job_ref_parse(struct arena *arena, const char *text, struct job_ref *ref, struct error *err)
{
    const char *at = text;
    *ref = (struct job_ref){ 0 };
    if (number_scan(&at, INT64_MAX, &ref->id) && ref->id &&
        (!*at || (*at == '_' && parse_tasks(arena, at + 1, ref)) ||
         (*at == '+' && parse_het_offset(at + 1, ref))))
        return true;
    return error_set(err, ERR_SYNTAX, "cannot read the job id \"%.60s\"; write it as 12, 12_3 or 12_[3-5]",
                     text);
}

void job_ref_format(const struct job_ref *ref, struct buffer *out)
{
    buffer_printf(out, "%" PRIu64, ref->id - (uint64_t)maybe_or(ref->het_offset, 0));
    if (ref->het_offset.set)
        buffer_printf(out, "+%" PRId64, ref->het_offset.value);
    if (ref->tasks)
        buffer_printf(out, strpbrk(ref->tasks, ",-") ? "_[%s]" : "_%s", ref->tasks);
}

bool job_ref_names(const struct job_ref *ref, const struct job *job)
{
    if (ref->het_offset.set)
        return ref->id == job->id && job->het_size && ref->het_offset.value == job->het_offset;
    if (!ref->tasks)
        return ref->id == job->id || ref->id == job_submitted_id(job);
    AUTO_RANGES struct ranges wanted = { 0 }, block = { 0 };
    struct error unused;
    if (ref->id != job->array_id || !ranges_parse(&wanted, ref->tasks, &unused))
        return false;
    if (job->task.set)
        return ranges_contain(&wanted, (uint32_t)job->task.value);
    return job->tasks && ranges_parse(&block, job->tasks, &unused) && ranges_overlap(&wanted, &block);
}

static bool admits_id(const u32_vector *ids, uint32_t id)
{
    return !ids->count || u32s_contain(ids, id);
}

static bool admits_text(const string_vector *texts, const char *text)
{
    return !texts->count || strings_contain(texts, text);
}

static bool admits_partition(const string_vector *partitions, const struct job *job)
{
    vector_each (partition, partitions) {
        if (text_list_has(job_partition(job), *partition))
            return true;
    }
    return !partitions->count;
}

static bool admits_license(const string_vector *licenses, const struct job *job)
{
    vector_each (license, licenses) {
        if (gres_count(&job->spec->resources.licenses, *license, NULL))
            return true;
    }
    return !licenses->count;
}

static bool admits_node(const string_vector *nodes, const struct job *job)
{
    for (size_t i = 0; nodes->count && job->allocation && i < job->allocation->node_allocs.count; i++) {
        if (strings_contain(nodes, job->allocation->node_allocs.items[i].node))
            return true;
    }
    return !nodes->count;
}

bool job_filter_admits(const struct job_filter *filter, const struct job *job)
{
    const struct job_spec *spec = job->spec;
    return (!filter->states || (filter->states & JOB_STATE_BIT(job->state))) &&
           admits_id(&filter->uids, spec->uid) && admits_id(&filter->gids, spec->gid) &&
           admits_text(&filter->names, spec->name) &&
           admits_text(&filter->accounts, text_or(spec->account, ROOT_ACCOUNT)) &&
           admits_text(&filter->qos, text_or(spec->qos, DEFAULT_QOS)) &&
           admits_text(&filter->wckeys, spec->wckey) && admits_partition(&filter->partitions, job) &&
           admits_license(&filter->licenses, job) && admits_node(&filter->nodes, job) &&
           admits_text(&filter->reservations, spec->reservation);
}
