/* sampler.h: making records that have a value in every field, for the tests of the schema and for the
 * fixtures in tests/formats. */
#pragma once

#include "base/text.h"
#include "wire/codec.h"

/* These are the codecs of the records that are neither messages nor entries. */
static const struct codec *const stored_codecs[] = {
    &job_codec,      &array_codec,        &node_codec,       &partition_command_codec, &job_context_codec,
    &job_step_codec, &usage_series_codec, &event_list_codec, &step_ticket_codec,
};

struct sampler {
    struct arena *arena;
    uint32_t list_length; /* Each vector of records gets this many items. */
    bool hollow;          /* Texts, bytes and optional numbers are present, but empty or 0. */
    bool abridges;        /* A nested record of a type that was filled before gets only its first field. */
    string_vector filled;
};

static void sample_fill(struct sampler *sampler, const struct record_type *type, char *record, uint32_t base,
                        bool is_nested);

/* Numbers differ from field to field, and need their type's sign and width. */
static void sample_fill_field(struct sampler *sampler, const struct record_field *field, uint32_t base,
                              uint32_t place, void *value)
{
    struct arena *arena = sampler->arena;
    const uint32_t narrow = base + place;
    const int64_t wide = INT64_C(10000000000) + narrow;
    switch (field->kind) {
    case FIELD_BOOL:
        *(bool *)value = true;
        break;
    case FIELD_U32:
        *(uint32_t *)value = narrow;
        break;
    case FIELD_I32:
        *(int32_t *)value = -(int32_t)narrow;
        break;
    case FIELD_U64:
        *(uint64_t *)value = wide;
        break;
    case FIELD_I64:
        *(int64_t *)value = -wide;
        break;
    case FIELD_MAYBE:
        *(struct maybe *)value = maybe_of(sampler->hollow ? 0 : -wide);
        break;
    case FIELD_TEXT:
        *(const char **)value = sampler->hollow ? "" : field->name;
        break;
    case FIELD_BYTES:
        *(struct bytes *)value = (struct bytes){ "\0\xff", sampler->hollow ? 0 : 2 };
        break;
    case FIELD_TEXTS:
        arena_push(arena, (string_vector *)value, field->name);
        arena_push(arena, (string_vector *)value, "");
        break;
    case FIELD_U32S:
        arena_push(arena, (u32_vector *)value, narrow);
        arena_push(arena, (u32_vector *)value, UINT32_MAX);
        break;
    case FIELD_U64S:
        arena_push(arena, (u64_vector *)value, narrow);
        arena_push(arena, (u64_vector *)value, UINT64_MAX);
        break;
    case FIELD_RECORD:
        sample_fill(sampler, field->type, value, base, true);
        break;
    case FIELD_POINTER:
        *(void **)value = arena_alloc(arena, field->type->size);
        sample_fill(sampler, field->type, *(void **)value, base, true);
        break;
    case FIELD_RECORDS: {
        uint32_t count = sampler->list_length;
        char *items = arena_alloc(arena, count * field->type->size);
        for (uint32_t i = 0; i < count; i++)
            sample_fill(sampler, field->type, items + i * field->type->size, base + i, true);
        *(struct any_vector *)value = (struct any_vector){ items, count, count };
        break;
    }
    }
}

static void sample_fill(struct sampler *sampler, const struct record_type *type, char *record, uint32_t base,
                        bool is_nested)
{
    bool is_brief = sampler->abridges && is_nested && strings_contain(&sampler->filled, type->name);
    arena_push(sampler->arena, &sampler->filled, type->name);
    for (uint32_t i = 0; i < type->field_count && !(is_brief && i); i++)
        sample_fill_field(sampler, &type->fields[i], base, i + 1, record + type->fields[i].offset);
}

/* Returns a record in the sampler's arena, whose numbers count up from `base`. */
static void *sample_make(struct sampler *sampler, const struct record_type *type, uint32_t base)
{
    char *record = arena_alloc(sampler->arena, type->size);
    sample_fill(sampler, type, record, base, false);
    return record;
}
