#include "cli/sge/complexes.h"

#include "base/number.h"
#include "base/pattern.h"
#include "base/size.h"

#include <sys/resource.h>

/* clang-format off */
const struct complex complexes[] = {
    { "arch", "a", COMPLEX_STRING, MEANS_ARCHITECTURE },
    { "exclusive", "excl", COMPLEX_BOOL, MEANS_EXCLUSIVE },
    { "gpu", "g", COMPLEX_INT, MEANS_GPUS },
    { "gpu_card", NULL, COMPLEX_INT, MEANS_GPUS },
    { "gpu_type", NULL, COMPLEX_STRING, MEANS_GPU_TYPE },
    { "gpus", "ngpus", COMPLEX_INT, MEANS_GPUS },
    { "h_core", NULL, COMPLEX_MEMORY, MEANS_PROCESS_LIMIT, RLIMIT_CORE },
    { "h_cpu", NULL, COMPLEX_TIME, MEANS_PROCESS_LIMIT, RLIMIT_CPU },
    { "h_data", NULL, COMPLEX_MEMORY, MEANS_SLOT_MEMORY },
    { "h_fsize", NULL, COMPLEX_MEMORY, MEANS_PROCESS_LIMIT, RLIMIT_FSIZE },
    { "h_rss", NULL, COMPLEX_MEMORY, MEANS_SLOT_MEMORY },
    { "h_rt", NULL, COMPLEX_TIME, MEANS_TIME_LIMIT },
    { "h_stack", NULL, COMPLEX_MEMORY, MEANS_PROCESS_LIMIT, RLIMIT_STACK },
    { "h_vmem", NULL, COMPLEX_MEMORY, MEANS_SLOT_MEMORY },
    { "hostname", "h", COMPLEX_STRING, MEANS_HOSTS },
    { "m_mem_free", "mfree", COMPLEX_MEMORY, MEANS_SLOT_MEMORY },
    { "mem", "memory", COMPLEX_MEMORY, MEANS_SLOT_MEMORY },
    { "mem_free", "mf", COMPLEX_MEMORY, MEANS_SLOT_MEMORY },
    { "mem_total", "mt", COMPLEX_MEMORY, MEANS_NOTHING },
    { "num_proc", "p", COMPLEX_INT, MEANS_NOTHING },
    { "qname", "q", COMPLEX_STRING, MEANS_QUEUES },
    { "ram_free", NULL, COMPLEX_MEMORY, MEANS_HOST_MEMORY },
    { "s_core", NULL, COMPLEX_MEMORY, MEANS_PROCESS_LIMIT, RLIMIT_CORE },
    { "s_cpu", NULL, COMPLEX_TIME, MEANS_PROCESS_LIMIT, RLIMIT_CPU },
    { "s_data", NULL, COMPLEX_MEMORY, MEANS_SLOT_MEMORY },
    { "s_fsize", NULL, COMPLEX_MEMORY, MEANS_PROCESS_LIMIT, RLIMIT_FSIZE },
    { "s_rss", NULL, COMPLEX_MEMORY, MEANS_SLOT_MEMORY },
    { "s_rt", NULL, COMPLEX_TIME, MEANS_TIME_WARNING },
    { "s_stack", NULL, COMPLEX_MEMORY, MEANS_PROCESS_LIMIT, RLIMIT_STACK },
    { "s_vmem", NULL, COMPLEX_MEMORY, MEANS_SLOT_MEMORY },
    { "slots", "s", COMPLEX_INT, MEANS_SLOTS },
    { "swap_free", "sf", COMPLEX_MEMORY, MEANS_NOTHING },
    { "virtual_free", "vf", COMPLEX_MEMORY, MEANS_SLOT_MEMORY },
    { 0 },
};
/* clang-format on */

const struct complex *complex_find(const char *name_or_shortcut)
{
    for (const struct complex *complex = complexes; complex->name; complex++) {
        if (text_equal(complex->name, name_or_shortcut) || text_equal(complex->shortcut, name_or_shortcut))
            return complex;
    }
    return NULL;
}

const char *complex_type_name(enum complex_type type)
{
    static const char *const names[] = {
        [COMPLEX_TIME] = "TIME", [COMPLEX_MEMORY] = "MEMORY",   [COMPLEX_INT] = "INT",
        [COMPLEX_BOOL] = "BOOL", [COMPLEX_STRING] = "RESTRING",
    };
    return names[type];
}

/* Reads seconds, or hours:minutes:seconds where any part may be empty. A time with two parts is ambiguous,
 * so it is refused. */
static bool read_time(const char *at, uint64_t *seconds)
{
    size_t parts = 0;
    for (*seconds = 0; parts < 3; at++) {
        uint64_t part = 0;
        if (!number_scan(&at, UINT32_MAX, &part) && (!parts && !*at))
            return false;
        *seconds = *seconds * 60 + part;
        if (parts++, *at != ':')
            return !*at && parts != 2;
    }
    return false;
}

bool complex_read(const struct complex *complex, const char *value, uint64_t *number, struct error *err)
{
    const char *name = complex->name;
    *number = UINT64_MAX;
    switch (complex->type) {
    case COMPLEX_TIME:
        return text_equal_nocase(value, "INFINITY") || read_time(value, number) ||
               error_set(
                   err, ERR_INVALID,
                   "attribute \"%s\" is not a time value: \"%.40s\"; give seconds or hours:minutes:seconds",
                   name, value);
    case COMPLEX_MEMORY:
        return text_equal_nocase(value, "INFINITY") || size_parse_grid_engine(value, number, err) ||
               error_wrap(err, "attribute \"%s\" is not a memory value", name);
    case COMPLEX_INT:
        *number = 1;
        return text_equal_nocase(value, "true") ||
               (number_parse_u64(value, number) && *number <= UINT32_MAX) ||
               error_set(err, ERR_INVALID,
                         "attribute \"%s\" is not a numeric value: \"%.40s\"; give a whole number", name,
                         value);
    case COMPLEX_BOOL:
        *number = text_equal_nocase(value, "true") || text_equal(value, "1");
        return *number || text_equal_nocase(value, "false") || text_equal(value, "0") ||
               error_set(err, ERR_INVALID, "attribute \"%s\" is not a boolean value; give true or false",
                         name);
    case COMPLEX_STRING:
        break;
    }
    return pattern_check(value, err) || error_wrap(err, "attribute \"%s\"", name);
}
