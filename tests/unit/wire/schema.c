/* Records pair with their messages by position alone, so only these tests keep the two in step. */
#include "wire/entries.h"
#include "wire/message.h"

#include "base/text.h"
#include "seeded.h"
#include "unit.h"

#include <protobuf-c/protobuf-c.h>
#include <string.h>

static void for_each_codec(void (*check)(const struct codec *codec))
{
    const struct codec *stored[] = {
        &job_codec, &array_codec, &node_codec, &partition_order_codec, &job_context_codec, &step_ticket_codec,
    };
    for (size_t i = 0; i < COUNT_OF(stored); i++)
        check(stored[i]);
    for (size_t i = 0; i < entry_kind_count; i++)
        check(&entry_kinds[i].codec);
    for (enum message_kind kind = 0; kind < MSG_KIND_LIMIT; kind++) {
        if (message_codec(kind))
            check(message_codec(kind));
    }
}

static const struct {
    ProtobufCType type;
    ProtobufCLabel label;
} forms[] = {
    [FIELD_BOOL] = { PROTOBUF_C_TYPE_BOOL, PROTOBUF_C_LABEL_OPTIONAL },
    [FIELD_U32] = { PROTOBUF_C_TYPE_UINT32, PROTOBUF_C_LABEL_OPTIONAL },
    [FIELD_I32] = { PROTOBUF_C_TYPE_SINT32, PROTOBUF_C_LABEL_OPTIONAL },
    [FIELD_U64] = { PROTOBUF_C_TYPE_UINT64, PROTOBUF_C_LABEL_OPTIONAL },
    [FIELD_I64] = { PROTOBUF_C_TYPE_SINT64, PROTOBUF_C_LABEL_OPTIONAL },
    [FIELD_MAYBE] = { PROTOBUF_C_TYPE_SINT64, PROTOBUF_C_LABEL_OPTIONAL },
    [FIELD_TEXT] = { PROTOBUF_C_TYPE_BYTES, PROTOBUF_C_LABEL_OPTIONAL },
    [FIELD_BYTES] = { PROTOBUF_C_TYPE_BYTES, PROTOBUF_C_LABEL_OPTIONAL },
    [FIELD_TEXTS] = { PROTOBUF_C_TYPE_BYTES, PROTOBUF_C_LABEL_REPEATED },
    [FIELD_U32S] = { PROTOBUF_C_TYPE_UINT32, PROTOBUF_C_LABEL_REPEATED },
    [FIELD_U64S] = { PROTOBUF_C_TYPE_UINT64, PROTOBUF_C_LABEL_REPEATED },
    [FIELD_RECORD] = { PROTOBUF_C_TYPE_MESSAGE, PROTOBUF_C_LABEL_OPTIONAL },
    [FIELD_POINTER] = { PROTOBUF_C_TYPE_MESSAGE, PROTOBUF_C_LABEL_OPTIONAL },
    [FIELD_RECORDS] = { PROTOBUF_C_TYPE_MESSAGE, PROTOBUF_C_LABEL_REPEATED },
};

static void check_agreement(const struct codec *codec)
{
    const struct record_type *type = codec->type;
    const ProtobufCMessageDescriptor *message = codec->descriptor;
    if (type->field_count != message->n_fields)
        fail_msg("%s has %zu fields, but %s has %u", type->name, type->field_count, message->name,
                 message->n_fields);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct record_field *field = &type->fields[i];
        const ProtobufCFieldDescriptor *other = &message->fields[i];
        if (!text_equal(field->name, other->name) || forms[field->kind].type != other->type ||
            forms[field->kind].label != other->label || other->default_value ||
            (other->flags & PROTOBUF_C_FIELD_FLAG_ONEOF))
            fail_msg("%s.%s does not agree with %s.%s", type->name, field->name, message->name, other->name);
        if (field->type)
            check_agreement(&(struct codec){ field->type, other->descriptor });
    }
}

TEST(every_record_agrees_with_its_message)
{
    for_each_codec(check_agreement);
}

/* A hole wider than padding is a member that was added to the struct and not to its table. */
static void check_coverage(const struct codec *codec)
{
    const struct record_type *type = codec->type;
    AUTO_FREE char *map = xcalloc(type->size + 1, 1);
    memset(map, '.', type->size);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct record_field *field = &type->fields[i];
        memset(map + field->offset, '#', record_field_size(field));
        if (field->type)
            check_coverage(&(struct codec){ .type = field->type });
    }
    if (strstr(map, "........"))
        fail_msg("the table of %s leaves out a member: %s", type->name, map);
}

TEST(no_record_has_a_member_outside_its_table)
{
    for_each_codec(check_coverage);
}

static void fill_record(struct arena *arena, uint64_t *seed, const struct record_type *type, char *record);

static void fill_bytes(uint64_t *seed, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)(1 + seeded_below(seed, 255));
}

static char *random_text(struct arena *arena, uint64_t *seed)
{
    size_t length = 1 + seeded_below(seed, 16);
    char *text = arena_alloc(arena, length + 1);
    fill_bytes(seed, text, length);
    return text;
}

static void fill_vector(struct arena *arena, uint64_t *seed, const struct record_field *field,
                        struct any_vector *vector)
{
    size_t item_size = record_item_size(field), count = 1 + seeded_below(seed, 3);
    *vector = (struct any_vector){ arena_alloc(arena, count * item_size), count, count };
    for (size_t i = 0; i < count; i++) {
        void *item = vector->items + i * item_size;
        if (field->kind == FIELD_RECORDS)
            fill_record(arena, seed, field->type, item);
        else if (field->kind == FIELD_TEXTS)
            *(char **)item = random_text(arena, seed);
        else
            fill_bytes(seed, item, item_size);
    }
}

static void fill_field(struct arena *arena, uint64_t *seed, const struct record_field *field, void *value)
{
    switch (field->kind) {
    case FIELD_BOOL:
        *(bool *)value = true;
        break;
    case FIELD_U32:
    case FIELD_I32:
    case FIELD_U64:
    case FIELD_I64:
        fill_bytes(seed, value, record_field_size(field));
        break;
    case FIELD_MAYBE:
        *(struct maybe *)value = maybe_of((int64_t)seeded_below(seed, 3) - 1);
        break;
    case FIELD_TEXT:
        *(const char **)value = seeded_below(seed, 4) ? random_text(arena, seed) : "";
        break;
    case FIELD_BYTES:
        *(struct bytes *)value = (struct bytes){ arena_copy(arena, "a\0b", 3), seeded_below(seed, 4) };
        break;
    case FIELD_RECORD:
        fill_record(arena, seed, field->type, value);
        break;
    case FIELD_POINTER:
        *(void **)value = arena_alloc(arena, field->type->size);
        fill_record(arena, seed, field->type, *(void **)value);
        break;
    case FIELD_TEXTS:
    case FIELD_U32S:
    case FIELD_U64S:
    case FIELD_RECORDS:
        fill_vector(arena, seed, field, value);
        break;
    }
}

static void fill_record(struct arena *arena, uint64_t *seed, const struct record_type *type, char *record)
{
    for (size_t i = 0; i < type->field_count; i++)
        fill_field(arena, seed, &type->fields[i], record + type->fields[i].offset);
}

static void *full_record(struct arena *arena, uint64_t seed, const struct record_type *type)
{
    char *record = arena_alloc(arena, type->size);
    fill_record(arena, &seed, type, record);
    return record;
}

static bool alike(const struct record_type *type, const void *a, const void *b)
{
    AUTO_BUFFER struct buffer left = { 0 }, right = { 0 };
    record_fingerprint(type, a, &left);
    record_fingerprint(type, b, &right);
    return left.size == right.size && memcmp(buffer_text(&left), buffer_text(&right), left.size) == 0;
}

static void expect_round_trip(const struct codec *codec, const void *record)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer encoded = { 0 };
    bool has_unknown = true;
    codec_encode(codec, record, &encoded);
    const void *decoded = codec_decode(codec, buffer_bytes(&encoded), &arena, &has_unknown);
    assert_true(decoded && !has_unknown);
    /* The clone has to outlive everything that it was made from. */
    AUTO_FREE void *clone = record_clone(codec->type, decoded);
    arena_free(&arena);
    buffer_free(&encoded);
    if (!alike(codec->type, record, clone))
        fail_msg("a %s changed on the way", codec->type->name);
}

static void check_round_trips(const struct codec *codec)
{
    AUTO_ARENA struct arena arena = { 0 };
    expect_round_trip(codec, arena_alloc(&arena, codec->type->size));
    for (uint64_t seed = 0; seed < 20; seed++)
        expect_round_trip(codec, full_record(&arena, seed, codec->type));
}

TEST(empty_and_full_records_survive_encoding_and_cloning)
{
    for_each_codec(check_round_trips);
}

/* This is also what entitles the test above to compare by fingerprint. */
static void check_fingerprints(const struct codec *codec)
{
    const struct record_type *type = codec->type;
    AUTO_ARENA struct arena arena = { 0 };
    const void *full = full_record(&arena, 1, type);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct record_field *field = &type->fields[i];
        char *changed = record_copy(&arena, type, full);
        memset(changed + field->offset, 0, record_field_size(field));
        if (alike(type, full, changed))
            fail_msg("the fingerprint misses %s.%s", type->name, field->name);
        if (field->type)
            check_fingerprints(&(struct codec){ .type = field->type });
    }
}

TEST(every_field_counts_in_a_fingerprint)
{
    for_each_codec(check_fingerprints);
}

static void check_damage(const struct codec *codec)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer encoded = { 0 };
    uint64_t seed = 1;
    codec_encode(codec, full_record(&arena, seed, codec->type), &encoded);
    for (int round = 0; encoded.size && round < 100; round++) {
        AUTO_ARENA struct arena scratch = { 0 };
        size_t size = round % 2 ? encoded.size : 1 + seeded_below(&seed, (uint32_t)encoded.size);
        AUTO_FREE char *damaged = memcpy(xmalloc(size), encoded.data, size);
        fill_bytes(&seed, damaged + seeded_below(&seed, (uint32_t)size), 1);
        const void *record = codec_decode(codec, (struct bytes){ damaged, size }, &scratch, NULL);
        if (record)
            expect_round_trip(codec, record);
    }
}

TEST(damaged_bytes_give_a_sound_record_or_none)
{
    for_each_codec(check_damage);
}
