/* body.h: reads the JSON in the body of a call. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <jansson.h>

/* The caller owns the result. If it is an object, its null members are left out. */
json_t *body_parse(struct bytes body, struct error *err);
/* Like body_parse, for an object that may have only the `members` in a comma-separated list. An empty body is
 * an empty object. */
json_t *body_parse_object(struct bytes body, const char *members, struct error *err);
/* Programs write null for a value that they leave out, so this removes an object's null members. */
void body_drop_nulls(json_t *object);
/* Sets *text to the member, or to NULL if it is absent. The object owns the text. */
bool body_text(const json_t *object, const char *name, const char **text, struct error *err);
