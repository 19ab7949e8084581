/* The functions here recurse only as deep as messages nest. That depth is fixed, since no message contains
 * itself. */
#include "wire/codec.h"

#include "model/cluster_event.h"
#include "model/job.h"
#include "model/node.h"
#include "model/partition.h"
#include "wire/step_requests.h"

#include "audit.pb-c.h"
#include "maintenance.pb-c.h"
#include "steps.pb-c.h"
#include "wire/audit.h"

#include <string.h>

const struct codec job_codec = { &job_type, &pb__job__descriptor };
const struct codec array_codec = { &array_type, &pb__array__descriptor };
const struct codec node_codec = { &node_type, &pb__node__descriptor };
const struct codec partition_command_codec = { &partition_command_type, &pb__partition_command__descriptor };
const struct codec job_context_codec = { &job_context_type, &pb__job_context__descriptor };
const struct codec job_step_codec = { &job_step_type, &pb__job_step__descriptor };
const struct codec usage_series_codec = { &usage_series_type, &pb__usage_series__descriptor };
const struct codec event_list_codec = { &event_list_type, &pb__event_list__descriptor };
const struct codec audit_record_codec = { &audit_record_type, &pb__audit_record__descriptor };
const struct codec step_ticket_codec = { &step_ticket_type, &pb__step_ticket__descriptor };

/* A pairing locates one field both in the record and in the protobuf message. */
struct pairing {
    const struct record_field *field;
    void *value; /* This points into the record. */
    const ProtobufCFieldDescriptor *descriptor;
    void *member;     /* This points into the message. */
    void *quantifier; /* This points to the message's has_ flag for the field, or to its count. */
};

static struct pairing pair(const struct record_type *type, const void *record,
                           const ProtobufCMessage *message, size_t index)
{
    const ProtobufCFieldDescriptor *descriptor = &message->descriptor->fields[index];
    return (struct pairing){ &type->fields[index], (char *)record + type->fields[index].offset, descriptor,
                             (char *)message + descriptor->offset,
                             (char *)message + descriptor->quantifier_offset };
}

static void set_present(const struct pairing *at)
{
    *(protobuf_c_boolean *)at->quantifier = true;
}

static bool is_present(const struct pairing *at)
{
    return *(protobuf_c_boolean *)at->quantifier;
}

static ProtobufCBinaryData binary_of(const char *data, size_t size)
{
    return (ProtobufCBinaryData){ size, (uint8_t *)data };
}

static ProtobufCMessage *to_message(struct arena *arena, const struct record_type *type,
                                    const ProtobufCMessageDescriptor *descriptor, const void *record);

static void *to_repeated(struct arena *arena, const struct pairing *at, const struct any_vector *vector)
{
    if (at->field->kind == FIELD_TEXTS) {
        ProtobufCBinaryData *texts = arena_alloc(arena, vector->count * sizeof *texts);
        const char *const *items = (const void *)vector->items;
        for (size_t i = 0; i < vector->count; i++)
            texts[i] = binary_of(items[i], strlen(items[i]));
        return texts;
    }
    if (at->field->kind == FIELD_RECORDS) {
        const struct record_type *type = at->field->type;
        ProtobufCMessage **messages = arena_alloc(arena, vector->count * sizeof(ProtobufCMessage *));
        for (size_t i = 0; i < vector->count; i++)
            messages[i] = to_message(arena, type, at->descriptor->descriptor, vector->items + i * type->size);
        return messages;
    }
    return vector->items;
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
    if (kind == FIELD_RECORD)
        return true;
    const void *target;
    memcpy(&target, value, sizeof target);
    return target;
}

static void to_field(struct arena *arena, const struct pairing *at)
{
    switch (at->field->kind) {
    case FIELD_BOOL:
        *(protobuf_c_boolean *)at->member = *(bool *)at->value;
        set_present(at);
        break;
    case FIELD_U32:
    case FIELD_I32:
        *(uint32_t *)at->member = *(uint32_t *)at->value;
        set_present(at);
        break;
    case FIELD_U64:
    case FIELD_I64:
        *(uint64_t *)at->member = *(uint64_t *)at->value;
        set_present(at);
        break;
    case FIELD_MAYBE:
        *(int64_t *)at->member = ((struct maybe *)at->value)->value;
        set_present(at);
        break;
    case FIELD_TEXT: {
        const char *text = *(const char **)at->value;
        *(ProtobufCBinaryData *)at->member = binary_of(text, strlen(text));
        set_present(at);
        break;
    }
    case FIELD_BYTES: {
        const struct bytes *bytes = at->value;
        *(ProtobufCBinaryData *)at->member = binary_of(bytes->data, bytes->size);
        set_present(at);
        break;
    }
    case FIELD_RECORD:
        *(ProtobufCMessage **)at->member =
            to_message(arena, at->field->type, at->descriptor->descriptor, at->value);
        break;
    case FIELD_POINTER: {
        const void *inner;
        memcpy(&inner, at->value, sizeof inner);
        *(ProtobufCMessage **)at->member =
            to_message(arena, at->field->type, at->descriptor->descriptor, inner);
        break;
    }
    case FIELD_TEXTS:
    case FIELD_U32S:
    case FIELD_U64S:
    case FIELD_RECORDS:
        *(size_t *)at->quantifier = ((struct any_vector *)at->value)->count;
        if (*(size_t *)at->quantifier)
            *(void **)at->member = to_repeated(arena, at, at->value);
        break;
    }
}

static ProtobufCMessage *to_message(struct arena *arena, const struct record_type *type,
                                    const ProtobufCMessageDescriptor *descriptor, const void *record)
{
    /* The schema gives no defaults, so a zeroed message is an empty one. */
    ProtobufCMessage *message = arena_alloc(arena, descriptor->sizeof_message);
    message->descriptor = descriptor;
    for (size_t i = 0; i < type->field_count; i++) {
        /* Most fields are empty, and passing them here leaves their descriptors unread. */
        if (!is_sent(type->fields[i].kind, (const char *)record + type->fields[i].offset))
            continue;
        struct pairing at = pair(type, record, message, i);
        to_field(arena, &at);
    }
    return message;
}

void codec_encode(const struct codec *codec, const void *record, struct buffer *out)
{
    AUTO_ARENA struct arena scratch = { 0 };
    ProtobufCMessage *message = to_message(&scratch, codec->type, codec->descriptor, record);
    char *space = buffer_reserve(out, protobuf_c_message_get_packed_size(message));
    buffer_resize(out, out->size + protobuf_c_message_pack(message, (uint8_t *)space));
}

struct decoding {
    struct arena *arena;
    bool has_unknown;
};

static const char *copy_binary(struct decoding *decoding, const ProtobufCBinaryData *binary)
{
    return arena_copy(decoding->arena, binary->data, binary->len);
}

static void from_message(struct decoding *decoding, const struct record_type *type,
                         const ProtobufCMessage *message, void *record);

static void from_repeated(struct decoding *decoding, const struct pairing *at, size_t count)
{
    size_t item_size = record_item_size(at->field);
    char *items = arena_alloc(decoding->arena, count * item_size);
    const void *source = *(void **)at->member;
    for (size_t i = 0; i < count; i++) {
        void *item = items + i * item_size;
        if (at->field->kind == FIELD_TEXTS)
            *(const char **)item = copy_binary(decoding, (const ProtobufCBinaryData *)source + i);
        else if (at->field->kind == FIELD_RECORDS)
            from_message(decoding, at->field->type, ((ProtobufCMessage *const *)source)[i], item);
        else
            memcpy(item, (const char *)source + i * item_size, item_size);
    }
    *(struct any_vector *)at->value = (struct any_vector){ items, count, count };
}

static void from_field(struct decoding *decoding, const struct pairing *at)
{
    switch (at->field->kind) {
    case FIELD_BOOL:
        *(bool *)at->value = *(protobuf_c_boolean *)at->member;
        break;
    case FIELD_U32:
    case FIELD_I32:
        *(uint32_t *)at->value = *(uint32_t *)at->member;
        break;
    case FIELD_U64:
    case FIELD_I64:
        *(uint64_t *)at->value = *(uint64_t *)at->member;
        break;
    case FIELD_MAYBE:
        *(struct maybe *)at->value = (struct maybe){ is_present(at), *(int64_t *)at->member };
        break;
    case FIELD_TEXT:
        if (is_present(at))
            *(const char **)at->value = copy_binary(decoding, at->member);
        break;
    case FIELD_BYTES:
        if (is_present(at))
            *(struct bytes *)at->value =
                (struct bytes){ copy_binary(decoding, at->member), ((ProtobufCBinaryData *)at->member)->len };
        break;
    case FIELD_RECORD:
    case FIELD_POINTER: {
        const ProtobufCMessage *message = *(ProtobufCMessage **)at->member;
        void *inner = at->value;
        if (message && at->field->kind == FIELD_POINTER) {
            inner = arena_alloc(decoding->arena, at->field->type->size);
            memcpy(at->value, &inner, sizeof inner);
        }
        if (message)
            from_message(decoding, at->field->type, message, inner);
        break;
    }
    case FIELD_TEXTS:
    case FIELD_U32S:
    case FIELD_U64S:
    case FIELD_RECORDS:
        if (*(size_t *)at->quantifier)
            from_repeated(decoding, at, *(size_t *)at->quantifier);
        break;
    }
}

static void from_message(struct decoding *decoding, const struct record_type *type,
                         const ProtobufCMessage *message, void *record)
{
    decoding->has_unknown |= message->n_unknown_fields > 0;
    for (size_t i = 0; i < type->field_count; i++) {
        struct pairing at = pair(type, record, message, i);
        from_field(decoding, &at);
    }
}

/* Two bytes can encode a whole empty message, which takes far more memory when unpacked. So unpacking gets a
 * fixed budget of memory. */
struct scratch {
    struct arena arena;
    size_t budget;
};

static void *scratch_alloc(void *context, size_t size)
{
    struct scratch *scratch = context;
    if (size > scratch->budget)
        return NULL;
    scratch->budget -= size;
    return arena_alloc(&scratch->arena, size);
}

static void scratch_ignore_free(void *context, void *block)
{
    (void)context;
    (void)block;
}

void *codec_decode(const struct codec *codec, struct bytes encoded, struct arena *arena, bool *has_unknown)
{
    struct scratch scratch = { .budget = (size_t)256 << 20 };
    ProtobufCAllocator allocator = { scratch_alloc, scratch_ignore_free, &scratch };
    ProtobufCMessage *message =
        protobuf_c_message_unpack(codec->descriptor, &allocator, encoded.size, (const uint8_t *)encoded.data);
    void *record = NULL;
    if (message) {
        struct decoding decoding = { .arena = arena };
        record = arena_alloc(arena, codec->type->size);
        from_message(&decoding, codec->type, message, record);
        if (has_unknown)
            *has_unknown = decoding.has_unknown;
    }
    arena_free(&scratch.arena);
    return record;
}
