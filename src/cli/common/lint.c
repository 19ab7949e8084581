#include "cli/common/lint.h"

#include "base/size.h"

#include <string.h>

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
    return arena_printf(
        arena,
        "the job asks for only %s of memory, which few programs can run in; if you meant more, "
        "write it as in 4G, because a number without a unit counts %s",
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

void lint_variables(struct arena *arena, const char *option, const string_vector *items,
                    string_vector *warnings)
{
    for (size_t i = 1; i < items->count; i++) {
        const char *setting = items->items[i - 1], *next = items->items[i];
        bool is_keyword = text_equal_nocase(next, "ALL") || text_equal_nocase(next, "NONE") ||
                          text_equal_nocase(next, "NIL");
        if (!strchr(setting, '=') || strchr(next, '=') || is_keyword || getenv(next))
            continue;
        const char *name = arena_copy(arena, setting, MIN(strcspn(setting, "="), 60));
        arena_push(
            arena, warnings,
            arena_printf(arena,
                         "%s ends the value of %s at its comma, and no variable is named \"%.40s\"; export "
                         "%s in the shell, and give %s only its name",
                         option, name, next, name, option));
    }
}
