/* A record's fields are paired with its protobuf message's fields by position alone, so only these tests keep
 * the two in agreement. scripts/check-records compares each record's table with its struct. */
#include "wire/entries.h"
#include "wire/lua_messages.h"
#include "wire/message.h"

#include "base/text.h"
#include "sampler.h"
#include "seeded.h"
#include "unit.h"

#include <protobuf-c/protobuf-c.h>
#include <string.h>

/* Only these tests link the schema's descriptors. */
/* clang-format off */
#define OTHER_RECORDS(X) \
    X(job) X(array) X(node) X(partition_command) X(job_context) X(job_step) X(usage_series) X(event_list) \
    X(step_ticket) X(lua_call) X(lua_answer)
/* clang-format on */
#define MESSAGE(kind, number, record) RECORD(record)
#define ENTRY(name, record) RECORD(record)

#define RECORD(record) extern const ProtobufCMessageDescriptor pb__##record##__descriptor;
#include "wire/entries.def"
#include "wire/kinds.def"
OTHER_RECORDS(RECORD)
#undef RECORD

static const ProtobufCMessageDescriptor *descriptor_of(const struct codec *codec)
{
    static const struct {
        const char *name;
        const ProtobufCMessageDescriptor *descriptor;
    } rows[] = {
#define RECORD(record) { #record, &pb__##record##__descriptor },
#include "wire/entries.def"
#include "wire/kinds.def"
        OTHER_RECORDS(RECORD)
#undef RECORD
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (text_equal(rows[i].name, codec->type->name))
            return rows[i].descriptor;
    }
    fail_msg("%s has no message in the schema", codec->type->name);
    return NULL;
}

static void for_each_codec(void (*check)(const struct codec *codec))
{
    for (size_t i = 0; i < COUNT_OF(stored_codecs); i++)
        check(stored_codecs[i]);
    check(&lua_call_codec);
    check(&lua_answer_codec);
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

static void check_message(const struct record_type *type, const ProtobufCMessageDescriptor *message)
{
    if (type->field_count != message->n_fields)
        fail_msg("%s has %zu fields, but %s has %u", type->name, type->field_count, message->name,
                 message->n_fields);
    for (size_t i = 0; i < type->field_count; i++) {
        const struct record_field *field = &type->fields[i];
        const ProtobufCFieldDescriptor *other = &message->fields[i];
        if (other->id != i + 1 || !text_equal(field->name, other->name) ||
            forms[field->kind].type != other->type || forms[field->kind].label != other->label ||
            other->default_value || (other->flags & PROTOBUF_C_FIELD_FLAG_ONEOF))
            fail_msg("%s.%s does not agree with %s.%s", type->name, field->name, message->name, other->name);
        if (field->type)
            check_message(field->type, other->descriptor);
    }
}

static void check_agreement(const struct codec *codec)
{
    check_message(codec->type, descriptor_of(codec));
}

TEST(every_record_agrees_with_its_message)
{
    for_each_codec(check_agreement);
}

/* The record's numbers are large, so that a test notices if a number loses its high bits. */
static void *full_record(struct arena *arena, const struct record_type *type)
{
    return sample_make(&(struct sampler){ arena, .list_length = 2 }, type, 2000000000);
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
    expect_round_trip(
        codec, sample_make(&(struct sampler){ &arena, .list_length = 1, .hollow = true }, codec->type, 0));
    expect_round_trip(codec, full_record(&arena, codec->type));
}

TEST(empty_and_full_records_survive_encoding_and_cloning)
{
    for_each_codec(check_round_trips);
}

/* protobuf-c must know every field that the codec writes, and must write the same bytes for them. */
static void expect_same_bytes(const struct codec *codec, const void *record)
{
    AUTO_BUFFER struct buffer encoded = { 0 };
    codec_encode(codec, record, &encoded);
    ProtobufCMessage *message =
        protobuf_c_message_unpack(descriptor_of(codec), NULL, encoded.size, (const uint8_t *)encoded.data);
    assert_true(message && !message->n_unknown_fields);
    assert_int_equal(protobuf_c_message_get_packed_size(message), encoded.size);
    AUTO_FREE uint8_t *packed = xmalloc(encoded.size + 1);
    protobuf_c_message_pack(message, packed);
    protobuf_c_message_free_unpacked(message, NULL);
    assert_memory_equal(packed, encoded.data, encoded.size);
}

static void check_against_library(const struct codec *codec)
{
    AUTO_ARENA struct arena arena = { 0 };
    expect_same_bytes(
        codec, sample_make(&(struct sampler){ &arena, .list_length = 1, .hollow = true }, codec->type, 0));
    expect_same_bytes(codec, full_record(&arena, codec->type));
}

TEST(the_codec_writes_what_protobuf_c_writes)
{
    for_each_codec(check_against_library);
}

/* This check also justifies the test above in comparing records by their fingerprints. */
static void check_fingerprints(const struct codec *codec)
{
    const struct record_type *type = codec->type;
    AUTO_ARENA struct arena arena = { 0 };
    const void *full = full_record(&arena, type);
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
    codec_encode(codec, full_record(&arena, codec->type), &encoded);
    for (int round = 0; encoded.size && round < 100; round++) {
        AUTO_ARENA struct arena scratch = { 0 };
        size_t size = round % 2 ? encoded.size : 1 + seeded_below(&seed, (uint32_t)encoded.size);
        AUTO_FREE char *damaged = memcpy(xmalloc(size), encoded.data, size);
        size_t at = seeded_below(&seed, (uint32_t)size);
        damaged[at] = (char)seeded_below(&seed, 256);
        const void *record = codec_decode(codec, (struct bytes){ damaged, size }, &scratch, NULL);
        if (record)
            expect_round_trip(codec, record);
    }
}

TEST(damaged_bytes_give_a_sound_record_or_none)
{
    for_each_codec(check_damage);
}
