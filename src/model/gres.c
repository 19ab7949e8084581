#include "model/gres.h"

#include "base/size.h"
#include "model/gpu_names.h"

#include <string.h>

RECORD_TYPE(gres, FIELD(gres, name), FIELD(gres, type), FIELD(gres, count), FIELD(gres, model));

static bool parse_one(struct arena *arena, const char *text, struct gres *gres)
{
    text = text_or(text_after(text, "gres:"), text_or(text_after(text, "gres/"), text));
    string_vector parts = text_split(arena, text, ":");
    /* A name that looks like the "gres" prefix is refused, because it would be lost when the list is
     * formatted and read again. */
    if (!parts.count || *text == ':' || text_equal(parts.items[0], "gres") || text_after(text, "gres/"))
        return false;
    /* An empty part is most often a shell variable that was not set. */
    if (strstr(text, "::") || text[strlen(text) - 1] == ':')
        return false;
    *gres = (struct gres){ .name = parts.items[0], .count = 1 };
    /* A type may also start with a digit ("1g.5gb"), so the last part is a count only if all of it parses as
     * a count. */
    const char *last = parts.items[parts.count - 1];
    /* "gpu:0.5" must be neither rounded up to a whole GPU nor taken for a type. */
    if (*last == '-' || (strchr(last, '.') && !last[strspn(last, "0123456789.")]))
        return false;
    if (parts.count > 1 && size_parse(last, 1, &gres->count, &(struct error){ 0 }))
        parts.count--;
    gres->type = parts.count > 1 ? parts.items[1] : NULL;
    return parts.count <= 2;
}

bool gres_parse(struct arena *arena, const char *text, gres_vector *list, struct error *err)
{
    string_vector items = text_split(arena, text, ",");
    vector_each (item, &items) {
        struct gres gres;
        if (!parse_one(arena, *item, &gres))
            return error_set(err, ERR_GRES,
                             "cannot read \"%.60s\"; write NAME[:TYPE][:COUNT], as in gpu:a100:2", *item);
        arena_push(arena, list, gres);
    }
    return true;
}

void gres_format(const gres_vector *list, struct buffer *out)
{
    vector_each (gres, list) {
        buffer_printf(out, "%s%s%s%s:%" PRIu64, gres == list->items ? "" : ",", text_or(gres->name, ""),
                      gres->type ? ":" : "", text_or(gres->type, ""), gres->count);
    }
}

bool gres_is_gpu(const struct gres *gres)
{
    return text_equal(gres->name, "gpu");
}

bool gres_is_gpu_part(const struct gres *gres)
{
    return text_equal(gres->name, "shard") || text_equal(gres->name, "mps");
}

bool gres_suits(const struct gres *offered, const struct gres *wanted)
{
    return text_equal(offered->name, wanted->name) &&
           (!wanted->type || text_equal_nocase(offered->type, wanted->type) ||
            gpu_type_names_model(wanted->type, offered->model));
}

uint64_t gres_count(const gres_vector *list, const char *name, const char *type)
{
    uint64_t count = 0;
    vector_each (gres, list)
        count += gres_suits(gres, &(struct gres){ name, type, 0 }) ? gres->count : 0;
    return count;
}
