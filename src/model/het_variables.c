#include "model/het_variables.h"

#include "base/text.h"
#include "model/slurm_variables.h"

#include <string.h>

#define GROUP_SUFFIX "_HET_GROUP_"

/* Slurm sets each variable twice. The second name dates from when it spoke of pack jobs. */
static const struct spelling {
    const char *size_variable, *group_suffix;
} spellings[] = { { HET_SIZE_VARIABLE, GROUP_SUFFIX }, { "SLURM_PACK_SIZE", "_PACK_GROUP_" } };

/* The variables whose values may differ between the parts, without their SLURM_. */
static const char *const stems[] = {
    "JOB_ID",        "JOBID",         "NODELIST",          "NNODES",
    "JOB_NAME",      "JOB_PARTITION", "JOB_ACCOUNT",       "JOB_QOS",
    "JOB_NODELIST",  "JOB_NUM_NODES", "JOB_CPUS_PER_NODE", "TASKS_PER_NODE",
    "NTASKS",        "NPROCS",        "NTASKS_PER_NODE",   "NTASKS_PER_GPU",
    "CPUS_PER_TASK", "CPUS_PER_GPU",  "THREADS_PER_CORE",  "OVERCOMMIT",
    "GPUS",          "GPUS_PER_NODE", "GPUS_PER_TASK",     "MEM_PER_NODE",
    "MEM_PER_CPU",   "MEM_PER_GPU",
};

static const char *plain_name(struct arena *arena, const char *stem)
{
    return arena_printf(arena, "SLURM_%s", stem);
}

void het_variables_add(struct variables *variables, const struct job *part)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct variables own = { &scratch };
    slurm_variables_add_job(&own, &(struct job_description){ part });
    for (const struct spelling *spelling = spellings; spelling < spellings + COUNT_OF(spellings);
         spelling++) {
        variables_set_number(variables, spelling->size_variable, part->het_size);
        for (size_t i = 0; i < COUNT_OF(stems); i++) {
            const char *name = plain_name(&scratch, stems[i]);
            variables_set(variables,
                          arena_printf(&scratch, "%s%s%u", name, spelling->group_suffix, part->het_offset),
                          variables_get(&own, name));
        }
    }
}

void het_variables_add_entries(struct arena *arena, const string_vector *entries, uint32_t offset,
                               string_vector *into)
{
    vector_each (entry, entries) {
        int length = (int)strcspn(*entry, "=");
        for (size_t i = 0; i < COUNT_OF(spellings); i++)
            arena_push(arena, into,
                       arena_printf(arena, "%.*s%s%u%s", length, *entry, spellings[i].group_suffix, offset,
                                    *entry + length));
    }
}

/* Returns where the suffix begins in the entry's name, or NULL. */
static const char *find_suffix(const char *entry, const char *suffix)
{
    return text_after(entry, "SLURM_") ? memmem(entry, strcspn(entry, "="), suffix, strlen(suffix)) : NULL;
}

void het_variables_select(struct variables *variables, uint32_t offset)
{
    const string_vector given = variables->entries;
    const struct short_text wanted = short_text_printf(GROUP_SUFFIX "%u=", offset);
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        variables_unset(variables, plain_name(variables->arena, stems[i]));
    vector_each (entry, &given) {
        const char *suffix = find_suffix(*entry, GROUP_SUFFIX),
                   *value = suffix ? text_after(suffix, wanted.text) : NULL;
        if (value)
            variables_set(variables, arena_copy(variables->arena, *entry, (size_t)(suffix - *entry)), value);
    }
}

bool het_variables_include(const char *entry)
{
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const char *rest = text_after(entry, spellings[i].size_variable);
        if ((rest && *rest == '=') || find_suffix(entry, spellings[i].group_suffix))
            return true;
    }
    return false;
}

void het_variables_remove(string_vector *entries)
{
    size_t kept = 0;
    vector_each (entry, entries) {
        if (!het_variables_include(*entry))
            entries->items[kept++] = *entry;
    }
    entries->count = kept;
}
