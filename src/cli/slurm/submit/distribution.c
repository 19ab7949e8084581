#include "cli/slurm/submit/distribution.h"

#include "base/text.h"

#include <string.h>

static const char *const node_methods[] = { [DISTRIBUTION_BLOCK] = "block",
                                            [DISTRIBUTION_CYCLIC] = "cyclic",
                                            [DISTRIBUTION_PLANE] = "plane",
                                            [DISTRIBUTION_ARBITRARY] = "arbitrary",
                                            NULL };
static const char *const cpu_methods[] = {
    [CPUS_IN_BLOCKS] = "block", [CPUS_CYCLIC] = "cyclic", [CPUS_FULL_CYCLIC] = "fcyclic", NULL
};
static const char *const packings[] = { "nopack", "pack", NULL };

/* Finds the word among the names, and adds its name to `read`. A "*" leaves `found` as it is. */
static bool read_word(const char *word, const char *const *names, const char *separator, uint32_t *found,
                      struct buffer *read)
{
    if (!text_equal(word, "*")) {
        for (*found = 0; names[*found] && !text_equal_nocase(word, names[*found]);)
            ++*found;
    }
    buffer_separate(read, separator);
    buffer_add(read, text_or(names[*found], ""));
    return names[*found];
}

static bool read_levels(char *levels, const char *plane_size, struct task_distribution *distribution,
                        struct buffer *read)
{
    const char *first = strsep(&levels, ":"), *own_size = text_after_nocase(first, "plane=");
    uint32_t method = DISTRIBUTION_BLOCK;
    if (!read_word(own_size ? "plane" : first, node_methods, "", &method, read))
        return false;
    distribution->nodes = method;
    if (method == DISTRIBUTION_PLANE &&
        !(number_parse_u32(text_or(own_size, text_or(plane_size, "")), &distribution->plane_size) &&
          distribution->plane_size))
        return false;
    if (!levels)
        return true;
    /* As in Slurm, "*" is cyclic for sockets, and cores follow sockets. */
    method = CPUS_CYCLIC;
    if (!read_word(strsep(&levels, ":"), cpu_methods, ":", &method, read))
        return false;
    distribution->sockets = method;
    if (levels && !read_word(levels, cpu_methods, ":", &method, read))
        return false;
    distribution->cores = method;
    return true;
}

bool distribution_parse(struct arena *arena, const char *text, const char *plane_size,
                        struct task_distribution *distribution)
{
    AUTO_BUFFER struct buffer read = { 0 };
    *distribution = (struct task_distribution){ 0 };
    char *packing = arena_strdup(arena, text);
    bool has_levels = !text_equal_nocase(text, "pack") && !text_equal_nocase(text, "nopack");
    if (has_levels && !read_levels(strsep(&packing, ","), plane_size, distribution, &read))
        return false;
    uint32_t packs = false;
    if (packing && (text_equal(packing, "*") || !read_word(packing, packings, ",", &packs, &read)))
        return false;
    distribution->packs = packs;
    distribution->name = arena_strdup(arena, buffer_text(&read));
    return true;
}
