#include "cli/common/lint.h"

#include "base/size.h"

/* Hardly any real program runs in this much memory, so such a request has probably lost its unit. */
#define TINY_MEMORY_BYTES (32 * MIB)

static const char *check_memory_unit(struct arena *arena, const struct job_spec *spec)
{
    struct memory_request memory = spec->resources.memory;
    uint64_t cpus = MAX(spec->resources.cpus_per_task, 1);
    if (memory.basis == MEMORY_NONE || memory.basis == MEMORY_WHOLE_NODE ||
        memory_request_bytes(memory, cpus, 1, 0) > TINY_MEMORY_BYTES)
        return NULL;
    const char *amount = memory.bytes < MIB ? arena_printf(arena, "%" PRIu64 " bytes", memory.bytes)
                                            : arena_strdup(arena, size_text(memory.bytes).text);
    return arena_printf(arena,
                        "the job asks for only %s of memory, and a number without a unit counts %s; write a "
                        "unit, as in 4G",
                        amount, spec->qsub ? "bytes" : "megabytes");
}

static const char *check_task_counts(struct arena *arena, const struct resources *asked)
{
    uint32_t nodes = MAX(asked->min_nodes, 1);
    uint64_t capacity = (uint64_t)nodes * asked->tasks_per_node;
    if (!asked->tasks || asked->tasks >= capacity)
        return NULL;
    return arena_printf(arena,
                        "%u task%s on each of %u node%s would be %" PRIu64
                        ", but the job asks for %u in all, "
                        "and gets %u; leave out one of the counts",
                        asked->tasks_per_node, text_plural(asked->tasks_per_node), nodes, text_plural(nodes),
                        capacity, asked->tasks, asked->tasks);
}

static void add_warning(struct arena *arena, const char *warning, struct job_spec *spec)
{
    if (warning && !strings_contain(&spec->warnings, warning))
        arena_push(arena, &spec->warnings, warning);
}

void lint_request(struct arena *arena, const string_vector *warnings, struct job_spec *spec)
{
    vector_each (warning, warnings)
        add_warning(arena, *warning, spec);
    add_warning(arena, check_memory_unit(arena, spec), spec);
    add_warning(arena, check_task_counts(arena, &spec->resources), spec);
}
