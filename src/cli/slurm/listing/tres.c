#include "cli/slurm/listing/tres.h"

#include "base/size.h"
#include "model/job_size.h"

void tres_add_gres(struct arena *arena, struct tres *tres, const char *name, uint64_t count)
{
    vector_each (gres, &tres->gres) {
        if (text_equal(gres->name, name)) {
            gres->count += count;
            return;
        }
    }
    if (count)
        arena_push(arena, &tres->gres, { .name = name, .count = count });
}

static void add_gpu_type(struct arena *arena, struct tres *tres, const char *type, uint64_t count)
{
    if (type && count)
        gpu_kinds_ensure(arena, &tres->gpu_types, &(struct gres){ "gpu", type })->count += count;
}

void tres_add_gres_list(struct arena *arena, struct tres *tres, const gres_vector *list)
{
    vector_each (gres, list) {
        tres_add_gres(arena, tres, gres->name, gres->count);
        add_gpu_type(arena, tres, gres_is_gpu(gres) ? gres->type : NULL, gres->count);
    }
}

struct tres tres_requested(struct arena *arena, const struct job *job)
{
    const struct resources *resources = &job->spec->resources;
    struct job asked = *job;
    asked.allocation = NULL;
    uint32_t cpus = job_cpu_count(&asked);
    uint64_t memory_bytes = job_memory_bytes(job->memory.basis == MEMORY_WHOLE_NODE ? job : &asked);
    struct tres tres = { cpus, memory_bytes, job->node_count, job_billing(&asked),
                         .licenses = resources->licenses };
    add_gpu_type(arena, &tres, resources->gpu_type, job_gpu_count(&asked));
    tres_add_gres(arena, &tres, "gpu", job_gpu_count(&asked));
    if (resources_want_share(resources))
        tres.gpu_memory_bytes = number_multiply(resources->gpu_memory_bytes, job->node_count);
    vector_each (gres, &resources->gres)
        tres_add_gres(arena, &tres, gres->name, number_multiply(gres->count, job->node_count));
    return tres;
}

struct tres tres_allocated(struct arena *arena, const struct job *job)
{
    if (!job->allocation)
        return (struct tres){ 0 };
    uint32_t cpus = job_cpu_count(job);
    struct tres tres = { cpus, job_memory_bytes(job), job->allocation->node_allocs.count, job_billing(job),
                         .licenses = job->spec->resources.licenses };
    vector_each (alloc, &job->allocation->node_allocs) {
        tres.gpu_memory_bytes += alloc->gpu_memory_bytes;
        tres_add_gres_list(arena, &tres, &alloc->gres);
    }
    return tres;
}

struct tres tres_of_row(const struct row *row)
{
    struct tres tres = tres_allocated(row->view->arena, row->job);
    if (row->step) {
        tres.billing = 0;
        tres.licenses.count = 0;
    }
    return tres;
}

static void add_count(const char *kind, const char *name, uint64_t count, struct buffer *out)
{
    if (!count)
        return;
    buffer_separate(out, ",");
    buffer_add(out, kind);
    buffer_add(out, name);
    buffer_add(out, "=");
    value_add_number((int64_t)count, out);
}

static void add_gpu_types(const struct tres *tres, struct buffer *out)
{
    vector_each (kind, &tres->gpu_types)
        add_count("gres/gpu:", kind->type, kind->count, out);
}

static void add_counted(const struct view *view, const struct tres *tres, bool alphabetical,
                        struct buffer *out)
{
    if (tres->gpu_memory_bytes) {
        buffer_separate(out, ",");
        buffer_add(out, "gres/gpumem=");
        view_add_size(view, tres->gpu_memory_bytes / MIB, 'M', out);
    }
    /* In alphabetical order, a colon comes before an equals sign. */
    if (alphabetical)
        add_gpu_types(tres, out);
    vector_each (gres, &tres->gres)
        add_count("gres/", gres->name, gres->count, out);
    if (!alphabetical)
        add_gpu_types(tres, out);
    vector_each (license, &tres->licenses)
        add_count("license/", license->name, license->count, out);
}

struct value tres_value(struct view *view, const struct tres *tres, bool alphabetical)
{
    struct buffer *out = view_scratch(view);
    if (alphabetical)
        add_count("billing", "", tres->billing, out);
    add_count("cpu", "", tres->cpus, out);
    if (alphabetical)
        add_counted(view, tres, alphabetical, out);
    if (tres->memory_bytes) {
        buffer_separate(out, ",");
        buffer_add(out, "mem=");
        view_add_size(view, number_divide_up(tres->memory_bytes, MIB), 'M', out);
    }
    add_count("node", "", tres->nodes, out);
    if (!alphabetical) {
        add_count("billing", "", tres->billing, out);
        add_counted(view, tres, alphabetical, out);
    }
    return value_buffer(out);
}
