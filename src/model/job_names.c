#include "model/job_names.h"

static int compare_refs(const void *a, const void *b)
{
    return COMPARE(((const struct job_ref *)a)->id, ((const struct job_ref *)b)->id);
}

static int compare_with_id(const void *id, const void *named)
{
    return COMPARE(*(const uint64_t *)id, ((const struct named_job *)named)->id);
}

/* The lists are parsed as one, because adding each to the set by itself would take quadratic time. Lists
 * that cannot be parsed together cover the array many times over, and are taken to name all of it. */
static struct named_job merge(struct arena *arena, const struct job_ref *first, const struct job_ref *end)
{
    const struct named_job whole = { first->id, true };
    AUTO_BUFFER struct buffer text = { 0 };
    struct maybe het_offset = { 0 };
    for (const struct job_ref *ref = first; ref < end; ref++) {
        if (ref->het_offset.set) {
            het_offset = ref->het_offset;
            continue;
        }
        if (!ref->tasks)
            return whole;
        buffer_separate(&text, ",");
        buffer_add(&text, ref->tasks);
    }
    AUTO_RANGES struct ranges tasks = { 0 };
    if (text.size && !ranges_parse(&tasks, buffer_text(&text), &(struct error){ 0 }))
        return whole;
    struct named_job named = { first->id, false, tasks, het_offset };
    named.tasks.runs.items = arena_copy(arena, tasks.runs.items, tasks.runs.count * sizeof(struct range));
    return named;
}

job_names job_names_of(struct arena *arena, const struct job_ref *refs, size_t count)
{
    job_names names = { 0 };
    if (!count)
        return names;
    size_t in_order = 1;
    while (in_order < count && refs[in_order - 1].id <= refs[in_order].id)
        in_order++;
    if (in_order < count) {
        struct job_ref *sorted = arena_copy(arena, refs, count * sizeof *refs);
        qsort(sorted, count, sizeof *sorted, compare_refs);
        refs = sorted;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && refs[end].id == refs[first].id)
            end++;
        arena_push(arena, &names, merge(arena, refs + first, refs + end));
    }
    return names;
}

const struct named_job *job_names_find(const job_names *names, uint64_t id)
{
    return names->count ? bsearch(&id, names->items, names->count, sizeof *names->items, compare_with_id)
                        : NULL;
}

static bool names_whole(const job_names *names, const struct job *job)
{
    const struct named_job *own = job_names_find(names, job->id),
                           *group = job->array_id || job->het_offset
                                        ? job_names_find(names, job_submitted_id(job))
                                        : NULL;
    return (own && (own->is_whole || (job->het_size && maybe_or(own->het_offset, -1) == job->het_offset))) ||
           (group && group->is_whole);
}

bool job_names_include_parsed(const job_names *names, const struct job *job, const struct ranges *block)
{
    if (names_whole(names, job))
        return true;
    const struct named_job *array = job->array_id ? job_names_find(names, job->array_id) : NULL;
    return array && (job->task.set ? ranges_contain(&array->tasks, (uint32_t)job->task.value)
                                   : block && ranges_overlap(&array->tasks, block));
}

bool job_names_include(const job_names *names, const struct job *job)
{
    AUTO_RANGES struct ranges block = { 0 };
    if (job->tasks)
        ranges_parse(&block, job->tasks, &(struct error){ 0 });
    return job_names_include_parsed(names, job, &block);
}

struct ranges job_names_of_block(const job_names *names, const struct job *block)
{
    struct ranges tasks = { 0 };
    ranges_parse(&tasks, block->tasks, &(struct error){ 0 });
    if (names_whole(names, block))
        return tasks;
    AUTO_RANGES struct ranges all = tasks;
    const struct named_job *array = job_names_find(names, block->array_id);
    return array ? ranges_common(&all, &array->tasks) : (struct ranges){ 0 };
}

void job_names_merge_refs(struct arena *arena, struct job_filter *filter)
{
    job_names names = job_names_of(arena, filter->jobs.items, filter->jobs.count);
    filter->jobs = (__typeof__(filter->jobs)){ 0 };
    vector_each (named, &names) {
        if (named->het_offset.set)
            arena_push(arena, &filter->jobs, (struct job_ref){ named->id, .het_offset = named->het_offset });
        if (named->is_whole || !ranges_empty(&named->tasks))
            arena_push(
                arena, &filter->jobs,
                (struct job_ref){ named->id, named->is_whole ? NULL : ranges_text(arena, &named->tasks) });
    }
}
