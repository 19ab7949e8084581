/* json_build.h: builds a JSON value one member at a time. Each new member is owned by the object or list
 * that it is added to. */
#pragma once

#include "base/record.h"
#include "client/json_text.h"

void json_set_count(json_t *object, const char *name, uint64_t count);
void json_set_real(json_t *object, const char *name, double number);
void json_set_seconds(json_t *object, const char *name, int64_t ms);
void json_set_flag(json_t *object, const char *name, bool flag);
/* These three write null for an absent value. A time is written as seconds since 1970. */
void json_set_text(json_t *object, const char *name, const char *text);
void json_set_maybe(json_t *object, const char *name, struct maybe number);
void json_set_time(json_t *object, const char *name, struct maybe ms);

json_t *json_add_object(json_t *object, const char *name);
json_t *json_add_list(json_t *object, const char *name);
json_t *json_add_item(json_t *list); /* Appends an empty object, and returns it. */
void json_add_texts(json_t *list, const string_vector *texts);

/* Sets the member that a path such as "time.start" names, and makes the objects on the way to that member.
 * The path must be valid UTF-8. Takes `value`. */
void json_set_path(json_t *object, const char *path, json_t *value);
