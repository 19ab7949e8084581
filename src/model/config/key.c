#include "model/config/key.h"

#include "base/size.h"
#include "model/config/loader.h"
#include "model/config/review.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_KEY_BYTES = 40,
};

/* Returns where `word` is in a comma-separated list, in any letter case, or NULL. */
static const char *find_word(const char *list, const char *word)
{
    size_t wanted = strlen(word);
    while (list && *list) {
        size_t length = strcspn(list, ",");
        if (length == wanted && strncasecmp(list, word, length) == 0)
            return list;
        list += length + (list[length] == ',');
    }
    return NULL;
}

static const struct key *find_key(const struct key_table *table, const char *name)
{
    for (size_t i = 0; i < table->count; i++) {
        if (find_word(table->keys[i].names, name))
            return &table->keys[i];
    }
    return NULL;
}

bool setting_split(struct arena *arena, const char *text, struct setting *setting, struct error *err)
{
    size_t length = strcspn(text, "=");
    if (!text[length])
        return error_set(err, ERR_SYNTAX, "cannot read \"%.60s\"; write KEY=VALUE", text);
    *setting = (struct setting){ arena_copy(arena, text, length), arena_strdup(arena, text + length + 1) };
    return true;
}

bool key_is_known(const struct key_table *table, const char *name)
{
    return find_key(table, name) != NULL;
}

/* Returns the fewest letters that must be added, dropped or changed to turn one word into the other. */
static size_t edit_distance(const char *typed, const char *known)
{
    size_t length = strnlen(typed, MAX_KEY_BYTES), row[MAX_KEY_BYTES + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *known; known++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t changed = diagonal + (tolower((unsigned char)typed[i - 1]) != tolower(*known));
            diagonal = row[i];
            row[i] = MIN(changed, MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

static bool refuse_unknown(const struct key_table *table, const char *typed, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const char *nearest = "";
    size_t min = SIZE_MAX;
    for (size_t i = 0; i < table->count; i++) {
        string_vector names = text_split(&scratch, table->keys[i].names, ",");
        vector_each (name, &names) {
            size_t distance = edit_distance(typed, *name);
            if (distance < min) {
                min = distance;
                nearest = *name;
            }
        }
    }
    return error_set(err, ERR_CONFIG, "%.60s is not a setting of %s; the nearest one is %s", typed,
                     table->owner, nearest);
}

static bool apply(const struct key_table *table, struct assignment to, const struct setting *setting,
                  struct error *err)
{
    const struct key *key = find_key(table, setting->key);
    if (!key)
        return refuse_unknown(table, setting->key, err);
    to.name = arena_copy(to.arena, find_word(key->names, setting->key), strlen(setting->key));
    to.value = setting->value;
    to.field = (char *)to.record + key->offset;
    if (key->apply)
        return key->apply(&to, err) || error_wrap(err, "%s", to.name);
    if (!*to.value || key_value_in(&to, key->native_values))
        return true;
    if (key->refused)
        return error_set(err, ERR_UNSUPPORTED, "%s=%.60s is refused, because %s; remove it to run without it",
                         to.name, to.value, key->refused);
    return key->cure ? key_ignore(&to, arena_printf(to.arena, "%s; %s", key->ignored, key->cure), err)
                     : key_ignore_harmless(&to, key->ignored, err);
}

static struct config_review *review_of(const struct assignment *to)
{
    return to->loader && to->loader->source ? to->loader->source->review : NULL;
}

bool key_apply(const struct key_table *table, struct assignment to, const struct setting *setting,
               struct error *err)
{
    struct config_review *review = review_of(&to);
    if (apply(table, to, setting, err))
        return true;
    if (review)
        arena_push(review->arena, &review->refusals,
                   arena_printf(review->arena, "%s: %s", to.loader->place, err->text));
    return review;
}

bool key_ignore_harmless(const struct assignment *to, const char *reason, struct error *err)
{
    struct config_review *review = review_of(to);
    if (!to->loader || !to->loader->source)
        return key_ignore(to, reason, err);
    struct arena *arena = review ? review->arena : to->loader->arena;
    string_vector *harmless = review ? &review->harmless : &to->loader->harmless;
    if (!strings_contain(harmless, to->name))
        arena_push(arena, harmless, arena_strdup(arena, to->name));
    return true;
}

bool key_ignore(const struct assignment *to, const char *reason, struct error *err)
{
    if (!to->loader)
        return error_set(err, ERR_UNSUPPORTED, "%s would have no effect: %s", to->name, reason);
    /* The value is left out, since it may be a password. */
    loader_warn(to->loader, "%s has no effect: %s", to->name, reason);
    return true;
}

bool key_value_in(const struct assignment *to, const char *words)
{
    return find_word(words, to->value) != NULL;
}

bool key_value_unlimited(const struct assignment *to)
{
    return key_value_in(to, "UNLIMITED,INFINITE,-1");
}

bool key_set_text(const struct assignment *to, struct error *err)
{
    (void)err;
    *(const char **)to->field = *to->value ? to->value : NULL;
    return true;
}

bool key_set_flag(const struct assignment *to, struct error *err)
{
    bool yes = key_value_in(to, "YES,TRUE,1");
    if (!yes && !key_value_in(to, "NO,FALSE,0"))
        return error_set(err, ERR_CONFIG, "cannot read \"%.40s\"; write YES or NO", to->value);
    *(bool *)to->field = yes;
    return true;
}

static bool set_at_least(const struct assignment *to, uint32_t min, struct error *err)
{
    const char *at = to->value;
    uint64_t count = 0;
    bool readable = number_scan(&at, UINT32_MAX, &count);
    if (text_equal_nocase(at, "k"))
        count *= KIB;
    else if (*at)
        readable = false;
    if (!readable || count < min || count > UINT32_MAX)
        return error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; write a whole number from %u to %u",
                         to->value, min, UINT32_MAX);
    *(uint32_t *)to->field = (uint32_t)count;
    return true;
}

bool key_set_count(const struct assignment *to, struct error *err)
{
    return set_at_least(to, 0, err);
}

bool key_set_positive(const struct assignment *to, struct error *err)
{
    return set_at_least(to, 1, err);
}

bool key_set_megabytes(const struct assignment *to, struct error *err)
{
    return size_parse(to->value, MIB, to->field, err);
}
