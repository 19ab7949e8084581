#include "model/hook_edits.h"

#include "base/duration.h"
#include "base/size.h"

#include <string.h>

static const struct {
    const char *key, *variable;
    size_t offset;
} texts[] = {
    { "Name", "ROTA_JOB_NAME", offsetof(struct job_spec, name) },
    { "Partition", "ROTA_JOB_PARTITION", offsetof(struct job_spec, partition) },
    { "Account", "ROTA_JOB_ACCOUNT", offsetof(struct job_spec, account) },
    { "QOS", "ROTA_JOB_QOS", offsetof(struct job_spec, qos) },
    { "Reservation", "ROTA_JOB_RESERVATION", offsetof(struct job_spec, reservation) },
    { "WCKey", "ROTA_JOB_WCKEY", offsetof(struct job_spec, wckey) },
    { "Comment", "ROTA_JOB_COMMENT", offsetof(struct job_spec, comment) },
    { "Constraint", "ROTA_JOB_CONSTRAINT", offsetof(struct job_spec, resources.constraint) },
    { "Exclude", "ROTA_JOB_EXCLUDE", offsetof(struct job_spec, resources.exclude) },
};

void hook_edits_describe(const struct submission *submission, struct variables *variables)
{
    const struct job_spec *spec = &submission->spec;
    const struct resources *asked = &spec->resources;
    uint32_t nodes = MAX(asked->min_nodes, 1), cpus = resources_cpu_count(asked, nodes),
             gpus = resources_gpu_count(asked, nodes);
    uint64_t bytes = memory_request_bytes(asked->memory, cpus, gpus, 0);
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        const char *text = *(const char *const *)(const void *)((const char *)spec + texts[i].offset);
        variables_set(variables, texts[i].variable, text);
    }
    variables_set(variables, "ROTA_JOB_KIND", spec->kind == JOB_BATCH ? "batch" : "interactive");
    variables_set(variables, "ROTA_JOB_WORK_DIR", text_or(spec->work_dir, ""));
    variables_set_number(variables, "ROTA_JOB_UID", spec->uid);
    variables_set_number(variables, "ROTA_JOB_GID", spec->gid);
    variables_set_number(variables, "ROTA_JOB_NODES", nodes);
    variables_set_number(variables, "ROTA_JOB_CPUS", cpus);
    variables_set_number(variables, "ROTA_JOB_GPUS", resources_want_share(asked) ? nodes : gpus);
    if (asked->gpu_memory_bytes)
        variables_set_number(variables, "ROTA_JOB_GPU_MEMORY_MB",
                             number_divide_up(asked->gpu_memory_bytes, MIB));
    if (bytes)
        variables_set_number(variables, "ROTA_JOB_MEMORY_MB",
                             number_multiply(number_divide_up(bytes, MIB),
                                             asked->memory.basis == MEMORY_PER_NODE ? nodes : 1));
    if (maybe_or(spec->time_limit_s, DURATION_UNLIMITED) < DURATION_UNLIMITED)
        variables_set_number(variables, "ROTA_JOB_TIME_LIMIT_S", spec->time_limit_s.value);
    if (submission->array)
        variables_set(variables, "ROTA_JOB_ARRAY", submission->array);
}

static bool set_memory(struct job_spec *spec, enum memory_basis basis, const char *value, struct error *err)
{
    spec->resources.memory.basis = basis;
    return size_parse(value, MIB, &spec->resources.memory.bytes, err);
}

static bool apply(struct arena *arena, const char *key, const char *value, struct submission *submission,
                  struct error *err)
{
    struct job_spec *spec = &submission->spec;
    uint32_t number;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        if (text_equal_nocase(key, texts[i].key)) {
            *(const char **)(void *)((char *)spec + texts[i].offset) = *value ? value : NULL;
            return true;
        }
    }
    if (text_equal_nocase(key, "TimeLimit")) {
        spec->time_limit_s.set = true;
        return duration_parse_limit(value, &spec->time_limit_s.value, err);
    }
    if (text_equal_nocase(key, "Memory") || text_equal_nocase(key, "MemoryPerCPU"))
        return set_memory(spec, text_equal_nocase(key, "Memory") ? MEMORY_PER_NODE : MEMORY_PER_CPU, value,
                          err);
    if (text_equal_nocase(key, "Gres"))
        return resources_set_gres(arena, &spec->resources, value, err);
    if (!number_parse_u32(value, &number) || number > INT32_MAX)
        key = "";
    if (text_equal_nocase(key, "CPUsPerTask"))
        spec->resources.cpus_per_task = number;
    else if (text_equal_nocase(key, "Nice"))
        spec->nice = (int32_t)number;
    else if (text_equal_nocase(key, "Hold"))
        submission->hold = number;
    else
        return error_set(err, ERR_SYNTAX, "that is no setting that a hook may give");
    return true;
}

bool hook_edits_apply(struct arena *arena, const char *lines, struct submission *submission,
                      struct error *err)
{
    string_vector list = text_split(arena, lines, "\n");
    submission->spec.warnings.capacity = 0;
    vector_each (line, &list) {
        const char *equals = strchrnul(*line, '='), *key = arena_copy(arena, *line, (size_t)(equals - *line));
        const char *message = text_after_nocase(*line, "Message=");
        if (!message && !apply(arena, *equals ? key : "", equals + (*equals != 0), submission, err))
            return error_wrap(err, "\"%.80s\"", *line);
        arena_push(arena, &submission->spec.warnings,
                   arena_printf(arena, "%s%s", message ? HOOK_EDITS_MESSAGE : HOOK_EDITS_NOTE "set ",
                                text_or(message, *line)));
    }
    return true;
}
