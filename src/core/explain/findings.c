#include "core/explain/findings.h"

#include "base/text.h"

#include <assert.h>

void findings_begin(struct findings *findings, const char *code, enum weight weight, const char *text)
{
    arena_push(findings->arena, &findings->list,
               (struct finding){ code, text, .needs_attention = weight == WEIGHT_ATTENTION });
}

void findings_extend(struct findings *findings, enum finding_part part, const char *text)
{
    assert(findings->list.count);
    struct finding *finding = &findings->list.items[findings->list.count - 1];
    const char **sentences = part == PART_TEXT ? &finding->text : &finding->advice;
    if (part == PART_DETAILS)
        arena_push(findings->arena, &finding->details, text);
    else
        *sentences = *sentences ? arena_printf(findings->arena, "%s %s", *sentences, text) : text;
}

const char *findings_option(struct findings *findings, const char *option)
{
    assert(findings->list.count);
    const char *copy = arena_strdup(findings->arena, option);
    if (text_after(copy, "--"))
        arena_push(findings->arena, &findings->list.items[findings->list.count - 1].options, copy);
    return copy;
}
