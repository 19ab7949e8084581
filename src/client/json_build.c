#include "client/json_build.h"

#include <string.h>

void json_set_count(json_t *object, const char *name, uint64_t count)
{
    json_object_set_new(object, name, json_integer((json_int_t)MIN(count, INT64_MAX)));
}

void json_set_real(json_t *object, const char *name, double number)
{
    json_object_set_new(object, name, json_real(number));
}

void json_set_seconds(json_t *object, const char *name, int64_t ms)
{
    json_set_real(object, name, (double)ms / 1000);
}

void json_set_text(json_t *object, const char *name, const char *text)
{
    json_object_set_new(object, name, text ? json_from_text(text) : json_null());
}

json_t *json_add_list(json_t *object, const char *name)
{
    json_t *list = json_array();
    json_object_set_new(object, name, list);
    return list;
}

json_t *json_add_item(json_t *list)
{
    json_t *item = json_object();
    json_array_append_new(list, item);
    return item;
}

void json_add_texts(json_t *list, const string_vector *texts)
{
    vector_each (text, texts)
        json_array_append_new(list, json_from_text(*text));
}

void json_set_flag(json_t *object, const char *name, bool flag)
{
    json_object_set_new(object, name, json_boolean(flag));
}

void json_set_maybe(json_t *object, const char *name, struct maybe number)
{
    json_object_set_new(object, name, number.set ? json_integer(number.value) : json_null());
}

void json_set_time(json_t *object, const char *name, struct maybe ms)
{
    json_object_set_new(object, name, ms.set ? json_real((double)ms.value / 1000) : json_null());
}

json_t *json_add_object(json_t *object, const char *name)
{
    json_t *inner = json_object();
    json_object_set_new(object, name, inner);
    return inner;
}

void json_set_path(json_t *object, const char *path, json_t *value)
{
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        AUTO_FREE char *name = xstrdup(path);
        name[dot - path] = '\0';
        json_t *inner = json_object_get(object, name);
        object = inner ? inner : json_add_object(object, name);
    }
    json_object_set_new_nocheck(object, path, value);
}
