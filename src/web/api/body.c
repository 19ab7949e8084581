#include "web/api/body.h"

#include "base/text.h"
#include "os/text_file.h"

void body_drop_nulls(json_t *object)
{
    const char *name;
    json_t *value;
    void *next;
    json_object_foreach_safe(object, next, name, value)
    {
        if (json_is_null(value))
            json_object_del(object, name);
    }
}

json_t *body_parse(struct bytes body, struct error *err)
{
    AUTO_BUFFER struct buffer raw = { 0 }, text = { 0 };
    buffer_append(&raw, body.data, body.size);
    if (!text_decode(&raw, "the body", err))
        return NULL;
    text_append_lines(&text, buffer_bytes(&raw), false);
    json_error_t flaw;
    json_t *json = json_loadb(buffer_text(&text), text.size, JSON_REJECT_DUPLICATES, &flaw);
    if (!json)
        error_fill(err, ERR_SYNTAX, "the body is not JSON: %s, at byte %d", flaw.text, flaw.position);
    body_drop_nulls(json);
    return json;
}

static bool check_members(json_t *object, const char *members, struct error *err)
{
    const char *name;
    json_t *value;
    if (!json_is_object(object))
        return error_set(err, ERR_INVALID, "the body must be an object; it may have %s", members);
    json_object_foreach(object, name, value)
    {
        if (!*name || !text_list_has(members, name))
            return error_set(err, ERR_INVALID, "there is no member \"%.40s\"; the body may have %s", name,
                             members);
    }
    return true;
}

json_t *body_parse_object(struct bytes body, const char *members, struct error *err)
{
    json_auto_t *object = body.size ? body_parse(body, err) : json_object();
    return object && check_members(object, members, err) ? json_incref(object) : NULL;
}

bool body_text(const json_t *object, const char *name, const char **text, struct error *err)
{
    const json_t *value = json_object_get(object, name);
    *text = json_string_value(value);
    return *text || !value || error_set(err, ERR_INVALID, "%s must be a string", name);
}
