#include "model/gpu_names.h"

#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

#define DIGITS "0123456789"

static const char *profile_of(const char *model)
{
    const char *mark = strstr(model, " MIG ");
    return mark ? mark + strlen(" MIG ") : NULL;
}

static bool is_in_word(char c)
{
    return isalnum((unsigned char)c) || c == '.' || c == '+';
}

const char *gpu_short_type(struct arena *arena, const char *model)
{
    if (profile_of(model))
        return arena_strdup(arena, profile_of(model));
    char *lower = arena_strdup(arena, model);
    for (char *at = lower; *at; at++)
        *at = isalnum((unsigned char)*at) ? (char)tolower(*at) : ' ';
    string_vector words = text_split(arena, lower, " "), kept = { 0 };
    vector_each (word, &words) {
        if (!text_list_has("nvidia,tesla,geforce,quadro,amd,instinct,radeon,intel,data,center,gpu", *word))
            arena_push(arena, &kept, *word);
        if (strpbrk(*word, DIGITS))
            break;
    }
    return kept.count ? text_join(arena, &kept, "") : NULL;
}

const char *gpu_long_type(struct arena *arena, const char *model)
{
    const char *profile = profile_of(model);
    char *type =
        profile ? arena_printf(arena, "%.*s %s", (int)(profile - model - strlen(" MIG ")), model, profile)
                : arena_strdup(arena, model);
    for (char *at = type; *at; at++)
        *at = is_in_word(*at) || *at == '-' ? (char)tolower(*at) : '_';
    return type;
}

/* A word may run several of the model's words together, as "rtx4090" does, and may leave out the unit of a
 * size. It may not end within a word, because an A10 is no A100. */
static bool begins_with_word(const char *model, const char *word, size_t length)
{
    for (size_t i = 0; i < length; i++, model++) {
        while (i && *model && !is_in_word(*model))
            model++;
        if (tolower((unsigned char)*model) != tolower((unsigned char)word[i]))
            return false;
    }
    return !is_in_word(*text_or(text_after_nocase(model, "gb"), model));
}

static bool has_word(const char *text, const char *word, size_t length)
{
    for (const char *at = text; *at; at++) {
        if ((at == text || !is_in_word(at[-1])) && begins_with_word(at, word, length))
            return true;
    }
    return false;
}

bool gpu_type_names_model(const char *type, const char *model)
{
    if (!type || !model)
        return false;
    bool has_words = false;
    for (const char *word = type; *word;) {
        size_t length = 0;
        while (is_in_word(word[length]))
            length++;
        /* Older drivers leave the maker out of a model's name. */
        bool is_maker = length == strlen("nvidia") && text_after_nocase(word, "nvidia") && word[length];
        if (length && !is_maker && !has_word(model, word, length))
            return false;
        has_words |= length && !is_maker;
        word += MAX(length, 1);
    }
    const char *profile = profile_of(model);
    return has_words && (!profile || has_word(type, profile, strlen(profile)));
}

bool gpu_type_is_label(const char *type)
{
    return !strpbrk(type, DIGITS);
}
