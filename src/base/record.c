/* The functions here recurse only as deep as record types nest. That depth is fixed, since no type contains
 * itself. */
#include "base/record.h"

#include <string.h>

size_t record_field_size(const struct record_field *field)
{
    switch (field->kind) {
    case FIELD_BOOL:
        return sizeof(bool);
    case FIELD_U32:
    case FIELD_I32:
        return sizeof(uint32_t);
    case FIELD_U64:
    case FIELD_I64:
        return sizeof(uint64_t);
    case FIELD_MAYBE:
        return sizeof(struct maybe);
    case FIELD_TEXT:
    case FIELD_POINTER:
        return sizeof(void *);
    case FIELD_BYTES:
        return sizeof(struct bytes);
    case FIELD_RECORD:
        return field->type->size;
    case FIELD_TEXTS:
    case FIELD_U32S:
    case FIELD_U64S:
    case FIELD_RECORDS:
        break;
    }
    return sizeof(struct any_vector);
}

size_t record_item_size(const struct record_field *field)
{
    if (field->kind == FIELD_RECORDS)
        return field->type->size;
    if (field->kind == FIELD_TEXTS)
        return sizeof(const char *);
    return field->kind == FIELD_U32S ? sizeof(uint32_t) : sizeof(uint64_t);
}

/* A clone is made in two walks over the record. The first has no block and only measures. The second fills
 * the block. A copy in an arena need not be in one block, so it takes one walk. */
struct cloning {
    struct arena *arena;
    char *block;
    size_t used;
};

static bool is_measuring(const struct cloning *cloning)
{
    return !cloning->arena && !cloning->block;
}

/* Copies `size` bytes, with a NUL after them, and returns the copy. The measuring walk returns the original.
 */
static void *place(struct cloning *cloning, const void *data, size_t size)
{
    if (cloning->arena)
        return arena_copy(cloning->arena, data, size);
    size_t start = cloning->used;
    cloning->used += (size + sizeof(uint64_t)) & ~(sizeof(uint64_t) - 1);
    return cloning->block ? memcpy(cloning->block + start, data, size) : (void *)data;
}

/* Copies the data that *pointer refers to, updates *pointer, and returns the data's new
 * address. */
static void *relocate(struct cloning *cloning, void *pointer, size_t size)
{
    void *target;
    memcpy(&target, pointer, sizeof target);
    if (target)
        target = place(cloning, target, size);
    if (!is_measuring(cloning))
        memcpy(pointer, &target, sizeof target);
    return target;
}

static void relocate_text(struct cloning *cloning, const char **text)
{
    if (*text)
        relocate(cloning, text, strlen(*text));
}

static void relocate_fields(struct cloning *cloning, const struct record_type *type, char *record);

static void relocate_vector(struct cloning *cloning, const struct record_field *field,
                            struct any_vector *vector)
{
    size_t item_size = record_item_size(field);
    if (!is_measuring(cloning))
        *vector = (struct any_vector){ vector->count ? vector->items : NULL, vector->count, 0 };
    char *items = relocate(cloning, &vector->items, vector->count * item_size);
    for (size_t i = 0; items && i < vector->count; i++) {
        if (field->kind == FIELD_TEXTS)
            relocate_text(cloning, (const char **)(void *)items + i);
        else if (field->kind == FIELD_RECORDS)
            relocate_fields(cloning, field->type, items + i * item_size);
    }
}

/* Most fields are numbers or are empty, and this test passes them faster than a switch does. Bytes and
 * vectors begin with their pointer. */
static bool may_point(const struct record_field *field, const void *value)
{
    if (field->kind <= FIELD_MAYBE)
        return false;
    if (field->kind == FIELD_RECORD)
        return true;
    const void *target;
    memcpy(&target, value, sizeof target);
    return target;
}

static void relocate_fields(struct cloning *cloning, const struct record_type *type, char *record)
{
    for (const struct record_field *field = type->fields; field < type->fields + type->field_count; field++) {
        void *value = record + field->offset;
        if (!may_point(field, value))
            continue;
        switch (field->kind) {
        case FIELD_BOOL:
        case FIELD_U32:
        case FIELD_I32:
        case FIELD_U64:
        case FIELD_I64:
        case FIELD_MAYBE:
            break;
        case FIELD_TEXT:
            relocate_text(cloning, value);
            break;
        case FIELD_BYTES:
            relocate(cloning, value, ((struct bytes *)value)->size);
            break;
        case FIELD_RECORD:
            relocate_fields(cloning, field->type, value);
            break;
        case FIELD_POINTER:
            relocate_fields(cloning, field->type, relocate(cloning, value, field->type->size));
            break;
        case FIELD_TEXTS:
        case FIELD_U32S:
        case FIELD_U64S:
        case FIELD_RECORDS:
            relocate_vector(cloning, field, value);
            break;
        }
    }
}

static void *walk(struct cloning *cloning, const struct record_type *type, const void *record)
{
    void *copy = place(cloning, record, type->size);
    relocate_fields(cloning, type, copy);
    return copy;
}

size_t record_size(const struct record_type *type, const void *record)
{
    struct cloning cloning = { 0 };
    walk(&cloning, type, record);
    return cloning.used;
}

void *record_clone(const struct record_type *type, const void *record)
{
    return walk(&(struct cloning){ .block = xcalloc(1, record_size(type, record)) }, type, record);
}

void *record_copy(struct arena *arena, const struct record_type *type, const void *record)
{
    return walk(&(struct cloning){ .arena = arena }, type, record);
}

/* A number takes one byte for each seven bits, since fingerprints are kept as keys and most numbers are
 * small. */
static void append_number(uint64_t number, struct buffer *out)
{
    char *start = buffer_reserve(out, 10), *at = start;
    for (; number > 0x7f; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    buffer_resize(out, out->size + (size_t)(at - start));
}

static void append_bytes(const char *data, size_t size, struct buffer *out)
{
    append_number(data ? size + 1 : 0, out);
    buffer_append(out, data, data ? size : 0);
}

static void append_text(const char *text, struct buffer *out)
{
    append_bytes(text, text ? strlen(text) : 0, out);
}

static void append_vector(const struct record_field *field, const struct any_vector *vector,
                          struct buffer *out)
{
    append_number(vector->count, out);
    for (size_t i = 0, size = record_item_size(field); i < vector->count; i++) {
        const void *item = vector->items + i * size;
        if (field->kind == FIELD_TEXTS)
            append_text(*(const char *const *)item, out);
        else if (field->kind == FIELD_RECORDS)
            record_fingerprint(field->type, item, out);
        else
            buffer_append(out, item, size);
    }
}

void record_fingerprint(const struct record_type *type, const void *record, struct buffer *out)
{
    for (const struct record_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const void *value = (const char *)record + field->offset;
        switch (field->kind) {
        case FIELD_BOOL:
            append_number(*(const bool *)value, out);
            break;
        case FIELD_U32:
        case FIELD_I32:
            append_number(*(const uint32_t *)value, out);
            break;
        case FIELD_U64:
        case FIELD_I64:
            append_number(*(const uint64_t *)value, out);
            break;
        case FIELD_MAYBE:
            append_number(((const struct maybe *)value)->set, out);
            append_number((uint64_t)maybe_or(*(const struct maybe *)value, 0), out);
            break;
        case FIELD_TEXT:
            append_text(*(const char *const *)value, out);
            break;
        case FIELD_BYTES:
            append_bytes(((const struct bytes *)value)->data, ((const struct bytes *)value)->size, out);
            break;
        case FIELD_RECORD:
            record_fingerprint(field->type, value, out);
            break;
        case FIELD_POINTER:
            memcpy(&value, value, sizeof value);
            append_number(value != NULL, out);
            if (value)
                record_fingerprint(field->type, value, out);
            break;
        case FIELD_TEXTS:
        case FIELD_U32S:
        case FIELD_U64S:
        case FIELD_RECORDS:
            append_vector(field, value, out);
            break;
        }
    }
}

bool record_assign(const struct record_type *type, void *to, const void *from, const char *path)
{
    size_t length = strcspn(path, ".");
    for (const struct record_field *field = type->fields; field < type->fields + type->field_count; field++) {
        if (strncmp(field->name, path, length) != 0 || field->name[length])
            continue;
        char *target = (char *)to + field->offset;
        const char *source = (const char *)from + field->offset;
        if (path[length])
            return field->kind == FIELD_RECORD &&
                   record_assign(field->type, target, source, path + length + 1);
        memcpy(target, source, record_field_size(field));
        return true;
    }
    return false;
}

void record_apply_changes(const struct record_type *type, void *target, const void *before, const void *after)
{
    for (const struct record_field *field = type->fields; field < type->fields + type->field_count; field++) {
        const struct record_type alone = { .fields = field, .field_count = 1 };
        AUTO_BUFFER struct buffer old = { 0 }, new = { 0 };
        record_fingerprint(&alone, before, &old);
        record_fingerprint(&alone, after, &new);
        if (old.size != new.size || memcmp(old.data, new.data, old.size) != 0)
            record_assign(&alone, target, after, field->name);
    }
}
