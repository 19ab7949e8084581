/* audit_text.h: writing a request's fields as the details of an audit record. */
#pragma once

#include "base/record.h"
#include "model/job_command.h"

/* Appends NAME=VALUE for each field that is not empty or 0, including the fields of inner records. */
void audit_text_add_fields(const struct record_type *type, const void *record, struct buffer *out);
/* Returns the same text, or NULL if it would be empty. */
const char *audit_text_fields(struct arena *arena, const struct record_type *type, const void *record);
/* Appends only the members that the changes name, including those that they clear. */
void audit_text_add_job_changes(const struct job_changes *changes, struct buffer *out);
