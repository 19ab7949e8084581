#include "web/api/api_call.h"

#include "cli/slurm/job_states.h"
#include "client/json_print.h"
#include "os/clock.h"

#include <event2/http.h>
#include <string.h>

enum {
    DEFAULT_LIMIT = 100,
    MAX_LIMIT = 1000,
    /* A result is cached for this many times as long as finding it took. */
    CACHE_FACTOR = 20,
    MAX_CACHE_MS = 20 * 1000,
};

/* A plus sign stands for a space only in a query. */
static bool decode(struct arena *arena, const char *text, bool is_query, const char **decoded,
                   struct error *err)
{
    size_t size;
    AUTO_FREE char *plain = evhttp_uridecode(text, is_query, &size);
    *decoded = arena_strdup(arena, text_or(plain, ""));
    return strlen(*decoded) == size ||
           error_set(err, ERR_SYNTAX, "the address has %%00 in it; leave that out");
}

bool api_call_read_query(struct api_call *api, const char *allowed, struct error *err)
{
    struct arena *arena = api->arena;
    string_vector pairs = text_split(arena, api->call->query, "&");
    vector_each (pair, &pairs) {
        size_t length = strcspn(*pair, "=");
        struct parameter parameter = { arena_copy(arena, *pair, length) };
        if (!length || !text_list_has(allowed, parameter.name))
            return error_set(err, ERR_INVALID, "there is no parameter \"%.40s\" here; this path takes %s",
                             parameter.name, text_or(allowed, "none"));
        if (api_call_text(api, parameter.name))
            return error_set(err, ERR_INVALID, "%s is given twice; give it once", parameter.name);
        if (!decode(arena, *pair + length + ((*pair)[length] == '='), true, &parameter.value, err))
            return false;
        if (*parameter.value)
            arena_push(arena, &api->parameters, parameter);
    }
    return true;
}

const char *api_call_text(const struct api_call *api, const char *name)
{
    vector_each (parameter, &api->parameters) {
        if (text_equal(parameter->name, name))
            return parameter->value;
    }
    return NULL;
}

bool api_call_number(const struct api_call *api, const char *name, int64_t min, int64_t max, int64_t *value,
                     struct error *err)
{
    const char *text = api_call_text(api, name);
    return !text || (number_parse_i64(text, value) && *value >= min && *value <= max) ||
           error_set(err, ERR_INVALID,
                     "%s takes a whole number from %" PRId64 " to %" PRId64 ", not \"%.40s\"", name, min, max,
                     text);
}

bool api_call_choice(const struct api_call *api, const char *name, const char *choices, size_t *index,
                     struct error *err)
{
    const char *text = api_call_text(api, name);
    string_vector words = text_split(api->arena, choices, ",");
    for (size_t i = 0; i < words.count; i++) {
        if (text_equal(text, words.items[i])) {
            *index = i;
            return true;
        }
    }
    return !text || error_set(err, ERR_INVALID, "%s takes one of %s, not \"%.40s\"", name, choices, text);
}

bool api_call_states(const struct api_call *api, uint32_t *states, struct error *err)
{
    const char *list = api_call_text(api, "state");
    if (list)
        *states = 0;
    return !list || job_states_parse(list, states, err);
}

bool api_call_flag(const struct api_call *api, const char *name, bool *flag, struct error *err)
{
    size_t index = *flag;
    bool is_valid = api_call_choice(api, name, "false,true", &index, err);
    *flag = index;
    return is_valid;
}

bool api_call_subject(const struct api_call *api, const char **text, struct error *err)
{
    return decode(api->arena, api->call->subject, false, text, err);
}

bool api_call_job(const struct api_call *api, struct job_ref *ref, struct error *err)
{
    const char *text;
    return api_call_subject(api, &text, err) && job_ref_parse(api->arena, text, ref, err);
}

bool api_call_page_range(const struct api_call *api, size_t total, struct page_range *range,
                         struct error *err)
{
    int64_t offset = 0, limit = DEFAULT_LIMIT;
    if (!api_call_number(api, "offset", 0, INT32_MAX, &offset, err) ||
        !api_call_number(api, "limit", 1, MAX_LIMIT, &limit, err))
        return false;
    *range = (struct page_range){ MIN((size_t)offset, total), MIN((size_t)(offset + limit), total), total };
    return true;
}

json_t *page_range_json(const struct page_range *range)
{
    json_t *object = json_object();
    json_set_count(object, "total", range->total);
    json_set_count(object, "offset", range->first);
    json_set_maybe(object, "next_offset", (struct maybe){ range->end < range->total, (int64_t)range->end });
    return object;
}

bool api_call_reply(struct api_call *api, json_t *value)
{
    json_append(&api->out, value, JSON_LAYOUT_COMPACT);
    buffer_add(&api->out, "\n");
    return true;
}

bool api_call_reply_missing(struct api_call *api, const char *code, const char *message)
{
    api->answer.status = STATUS_NOT_FOUND;
    failure_write(code, message, &api->out);
    return true;
}

json_t *api_call_cached(struct api_call *api, struct cached_json *cache, api_finder *find, struct error *err)
{
    int64_t began_ms = clock_steady_ms();
    if (cache->value && began_ms < cache->until_ms)
        return cache->value;
    json_decref(cache->value);
    cache->value = find(api, err);
    cache->until_ms = began_ms + MIN(CACHE_FACTOR * (clock_steady_ms() - began_ms), MAX_CACHE_MS);
    return cache->value;
}
