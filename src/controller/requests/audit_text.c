#include "controller/requests/audit_text.h"

#include <string.h>

/* Returns false for a value that has nothing to show. */
static bool add_value(enum field_kind kind, const void *value, struct buffer *out)
{
    int64_t number = 0;
    if (kind == FIELD_TEXT && *(const char *const *)value) {
        const char *text = *(const char *const *)value;
        buffer_printf(out, strchr(text, ' ') ? "\"%s\"" : "%s", text);
        return true;
    }
    if (kind == FIELD_BOOL && *(const bool *)value) {
        buffer_add(out, "yes");
        return true;
    }
    if (kind == FIELD_U32)
        number = *(const uint32_t *)value;
    else if (kind == FIELD_I32)
        number = *(const int32_t *)value;
    else if (kind == FIELD_U64 || kind == FIELD_I64)
        number = *(const int64_t *)value;
    else if (kind == FIELD_MAYBE)
        number = ((const struct maybe *)value)->value;
    buffer_printf(out, "%" PRId64, number);
    return kind == FIELD_MAYBE ? ((const struct maybe *)value)->set : number != 0;
}

static void add_field(const struct record_field *field, const void *value, struct buffer *out)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (field->kind == FIELD_TEXTS || field->kind == FIELD_U32S || field->kind == FIELD_U64S) {
        const struct any_vector *vector = value;
        enum field_kind kind = field->kind == FIELD_TEXTS  ? FIELD_TEXT
                               : field->kind == FIELD_U32S ? FIELD_U32
                                                           : FIELD_U64;
        for (size_t i = 0; i < vector->count; i++) {
            buffer_separate(&text, ",");
            add_value(kind, vector->items + i * record_item_size(field), &text);
        }
        if (!vector->count)
            return;
    } else if (!add_value(field->kind, value, &text)) {
        return;
    }
    buffer_separate(out, " ");
    buffer_printf(out, "%s=%s", field->name, buffer_text(&text));
}

/* The recursion is only as deep as records nest, and no record contains itself. */
void audit_text_add_fields(const struct record_type *type, const void *record, struct buffer *out)
{
    for (size_t i = 0; record && i < type->field_count; i++) {
        const struct record_field *field = &type->fields[i];
        const void *value = (const char *)record + field->offset;
        if (field->kind == FIELD_RECORD) {
            audit_text_add_fields(field->type, value, out);
        } else if (field->kind == FIELD_POINTER) {
            audit_text_add_fields(field->type, *(const void *const *)value, out);
        } else if (field->kind == FIELD_RECORDS) {
            const struct any_vector *vector = value;
            for (size_t item = 0; item < vector->count; item++)
                audit_text_add_fields(field->type, vector->items + item * field->type->size, out);
        } else {
            add_field(field, value, out);
        }
    }
}

const char *audit_text_fields(struct arena *arena, const struct record_type *type, const void *record)
{
    AUTO_BUFFER struct buffer text = { 0 };
    audit_text_add_fields(type, record, &text);
    return arena_strdup(arena, text.data);
}
