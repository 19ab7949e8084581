/* record.h: tables that describe plain structs, so that copying, comparing and encoding are each written
 * once. A struct that has such a table is called a record.
 *
 * A record does not own the memory that it points to. That memory is in an arena, or in the block of a
 * clone. */
#pragma once

#include "base/buffer.h"
#include "base/number.h"
#include "base/vector.h"

enum field_kind {
    FIELD_BOOL,
    FIELD_U32, /* Enums have this kind too. */
    FIELD_I32,
    FIELD_U64,
    FIELD_I64,
    FIELD_MAYBE,
    FIELD_TEXT,
    FIELD_BYTES,
    FIELD_TEXTS,
    FIELD_U32S,
    FIELD_U64S,
    FIELD_RECORD,  /* The member is itself a record. */
    FIELD_POINTER, /* The member points to a record, or is NULL. */
    FIELD_RECORDS, /* The member is a VECTOR of records. */
};

struct record_field {
    const char *name;
    size_t offset;
    enum field_kind kind;
    const struct record_type *type; /* The inner record's type. Only the last three kinds have one. */
};

struct record_type {
    const char *name;
    size_t size;
    const struct record_field *fields;
    size_t field_count;
};

/* Code that walks records sees every VECTOR as this struct. */
struct __attribute__((may_alias)) any_vector {
    char *items;
    size_t count, capacity;
};

/* clang-format off */
#define FIELD_KIND_OF(member) _Generic(member, \
    bool: FIELD_BOOL, uint32_t: FIELD_U32, int32_t: FIELD_I32, uint64_t: FIELD_U64, int64_t: FIELD_I64, \
    struct maybe: FIELD_MAYBE, const char *: FIELD_TEXT, struct bytes: FIELD_BYTES, \
    string_vector: FIELD_TEXTS, u32_vector: FIELD_U32S, u64_vector: FIELD_U64S)

#define FIELD(tag, member) { #member, offsetof(struct tag, member), FIELD_KIND_OF(((struct tag *)0)->member), NULL }
#define FIELD_IN_PLACE(tag, member, inner) { #member, offsetof(struct tag, member), FIELD_RECORD, &inner##_type }
#define FIELD_POINTER_TO(tag, member, inner) { #member, offsetof(struct tag, member), FIELD_POINTER, &inner##_type }
#define FIELD_VECTOR_OF(tag, member, inner) { #member, offsetof(struct tag, member), FIELD_RECORDS, &inner##_type }

/* Defines TAG_type for struct TAG. List the fields in the order of their numbers in the schema.
 * scripts/check-records fails if a member of the struct is left out. */
#define RECORD_TYPE(tag, ...) \
    static const struct record_field tag##_fields[] = { __VA_ARGS__ }; \
    const struct record_type tag##_type = { #tag, sizeof(struct tag), tag##_fields, COUNT_OF(tag##_fields) }
/* clang-format on */

size_t record_field_size(const struct record_field *field);
/* Returns the size of one element of a field that is a vector. */
size_t record_item_size(const struct record_field *field);

/* Returns the total size of a record and of everything that it points to. */
size_t record_size(const struct record_type *type, const void *record);
/* Returns a deep copy in one block, which the caller frees with free(). */
void *record_clone(const struct record_type *type, const void *record);
/* Returns a deep copy in the arena. */
void *record_copy(struct arena *arena, const struct record_type *type, const void *record);
/* Appends a fingerprint: bytes that are equal for two records exactly when their contents are equal. Never
 * store a fingerprint. */
void record_fingerprint(const struct record_type *type, const void *record, struct buffer *out);
/* Copies one field of `from` to `to`, without copying what the field points to. `path` names the field, as in
 * "resources.tasks". Returns false if there is no such field. */
bool record_assign(const struct record_type *type, void *to, const void *from, const char *path);
/* Copies to `target` each field of `after` that differs in `before`, without copying what the field points
 * to. An inner record counts as one field. */
void record_apply_changes(const struct record_type *type, void *target, const void *before,
                          const void *after);
