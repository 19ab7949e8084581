#include "model/feature.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>

enum {
    MAX_DEPTH = 16,
    MAX_FEATURE_BYTES = 255,
};

static const char punctuation[] = "&,|()[]*! ";

static bool well_formed(struct arena *arena, const char *at, string_vector *names)
{
    char closers[MAX_DEPTH];
    size_t depth = 0, brackets = 0;
    for (;; at++) {
        for (; *at == '(' || *at == '['; at++) {
            brackets += *at == '[';
            if (depth == MAX_DEPTH || brackets > 1)
                return false;
            closers[depth++] = *at == '(' ? ')' : ']';
        }
        size_t length = strcspn(at, punctuation);
        if (!length || length > MAX_FEATURE_BYTES)
            return false;
        arena_push(arena, names, arena_copy(arena, at, length));
        for (at += length; depth && *at == closers[depth - 1]; at++)
            depth--;
        if (!*at || !strchr("&,|", *at))
            return !*at && !depth;
    }
}

bool constraint_check(struct arena *arena, const char *constraint, string_vector *names, struct error *err)
{
    if (strchr(constraint, '*'))
        return error_set(
            err, ERR_FEATURE,
            "node counts in a constraint (\"%.60s\") are not supported; name those nodes with --nodelist",
            constraint);
    return well_formed(arena, constraint, names) ||
           error_set(err, ERR_FEATURE, "cannot read the constraint \"%.60s\"; write it as big&(a100|h100)",
                     constraint);
}

string_vector constraint_alternatives(struct arena *arena, const char *constraint)
{
    string_vector alternatives = { 0 };
    const char *open = constraint ? strchr(constraint, '[') : NULL, *close = open ? strchr(open, ']') : NULL;
    if (!close) {
        arena_push(arena, &alternatives, constraint);
        return alternatives;
    }
    int depth = 0;
    for (const char *start = open + 1, *at = start; at <= close; at++) {
        depth += (*at == '(') - (*at == ')');
        if (at < close && (depth || *at != '|'))
            continue;
        arena_push(arena, &alternatives,
                   arena_printf(arena, "%.*s(%.*s)%s", (int)(open - constraint), constraint,
                                (int)(at - start), start, close + 1));
        start = at + 1;
    }
    return alternatives;
}

bool constraint_met(const char *constraint, const char *features)
{
    struct level {
        bool value, conjoin;
    } levels[MAX_DEPTH + 1] = { { true, true } }, *level = levels;

    for (const char *at = constraint; *at;) {
        size_t length = strcspn(at, punctuation);
        bool operand;
        if (length) {
            char name[MAX_FEATURE_BYTES + 1] = "";
            operand = text_list_has(features, strncat(name, at, MIN(length, MAX_FEATURE_BYTES)));
            at += length;
        } else if (*at == ')' && level > levels) {
            operand = level->value;
            level--;
            at++;
        } else {
            if (*at == '(' && level < levels + MAX_DEPTH)
                *++level = (struct level){ true, true };
            else
                level->conjoin = *at != '|';
            at++;
            continue;
        }
        level->value = level->conjoin ? level->value && operand : level->value || operand;
    }
    return levels[0].value;
}
