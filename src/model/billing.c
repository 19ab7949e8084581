#include "model/billing.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define MAX_RATE 1e9

/* A unit after the number says for how much memory the rate is. */
static bool read_rate(const char *text, struct billing_weight *weight)
{
    static const char units[] = "KMGTP";
    char *end;
    weight->rate = strtod(text, &end);
    if (end == text || !(weight->rate >= 0 && weight->rate <= MAX_RATE))
        return false;
    if (!*end)
        return true;
    const char *unit = strchr(units, toupper((unsigned char)*end));
    if (!unit || end[1] || weight->billed != BILLED_MEMORY)
        return false;
    weight->rate *= 1024 / (double)(UINT64_C(1) << 10 * (unit - units));
    return true;
}

static bool read_name(struct arena *arena, const char *name, struct billing_weight *weight)
{
    static const char *const plain[] = {
        [BILLED_CPU] = "CPU", [BILLED_MEMORY] = "Mem", [BILLED_NODE] = "Node"
    };
    for (weight->billed = 0; weight->billed < COUNT_OF(plain); weight->billed++) {
        if (text_equal_nocase(name, plain[weight->billed]))
            return true;
    }
    const char *gres = text_after_nocase(name, "GRES/");
    weight->billed = gres ? BILLED_GRES : BILLED_LICENSE;
    string_vector parts = text_split(arena, gres ? gres : text_after_nocase(name, "License/"), ":");
    if (!parts.count || parts.count > 2)
        return false;
    weight->gres = (struct gres){ gres && text_equal_nocase(parts.items[0], "gpu") ? "gpu" : parts.items[0],
                                  parts.count == 2 ? parts.items[1] : NULL };
    return true;
}

bool billing_parse(struct arena *arena, const char *text, billing_weight_vector *weights, struct error *err)
{
    string_vector items = text_split(arena, text, ", ");
    vector_each (item, &items) {
        string_vector sides = text_split(arena, *item, "=");
        struct billing_weight weight = { 0 };
        if (sides.count != 2 || !read_name(arena, sides.items[0], &weight) ||
            !read_rate(sides.items[1], &weight))
            return error_set(err, ERR_CONFIG,
                             "cannot read \"%.40s\"; give a rate to CPU, Mem, Node, GRES/NAME[:TYPE] or "
                             "License/NAME, as in CPU=1,Mem=0.25G,GRES/gpu=8",
                             *item);
        arena_push(arena, weights, weight);
    }
    return true;
}
