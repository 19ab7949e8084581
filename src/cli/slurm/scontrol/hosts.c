/* This file implements `scontrol show hostnames`, `hostlist` and `hostlistsorted`. */
#include "base/hostlist.h"
#include "base/text.h"
#include "cli/common/show.h"
#include "cli/slurm/scontrol/verbs.h"
#include "model/limits.h"
#include "os/text_file.h"

#include <unistd.h>

bool scontrol_is_host_entity(const char *entity)
{
    return term_abbreviates(entity, "hostnames", 5) || term_abbreviates(entity, "hostlistsorted", 5);
}

/* A list that starts with a slash names a file, and "-" means stdin. */
static bool read_names(struct arena *arena, const char *list, string_vector *names, struct error *err)
{
    AUTO_BUFFER struct buffer content = { 0 };
    if (text_equal(list, "-") || text_equal(list, "/dev/stdin")) {
        if (!text_fd_read(STDIN_FILENO, "stdin", LIMIT_MESSAGE_BYTES, &content, err))
            return false;
    } else if (*list != '/') {
        buffer_add(&content, list);
    } else if (!text_file_read(list, LIMIT_MESSAGE_BYTES, &content, err)) {
        return false;
    }
    return hostlist_expand(arena, buffer_text(&content), names, err);
}

static int compare_names(const void *a, const void *b)
{
    return hostlist_compare(*(const char *const *)a, *(const char *const *)b);
}

int scontrol_show_hosts(const struct scontrol *control, const string_vector *words)
{
    const char *entity = words->items[0];
    bool expand = term_abbreviates(entity, "hostnames", 5);
    const char *own = expand ? text_or(getenv("SLURM_JOB_NODELIST"), getenv("SLURM_NODELIST")) : NULL;
    if (words->count == 1 && !own)
        return command_fail(control->cmd, 1, "host list is empty; give one, as in n[1-3]");

    struct error err;
    string_vector names = { 0 };
    if (words->count == 1 && !hostlist_expand(control->cmd->arena, own, &names, &err))
        return scontrol_fail(control, &err);
    for (size_t i = 1; i < words->count; i++) {
        if (!read_names(control->cmd->arena, words->items[i], &names, &err))
            return scontrol_fail(control, &err);
    }
    if (expand) {
        vector_each (name, &names)
            show_line(stdout, "%s", *name);
        return 0;
    }
    if (!term_abbreviates(entity, "hostlist", 5))
        vector_sort(&names, compare_names);
    AUTO_BUFFER struct buffer folded = { 0 };
    hostlist_fold(&names, &folded);
    show_line(stdout, "%s", buffer_text(&folded));
    return 0;
}
