#include "model/gpu_numbering.h"

#include "base/text.h"
#include "model/gpu_names.h"

/* How well a GPU suits a declared type. The better matches are made first, so that a vague type does not take
 * the GPU that an exact one needs. */
enum match {
    MATCH_NONE,
    MATCH_ANY,
    MATCH_MODEL,
    MATCH_EXACT,
};

/* A candidate is a GPU that may be given a number. */
struct candidate {
    struct gpu gpu; /* The type is the one in gres.conf. */
    struct maybe earlier_number, report_index, number;
};

typedef VECTOR(struct candidate) candidate_vector;

static const struct gpu_file *file_of(const struct gpu_sources *sources, const struct gpu *gpu)
{
    vector_each (file, &sources->files) {
        if (text_equal(file->path, gpu->file))
            return file;
    }
    return NULL;
}

/* gres.conf can name a MIG instance only by files that change whenever the instance is made again, so
 * instances are matched by their profiles alone. */
static bool is_offered(const struct gpu_sources *sources, const struct gpu *gpu)
{
    return gpu->uuid && !gpu->is_withheld && (!sources->files.count || gpu->parent || file_of(sources, gpu));
}

static void keep_state(struct gpu *gpu, const struct gpu *earlier)
{
    gpu->drain_reason = earlier->drain_reason;
    gpu->drain_uid = earlier->drain_uid;
    gpu->since_ms = earlier->since_ms;
    if (gpu->xid_ms <= earlier->xid_ms) {
        gpu->xid = earlier->xid;
        gpu->xid_ms = earlier->xid_ms;
    }
}

static void add_candidate(struct arena *arena, candidate_vector *candidates,
                          const struct gpu_sources *sources, struct gpu gpu)
{
    struct maybe earlier_number = gpu_find(sources->earlier, gpu.uuid);
    const struct gpu_file *file = gpu.parent ? NULL : file_of(sources, &gpu);
    gpu.type = file ? file->type : NULL;
    keep_state(&gpu,
               earlier_number.set ? &sources->earlier->items[earlier_number.value] : &(struct gpu){ 0 });
    arena_push(arena, candidates,
               (struct candidate){ gpu, earlier_number, gpu_find(&sources->report->gpus, gpu.uuid) });
}

static const char *why_missing(struct arena *arena, const struct gpu_report *report)
{
    return report->failure ? arena_printf(arena, "not found (%s)", report->failure) : "not found";
}

/* A GPU that the node had is a candidate even if it is gone, unless it was divided anew or withheld. Such
 * candidates are in the order of their numbers, and come before the new ones. */
static candidate_vector list_candidates(struct arena *arena, const struct gpu_sources *sources)
{
    const gpu_vector *found = &sources->report->gpus;
    candidate_vector candidates = { 0 };
    vector_each (earlier, sources->earlier) {
        struct maybe index = gpu_find(found, earlier->uuid);
        struct gpu gpu = index.set ? found->items[index.value] : *earlier;
        gpu.missing = index.set ? NULL : why_missing(arena, sources->report);
        gpu.occupant = index.set ? gpu.occupant : NULL;
        if (is_offered(sources, &gpu) && (index.set || !gpu_find(found, gpu.parent).set))
            add_candidate(arena, &candidates, sources, gpu);
    }
    size_t known = candidates.count;
    vector_each (gpu, found) {
        if (!is_offered(sources, gpu) || gpu_find(sources->earlier, gpu->uuid).set)
            continue;
        add_candidate(arena, &candidates, sources, *gpu);
        /* A new GPU takes the place of a missing one of its model. */
        for (struct candidate *old = candidates.items; old < candidates.items + known; old++) {
            if (old->gpu.missing && text_equal(old->gpu.model, gpu->model)) {
                candidates.items[candidates.count - 1].earlier_number = old->earlier_number;
                *old = candidates.items[--candidates.count];
                break;
            }
        }
    }
    return candidates;
}

/* Models that would share a short type, such as an A100 of each size, get their long types. */
static const char *detected_type(struct arena *arena, const candidate_vector *candidates,
                                 const struct gpu *gpu)
{
    if (gpu->type || !gpu->model)
        return gpu->type;
    const char *type = gpu_short_type(arena, gpu->model);
    vector_each (other, candidates) {
        const char *model = other->gpu.model;
        if (model && !text_equal(model, gpu->model) && text_equal(gpu_short_type(arena, model), type))
            return gpu_long_type(arena, gpu->model);
    }
    return type;
}

static void count_type(struct arena *arena, gres_vector *list, const char *type)
{
    vector_each (gres, list) {
        if (text_equal(gres->type, type)) {
            gres->count++;
            return;
        }
    }
    arena_push(arena, list, (struct gres){ "gpu", type, 1 });
}

/* Whole GPUs come first, so that a job that names no type gets an instance only if no whole GPU is free. */
gres_vector gpu_numbering_detect(struct arena *arena, const struct gpu_sources *sources)
{
    candidate_vector candidates = list_candidates(arena, sources);
    gres_vector list = { 0 };
    for (int instances = 0; instances <= 1; instances++) {
        vector_each (each, &candidates) {
            if ((each->gpu.parent != NULL) == instances)
                count_type(arena, &list, detected_type(arena, &candidates, &each->gpu));
        }
    }
    return list;
}

static enum match match_of(struct arena *arena, const char *type, const struct gpu *gpu)
{
    if (!type)
        return MATCH_ANY;
    if (gpu->type)
        return text_equal_nocase(type, gpu->type) ? MATCH_EXACT : MATCH_NONE;
    const char *model = text_or(gpu->model, "");
    if (text_equal_nocase(type, gpu_long_type(arena, model)))
        return MATCH_EXACT;
    if (gpu_type_names_model(type, model) || text_equal_nocase(type, gpu_short_type(arena, model)))
        return MATCH_MODEL;
    return gpu_type_is_label(type) ? MATCH_ANY : MATCH_NONE;
}

static void give_number(struct candidate *candidate, gpu_vector *gpus, size_t number)
{
    candidate->number = maybe_of((int64_t)number);
    candidate->gpu.type = gpus->items[number].type;
    gpus->items[number] = candidate->gpu;
}

static void keep_numbers(struct arena *arena, gpu_vector *gpus, candidate_vector *candidates, bool missing)
{
    vector_each (each, candidates) {
        size_t number = (size_t)maybe_or(each->earlier_number, INT32_MAX);
        if ((each->gpu.missing != NULL) == missing && number < gpus->count && !gpus->items[number].uuid &&
            match_of(arena, gpus->items[number].type, &each->gpu))
            give_number(each, gpus, number);
    }
}

static void give_free_numbers(struct arena *arena, gpu_vector *gpus, candidate_vector *candidates,
                              enum match least)
{
    vector_each (each, candidates) {
        for (size_t i = 0; !each->number.set && !each->gpu.missing && i < gpus->count; i++) {
            if (!gpus->items[i].uuid && match_of(arena, gpus->items[i].type, &each->gpu) >= least)
                give_number(each, gpus, i);
        }
    }
}

/* The agent lists links in the order of its report, and the node keeps them in the order of its numbers. */
static void renumber_links(struct arena *arena, gpu_vector *gpus, const candidate_vector *candidates)
{
    vector_each (from, candidates) {
        if (!from->number.set)
            continue;
        u32_vector links = { 0 };
        if (from->gpu.links.count && from->report_index.set)
            links = (u32_vector){ arena_alloc(arena, gpus->count * sizeof *links.items), gpus->count };
        vector_each (to, candidates) {
            if (links.count && to->number.set && to->report_index.set)
                links.items[to->number.value] = gpu_link_to(&from->gpu, (size_t)to->report_index.value);
        }
        gpus->items[from->number.value].links = links;
    }
}

/* Says why a number has no GPU. Returns NULL if it is a stand-in. */
static const char *why_unmatched(struct arena *arena, const struct gpu_sources *sources,
                                 const candidate_vector *candidates, const char *type)
{
    vector_each (each, candidates) {
        if (!each->number.set && !each->gpu.missing)
            return arena_printf(arena, "declared as %s, but the GPU that is left is %s", type,
                                text_or(each->gpu.model, "unnamed"));
    }
    bool had_driver = sources->report->failure;
    vector_each (gpu, &sources->report->gpus)
        had_driver |= !gpu->is_withheld;
    vector_each (gpu, sources->earlier)
        had_driver |= gpu->uuid || gpu->missing;
    return had_driver ? why_missing(arena, sources->report) : NULL;
}

gpu_vector gpu_numbering_match(struct arena *arena, const gres_vector *gres,
                               const struct gpu_sources *sources)
{
    gpu_vector gpus = { 0 };
    vector_each (entry, gres) {
        for (uint64_t i = 0; gres_is_gpu(entry) && i < entry->count; i++)
            arena_push(arena, &gpus, (struct gpu){ .type = entry->type });
    }
    candidate_vector candidates = list_candidates(arena, sources);
    keep_numbers(arena, &gpus, &candidates, false);
    for (enum match least = MATCH_EXACT; least; least--)
        give_free_numbers(arena, &gpus, &candidates, least);
    keep_numbers(arena, &gpus, &candidates, true);
    renumber_links(arena, &gpus, &candidates);
    for (size_t i = 0; i < gpus.count; i++) {
        struct gpu *gpu = &gpus.items[i];
        if (gpu->uuid)
            continue;
        gpu->missing = why_unmatched(arena, sources, &candidates, gpu->type);
        if (i < sources->earlier->count && !sources->earlier->items[i].uuid)
            keep_state(gpu, &sources->earlier->items[i]);
    }
    return gpus;
}

void gpu_numbering_note_models(struct arena *arena, gres_vector *gres, const gpu_vector *gpus)
{
    size_t number = 0;
    vector_each (entry, gres) {
        const char *model = NULL;
        bool is_mixed = false;
        for (uint64_t i = 0; gres_is_gpu(entry) && i < entry->count; i++) {
            const char *own = gpus->items[number++].model;
            is_mixed |= model && own && !text_equal(model, own);
            model = text_or(own, model);
        }
        bool is_named_for_model =
            model && (!entry->type || text_equal_nocase(entry->type, gpu_short_type(arena, model)) ||
                      text_equal_nocase(entry->type, gpu_long_type(arena, model)));
        entry->model = is_named_for_model && !is_mixed ? model : NULL;
    }
}
