/* The bytes are read and written here, from the records' own tables. protobuf-c's functions work on generated
 * structs, and going through those takes several times as long. Its descriptors would also be over a third of
 * the pointers that a command must relocate when it starts. tests/unit/wire/schema.c checks that both ways
 * agree.
 *
 * The functions here recurse only as deep as messages nest. That depth is fixed, since no message contains
 * itself. */
#include "wire/codec.h"

#include "model/cluster_event.h"
#include "model/job.h"
#include "model/node.h"
#include "model/partition.h"
#include "wire/audit.h"
#include "wire/step_requests.h"

#include <string.h>

const struct codec job_codec = { &job_type };
const struct codec array_codec = { &array_type };
const struct codec node_codec = { &node_type };
const struct codec partition_command_codec = { &partition_command_type };
const struct codec job_context_codec = { &job_context_type };
const struct codec job_step_codec = { &job_step_type };
const struct codec usage_series_codec = { &usage_series_type };
const struct codec event_list_codec = { &event_list_type };
const struct codec audit_record_codec = { &audit_record_type };
const struct codec step_ticket_codec = { &step_ticket_type };

enum wire_type {
    WIRE_VARINT = 0,
    WIRE_FIXED_64 = 1,
    WIRE_DELIMITED = 2,
    WIRE_FIXED_32 = 5,
};

enum {
    WIRE_TYPE_BITS = 3,
    MAX_VARINT_BYTES = 10,
};

/* Two bytes can encode a whole empty message, which takes far more memory as a record. So decoding gets a
 * fixed budget of memory. */
#define DECODING_BUDGET_BYTES ((size_t)256 << 20)

/* Encoding */

static char *put_varint(char *at, uint64_t number)
{
    for (; number > 0x7f; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

static void add_varint(struct buffer *out, uint64_t number)
{
    char *end = put_varint(buffer_reserve(out, MAX_VARINT_BYTES), number);
    buffer_resize(out, (size_t)(end - out->data));
}

/* Appends a field's tag, and then its value or its length. */
static void add_tagged(struct buffer *out, uint32_t id, enum wire_type type, uint64_t number)
{
    char *at = buffer_reserve(out, (size_t)2 * MAX_VARINT_BYTES);
    at = put_varint(put_varint(at, id << WIRE_TYPE_BITS | type), number);
    buffer_resize(out, (size_t)(at - out->data));
}

static void add_signed(struct buffer *out, uint32_t id, int64_t number)
{
    add_tagged(out, id, WIRE_VARINT, ((uint64_t)number << 1) ^ (number < 0 ? UINT64_MAX : 0));
}

static void add_bytes(struct buffer *out, uint32_t id, const char *data, size_t size)
{
    add_tagged(out, id, WIRE_DELIMITED, size);
    buffer_append(out, data, size);
}

/* Starts a field whose length is not known yet, and returns the offset of its content. */
static size_t open_delimited(struct buffer *out, uint32_t id)
{
    add_tagged(out, id, WIRE_DELIMITED, 0);
    return out->size;
}

/* One byte was left for the length, so a longer length moves the content. */
static void close_delimited(struct buffer *out, size_t start)
{
    size_t size = out->size - start;
    if (size > 0x7f) {
        char length[MAX_VARINT_BYTES];
        size_t extra = (size_t)(put_varint(length, size) - length) - 1;
        buffer_repeat(out, 0, extra);
        memmove(out->data + start + extra, out->data + start, size);
    }
    put_varint(out->data + start - 1, size);
}

static void add_inner(struct buffer *out, const struct record_field *field, uint32_t id, const void *record)
{
    size_t start = open_delimited(out, id);
    codec_encode(&(struct codec){ field->type }, record, out);
    close_delimited(out, start);
}

static void add_numbers(struct buffer *out, enum field_kind kind, uint32_t id,
                        const struct any_vector *vector)
{
    if (!vector->count)
        return;
    size_t start = open_delimited(out, id);
    const void *items = vector->items;
    for (size_t i = 0; i < vector->count; i++)
        add_varint(out, kind == FIELD_U32S ? ((const uint32_t *)items)[i] : ((const uint64_t *)items)[i]);
    close_delimited(out, start);
}

static const void *pointer_at(const void *value)
{
    const void *target;
    memcpy(&target, value, sizeof target);
    return target;
}

/* An absent number is decoded as zero, so a zero is not sent. Bytes and vectors begin with their pointer. */
static bool is_sent(enum field_kind kind, const void *value)
{
    if (kind == FIELD_BOOL)
        return *(const bool *)value;
    if (kind == FIELD_U32 || kind == FIELD_I32)
        return *(const uint32_t *)value;
    if (kind == FIELD_U64 || kind == FIELD_I64)
        return *(const uint64_t *)value;
    if (kind == FIELD_MAYBE)
        return ((const struct maybe *)value)->set;
    return kind == FIELD_RECORD || pointer_at(value);
}

static void add_field(struct buffer *out, const struct record_field *field, uint32_t id, const void *value)
{
    switch (field->kind) {
    case FIELD_BOOL:
        add_tagged(out, id, WIRE_VARINT, 1);
        break;
    case FIELD_U32:
        add_tagged(out, id, WIRE_VARINT, *(const uint32_t *)value);
        break;
    case FIELD_U64:
        add_tagged(out, id, WIRE_VARINT, *(const uint64_t *)value);
        break;
    case FIELD_I32:
        add_signed(out, id, *(const int32_t *)value);
        break;
    case FIELD_I64:
        add_signed(out, id, *(const int64_t *)value);
        break;
    case FIELD_MAYBE:
        add_signed(out, id, ((const struct maybe *)value)->value);
        break;
    case FIELD_TEXT:
        add_bytes(out, id, pointer_at(value), strlen(pointer_at(value)));
        break;
    case FIELD_BYTES:
        add_bytes(out, id, pointer_at(value), ((const struct bytes *)value)->size);
        break;
    case FIELD_RECORD:
        add_inner(out, field, id, value);
        break;
    case FIELD_POINTER:
        add_inner(out, field, id, pointer_at(value));
        break;
    case FIELD_TEXTS:
        vector_each (text, (const string_vector *)value)
            add_bytes(out, id, *text, strlen(*text));
        break;
    case FIELD_U32S:
    case FIELD_U64S:
        add_numbers(out, field->kind, id, value);
        break;
    case FIELD_RECORDS:
        for (size_t i = 0; i < ((const struct any_vector *)value)->count; i++)
            add_inner(out, field, id, (const char *)pointer_at(value) + i * field->type->size);
        break;
    }
}

void codec_encode(const struct codec *codec, const void *record, struct buffer *out)
{
    const struct record_field *fields = codec->type->fields;
    buffer_reserve(out, 0); /* Even an empty encoding is present. */
    for (size_t i = 0, count = codec->type->field_count; i < count; i++) {
        const void *value = (const char *)record + fields[i].offset;
        if (is_sent(fields[i].kind, value))
            add_field(out, &fields[i], (uint32_t)i + 1, value);
    }
}

/* Decoding */

/* The bytes that are left to read. */
struct input {
    const char *at, *end;
};

/* One field as it is on the wire. */
struct wire_field {
    uint64_t id;
    enum wire_type type;
    uint64_t number;      /* The value of a varint, and otherwise the size of `content`. */
    struct input content; /* This is empty for a varint. */
};

struct decoding {
    struct arena *arena;
    size_t budget_bytes;
    bool has_unknown;
};

static inline bool take_varint(struct input *input, uint64_t *number)
{
    uint64_t sum = 0;
    for (unsigned shift = 0; input->at < input->end && shift < 7 * MAX_VARINT_BYTES; shift += 7) {
        uint8_t byte = (uint8_t)*input->at++;
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *number = sum;
            return true;
        }
    }
    return false;
}

static inline bool take_field(struct input *input, struct wire_field *field)
{
    uint64_t tag;
    if (!take_varint(input, &tag))
        return false;
    *field = (struct wire_field){ tag >> WIRE_TYPE_BITS, (enum wire_type)(tag & 7) };
    if (field->type == WIRE_FIXED_64 || field->type == WIRE_FIXED_32)
        field->number = field->type == WIRE_FIXED_64 ? 8 : 4;
    else if ((field->type != WIRE_VARINT && field->type != WIRE_DELIMITED) ||
             !take_varint(input, &field->number))
        return false;
    uint64_t size = field->type == WIRE_VARINT ? 0 : field->number;
    if (!field->id || size > (size_t)(input->end - input->at))
        return false;
    field->content = (struct input){ input->at, input->at + size };
    input->at += size;
    return true;
}

/* Returns zeroed memory, or NULL if the budget is spent. */
static void *allocate(struct decoding *decoding, size_t count, size_t size)
{
    if (count * size > decoding->budget_bytes)
        return NULL;
    decoding->budget_bytes -= count * size;
    return arena_alloc(decoding->arena, count * size);
}

static bool read_text(struct decoding *decoding, const struct wire_field *field, const char **text)
{
    if (field->type != WIRE_DELIMITED)
        return false;
    *text = arena_copy(decoding->arena, field->content.at, field->number);
    return true;
}

static bool read_fields(struct decoding *decoding, const struct codec *codec, struct input input,
                        void *record);

static bool read_inner(struct decoding *decoding, const struct codec *codec, const struct wire_field *field,
                       void *record)
{
    return record && field->type == WIRE_DELIMITED && read_fields(decoding, codec, field->content, record);
}

/* Returns zeroed space for one more item, or NULL if the budget is spent. A vector's items are sent one after
 * another, so a full vector grows by the `expected` items that are known to follow. It at least doubles, in
 * case the items are scattered. */
static void *push_item(struct decoding *decoding, struct any_vector *vector, size_t item_size,
                       size_t expected)
{
    if (vector->count == vector->capacity) {
        size_t capacity = vector->count + MAX(vector->count, expected);
        char *items = allocate(decoding, capacity, item_size);
        if (!items)
            return NULL;
        if (vector->count)
            memcpy(items, vector->items, vector->count * item_size);
        *vector = (struct any_vector){ items, vector->count, capacity };
    }
    return vector->items + item_size * vector->count++;
}

/* Counts the fields with this id at the start of the input. */
static size_t count_repeats(struct input input, uint64_t id)
{
    size_t count = 0;
    for (struct wire_field field; take_field(&input, &field) && field.id == id;)
        count++;
    return count;
}

static bool store_number(enum field_kind kind, void *item, uint64_t number)
{
    if (item && kind == FIELD_U32S)
        *(uint32_t *)item = (uint32_t)number;
    else if (item)
        *(uint64_t *)item = number;
    return item;
}

static bool read_packed(struct decoding *decoding, const struct record_field *member, struct input input,
                        struct any_vector *vector)
{
    size_t count = 0;
    for (const char *at = input.at; at < input.end; at++)
        count += (uint8_t)*at < 0x80;
    for (uint64_t number; input.at < input.end; count--) {
        if (!take_varint(&input, &number) ||
            !store_number(member->kind, push_item(decoding, vector, record_item_size(member), count), number))
            return false;
    }
    return true;
}

/* Adds a field to a vector. `rest` is the input that follows the field. */
static bool read_item(struct decoding *decoding, const struct record_field *member, const struct codec *inner,
                      const struct wire_field *field, struct input rest, struct any_vector *vector)
{
    bool of_numbers = member->kind == FIELD_U32S || member->kind == FIELD_U64S;
    if (of_numbers && field->type == WIRE_DELIMITED)
        return read_packed(decoding, member, field->content, vector);
    size_t expected = vector->count == vector->capacity ? 1 + count_repeats(rest, field->id) : 0;
    void *item = push_item(decoding, vector, record_item_size(member), expected);
    if (of_numbers)
        return field->type == WIRE_VARINT && store_number(member->kind, item, field->number);
    if (member->kind == FIELD_TEXTS)
        return item && read_text(decoding, field, item);
    return read_inner(decoding, inner, field, item);
}

static int64_t signed_of(uint64_t zigzag)
{
    return (int64_t)((zigzag >> 1) ^ (zigzag & 1 ? UINT64_MAX : 0));
}

static bool read_member(struct decoding *decoding, const struct record_field *member,
                        const struct wire_field *field, struct input rest, void *value)
{
    switch (member->kind) {
    case FIELD_BOOL:
        *(bool *)value = field->number;
        break;
    case FIELD_U32:
        *(uint32_t *)value = (uint32_t)field->number;
        break;
    case FIELD_I32:
        *(int32_t *)value = (int32_t)signed_of((uint32_t)field->number);
        break;
    case FIELD_U64:
        *(uint64_t *)value = field->number;
        break;
    case FIELD_I64:
        *(int64_t *)value = signed_of(field->number);
        break;
    case FIELD_MAYBE:
        *(struct maybe *)value = maybe_of(signed_of(field->number));
        break;
    case FIELD_TEXT:
        return read_text(decoding, field, value);
    case FIELD_BYTES:
        ((struct bytes *)value)->size = field->number;
        return read_text(decoding, field, &((struct bytes *)value)->data);
    case FIELD_RECORD:
        return read_inner(decoding, &(struct codec){ member->type }, field, value);
    case FIELD_POINTER: {
        void *inner = (void *)pointer_at(value);
        if (!inner)
            inner = allocate(decoding, 1, member->type->size);
        memcpy(value, &inner, sizeof inner);
        return read_inner(decoding, &(struct codec){ member->type }, field, inner);
    }
    case FIELD_TEXTS:
    case FIELD_U32S:
    case FIELD_U64S:
    case FIELD_RECORDS:
        return read_item(decoding, member, &(struct codec){ member->type }, field, rest, value);
    }
    return field->type == WIRE_VARINT;
}

static bool read_fields(struct decoding *decoding, const struct codec *codec, struct input input,
                        void *record)
{
    for (struct wire_field field; input.at < input.end;) {
        if (!take_field(&input, &field))
            return false;
        if (field.id > codec->type->field_count) {
            decoding->has_unknown = true;
            continue;
        }
        const struct record_field *member = &codec->type->fields[field.id - 1];
        if (!read_member(decoding, member, &field, input, (char *)record + member->offset))
            return false;
    }
    return true;
}

void *codec_decode(const struct codec *codec, struct bytes encoded, struct arena *arena, bool *has_unknown)
{
    struct decoding decoding = { arena, DECODING_BUDGET_BYTES };
    void *record = arena_alloc(arena, codec->type->size);
    if (encoded.size &&
        !read_fields(&decoding, codec, (struct input){ encoded.data, encoded.data + encoded.size }, record))
        return NULL;
    if (has_unknown)
        *has_unknown = decoding.has_unknown;
    return record;
}

struct bytes codec_skip_first_field(struct bytes encoded)
{
    if (!encoded.size)
        return encoded;
    struct input input = { encoded.data, encoded.data + encoded.size };
    for (struct wire_field field; take_field(&input, &field) && field.id == 1;)
        encoded = (struct bytes){ input.at, (size_t)(input.end - input.at) };
    return encoded;
}
