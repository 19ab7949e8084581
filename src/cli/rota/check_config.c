#include "cli/rota/check_config.h"

#include "base/map.h"
#include "cli/common/show.h"
#include "cluster/config_file.h"
#include "model/config/review.h"

#include <string.h>

/* Returns what follows the "FILE:LINE: " of a remark. */
static const char *without_place(const char *remark)
{
    return text_or(strstr(remark, ": "), remark);
}

/* A remark that many lines draw, such as those of every partition, is printed for the first of them. */
static void print_section(struct arena *arena, const char *title, const string_vector *remarks)
{
    struct map counts = { 0 };
    vector_each (remark, remarks) {
        size_t *count = map_get_text(&counts, without_place(*remark));
        if (!count) {
            count = arena_new(arena, size_t);
            map_put_text(&counts, without_place(*remark), count);
        }
        ++*count;
    }
    if (remarks->count)
        printf("%s:\n", title);
    vector_each (remark, remarks) {
        size_t *count = map_get_text(&counts, without_place(*remark));
        if (*count > 1)
            show_line(stdout, "  %s (and on %zu more line%s)", *remark, *count - 1, text_plural(*count - 1));
        else if (*count)
            show_line(stdout, "  %s", *remark);
        *count = 0;
    }
    map_free(&counts, NULL);
}

bool check_config(const struct invocation *cmd, const char *path, bool strict)
{
    struct config_review review = { cmd->arena };
    struct error err;
    struct config *config = config_file_review(path, &review, &err);
    if (!config)
        arena_push(cmd->arena, &review.refusals, arena_strdup(cmd->arena, err.text));
    print_section(cmd->arena, "Refused", &review.refusals);
    if (config)
        print_section(cmd->arena, "Would behave differently", &config->warnings);
    if (review.harmless.count)
        show_line(stdout, "Harmless, and not needed: %s", text_join(cmd->arena, &review.harmless, ", "));
    if (!config)
        puts("rota would not start. The last refusal also stopped this check, so mend it and check again.");
    else if (review.refusals.count)
        puts("rota would not start until the refused settings are mended.");
    else
        printf("rota would start, with %zu declared node%s and %zu partition%s.\n", config->nodes.count,
               text_plural(config->nodes.count), config->partitions.count,
               text_plural(config->partitions.count));
    bool passes = config && !review.refusals.count && !(strict && config->warnings.count);
    config_free(config);
    return passes;
}
