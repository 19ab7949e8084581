/* These tests give the decoder bytes that the encoder never writes. */
#include "wire/codec.h"

#include "base/text.h"
#include "model/job_spec.h"
#include "unit.h"

#define BYTES_OF(literal) ((struct bytes){ literal, sizeof(literal) - 1 })

/* In a context, field 1 holds texts, field 2 is a number, field 3 holds records and field 4 holds numbers. */
static const struct job_context *decode(struct arena *arena, struct bytes encoded, bool *has_unknown)
{
    return codec_decode(&job_context_codec, encoded, arena, has_unknown);
}

TEST(the_items_of_a_vector_may_be_scattered_and_packed_or_not)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct job_context *context =
        decode(&arena, BYTES_OF("\x0a\x01x\x20\x07\x10\x12\x0a\x01y\x22\x03\x08\x80\x01\x0a\x00"), NULL);
    assert_string_equal(text_join(&arena, &context->environment, ","), "x,y,");
    assert_int_equal(context->umask, 022);
    assert_int_equal(context->groups.count, 3);
    assert_memory_equal(context->groups.items, ((uint32_t[]){ 7, 8, 128 }), 3 * sizeof(uint32_t));
}

TEST(unknown_fields_of_every_wire_type_are_skipped)
{
    AUTO_ARENA struct arena arena = { 0 };
    bool has_unknown = false;
    const struct job_context *context = decode(
        &arena, BYTES_OF("\xf8\x07\x05\xf9\x07zzzzzzzz\xfa\x07\x01z\xfd\x07zzzz\x10\x12"), &has_unknown);
    assert_true(has_unknown);
    assert_int_equal(context->umask, 022);
}

TEST(skipping_the_first_field_leaves_all_that_follows_it)
{
    const struct bytes cases[][2] = {
        { BYTES_OF("\x0a\x01x\x0a\x00\x10\x12\x0a\x01y"), BYTES_OF("\x10\x12\x0a\x01y") },
        { BYTES_OF("\x10\x12"), BYTES_OF("\x10\x12") },
        { BYTES_OF("\x0a\x01x"), BYTES_OF("") },
        { BYTES_OF("\x0a\x01x\x0a\x02y"), BYTES_OF("\x0a\x02y") }, /* The decoder is left to refuse this. */
        { BYTES_OF(""), BYTES_OF("") },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bytes rest = codec_skip_first_field(cases[i][0]);
        assert_int_equal(rest.size, cases[i][1].size);
        assert_memory_equal(rest.data, cases[i][1].data, rest.size);
    }
}

TEST(malformed_fields_are_refused)
{
    const struct bytes cases[] = {
        BYTES_OF("\x10"),                                             /* The value is missing. */
        BYTES_OF("\x10\x80"),                                         /* The value is cut short. */
        BYTES_OF("\x10\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01"), /* The value has eleven bytes. */
        BYTES_OF("\x0a\x02x"),                                        /* The text runs past the end. */
        BYTES_OF("\x0a\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01x"),    /* So does the largest length. */
        BYTES_OF("\x1a\x01\x08\x01"), /* A record's field runs past the record. */
        BYTES_OF("\x22\x01\x80\x01"), /* So does a packed number. */
        BYTES_OF("\x08\x01"),         /* A number stands for a text. */
        BYTES_OF("\x12\x00"),         /* A text stands for a number. */
        BYTES_OF("\x00\x00"),         /* No field has the number 0. */
        BYTES_OF("\x7b"),             /* Groups are not supported. */
    };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (decode(&arena, cases[i], NULL))
            fail_msg("case %zu was accepted", i);
    }
}
