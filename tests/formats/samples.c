/* rota-samples: a sample of everything that is sent or stored, for the fixtures in this folder.
 *
 *     rota-samples make     prints a line of "NAME HEX" for each kind of message and of stored record
 *     rota-samples show     reads such lines, and prints the fields that this release finds in them
 *
 * A field that a sample lacks is not shown, so a later release must show exactly the same. */
#include "../unit/wire/sampler.h"
#include "base/text.h"
#include "os/files.h"
#include "wire/entries.h"
#include "wire/message.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct subject {
    const char *name;
    const struct codec *codec;
    enum message_kind kind; /* 0 for what is not sent in a frame of its own. */
};

typedef VECTOR(struct subject) subject_vector;

static struct arena arena;
static struct sampler sampler = { &arena, .list_length = 1, .abridges = true };

static subject_vector list_subjects(void)
{
    subject_vector all = { 0 };
    for (size_t i = 0; i < COUNT_OF(stored_codecs); i++)
        arena_push(&arena, &all, ((struct subject){ stored_codecs[i]->type->name, stored_codecs[i] }));
    for (size_t i = 0; i < entry_kind_count; i++) {
        const char *name = arena_printf(&arena, "entry:%s", entry_kinds[i].name);
        arena_push(&arena, &all, ((struct subject){ name, &entry_kinds[i].codec }));
    }
#define MESSAGE(kind, number, body) { #kind, message_codec(kind), kind },
    const struct subject sent[] = {
#include "wire/kinds.def"
    };
    for (size_t i = 0; i < COUNT_OF(sent); i++)
        arena_push(&arena, &all, sent[i]);
    return all;
}

static const char *hex_of(struct bytes bytes)
{
    AUTO_BUFFER struct buffer hex = { 0 };
    for (size_t i = 0; i < bytes.size; i++)
        buffer_printf(&hex, "%02x", (uint8_t)bytes.data[i]);
    return arena_strdup(&arena, buffer_text(&hex));
}

static struct bytes bytes_of(const char *hex)
{
    size_t size = strlen(hex) / 2;
    char *data = arena_alloc(&arena, size);
    for (size_t i = 0; i < size; i++)
        data[i] = (char)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
    return (struct bytes){ data, size };
}

static void make(const struct subject *subject)
{
    AUTO_BUFFER struct buffer encoded = { 0 };
    const void *record = sample_make(&sampler, subject->codec->type, 0);
    if (subject->kind)
        message_encode(subject->kind, record, &encoded);
    else
        codec_encode(subject->codec, record, &encoded);
    printf("%s %s\n", subject->name, hex_of(buffer_bytes(&encoded)));
}

static void describe_record(struct codec codec, const char *record, size_t depth, struct buffer *out);

/* Appends nothing for a field that is absent. */
static void describe_value(enum field_kind kind, struct codec inner, const void *value, size_t depth,
                           struct buffer *out)
{
    switch (kind) {
    case FIELD_BOOL:
        buffer_add(out, *(const bool *)value ? " true" : "");
        break;
    case FIELD_U32:
        if (*(const uint32_t *)value)
            buffer_printf(out, " u32 %" PRIu32, *(const uint32_t *)value);
        break;
    case FIELD_I32:
        if (*(const int32_t *)value)
            buffer_printf(out, " i32 %" PRId32, *(const int32_t *)value);
        break;
    case FIELD_U64:
        if (*(const uint64_t *)value)
            buffer_printf(out, " u64 %" PRIu64, *(const uint64_t *)value);
        break;
    case FIELD_I64:
        if (*(const int64_t *)value)
            buffer_printf(out, " i64 %" PRId64, *(const int64_t *)value);
        break;
    case FIELD_MAYBE:
        if (((const struct maybe *)value)->set)
            buffer_printf(out, " maybe %" PRId64, ((const struct maybe *)value)->value);
        break;
    case FIELD_TEXT:
        if (*(const char *const *)value)
            buffer_printf(out, " \"%s\"", *(const char *const *)value);
        break;
    case FIELD_BYTES:
        if (((const struct bytes *)value)->data)
            buffer_printf(out, " bytes %s", hex_of(*(const struct bytes *)value));
        break;
    case FIELD_TEXTS:
        vector_each (text, (const string_vector *)value)
            buffer_printf(out, " [\"%s\"]", *text);
        break;
    case FIELD_U32S:
        vector_each (number, (const u32_vector *)value)
            buffer_printf(out, " [u32 %" PRIu32 "]", *number);
        break;
    case FIELD_U64S:
        vector_each (number, (const u64_vector *)value)
            buffer_printf(out, " [u64 %" PRIu64 "]", *number);
        break;
    case FIELD_RECORD:
        describe_record(inner, value, depth, out);
        break;
    case FIELD_POINTER:
        if (*(const void *const *)value)
            describe_record(inner, *(const void *const *)value, depth, out);
        break;
    case FIELD_RECORDS:
        for (size_t i = 0; i < ((const struct any_vector *)value)->count; i++) {
            buffer_add(out, " []");
            describe_record(inner, ((const struct any_vector *)value)->items + i * inner.type->size, depth,
                            out);
        }
        break;
    }
}

/* With each field's number, since the values would not show that two flags had changed places. */
static void describe_record(struct codec codec, const char *record, size_t depth, struct buffer *out)
{
    for (size_t i = 0; i < codec.type->field_count; i++) {
        const struct record_field *field = &codec.type->fields[i];
        AUTO_BUFFER struct buffer value = { 0 };
        describe_value(field->kind, (struct codec){ field->type }, record + field->offset, depth + 1, &value);
        if (value.size)
            buffer_printf(out, "\n%*s%zu %s%s", 2 * (int)depth, "", i + 1, field->name, value.data);
    }
}

/* Takes the header off. False unless it is the one that this release would write. */
static bool unframe(enum message_kind kind, struct bytes *encoded)
{
    struct frame_header header;
    if (encoded->size < FRAME_HEADER_BYTES ||
        !message_read_header(encoded->data, &header, &(struct error){ 0 }))
        return false;
    *encoded = (struct bytes){ encoded->data + FRAME_HEADER_BYTES, encoded->size - FRAME_HEADER_BYTES };
    return header.kind == kind && header.body_size == encoded->size;
}

static void show(const struct subject *subject, struct bytes encoded)
{
    AUTO_BUFFER struct buffer text = { 0 };
    const char *record = NULL;
    if (!subject->kind || unframe(subject->kind, &encoded))
        record = codec_decode(subject->codec, encoded, &arena, NULL);
    if (record)
        describe_record(*subject->codec, record, 1, &text);
    printf("%s%s\n", subject->name, record ? buffer_text(&text) : " cannot be read");
}

static bool show_all(const subject_vector *subjects, struct error *err)
{
    AUTO_BUFFER struct buffer input = { 0 };
    if (!fd_read_all(STDIN_FILENO, "the samples", SIZE_MAX / 2, &input, err))
        return false;
    string_vector lines = text_split(&arena, buffer_text(&input), "\n");
    vector_each (line, &lines) {
        vector_each (subject, subjects) {
            const char *rest = text_after(*line, subject->name);
            if (rest && *rest == ' ')
                show(subject, bytes_of(rest + 1));
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    subject_vector subjects = list_subjects();
    struct error err = { ERR_SYNTAX, "usage: rota-samples make|show" };
    if (argc == 2 && text_equal(argv[1], "make")) {
        vector_each (subject, &subjects)
            make(subject);
    } else if (argc != 2 || !text_equal(argv[1], "show") || !show_all(&subjects, &err)) {
        fprintf(stderr, "%s\n", err.text);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
