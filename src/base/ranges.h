/* ranges.h: a set of task ids held as evenly spaced runs, so "1-1000000:2" costs one entry. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

struct range {
    uint32_t first, last, step;
};

/* A zeroed set is empty. Runs are in order and never interleave; change them only through this header. */
struct ranges {
    VECTOR(struct range) runs;
};

#define AUTO_RANGES CLEANUP(ranges_free)
#define RANGES_MAX_ID 4000000U
/* Declares `id`, each member of one run in turn. */
#define range_each(id, range) for (uint32_t id = (range)->first; id <= (range)->last; id += (range)->step)

/* Adds "1-9:2,40" to the set, which the caller frees whatever the result. */
bool ranges_parse(struct ranges *set, const char *text, struct error *err);
/* Compact text that ranges_parse reads back. */
void ranges_format(const struct ranges *set, struct buffer *out);
const char *ranges_text(struct arena *arena, const struct ranges *set); /* The same, as a string. */
/* For people: a step appears only where the whole set has one. */
void ranges_format_plain(const struct ranges *set, struct buffer *out);

bool ranges_empty(const struct ranges *set);
uint32_t ranges_count(const struct ranges *set);
/* The set must not be empty. */
uint32_t ranges_first(const struct ranges *set);
uint32_t ranges_last(const struct ranges *set);
bool ranges_contain(const struct ranges *set, uint32_t id);
bool ranges_overlap(const struct ranges *a, const struct ranges *b);

void ranges_add(struct ranges *set, uint32_t id);
void ranges_add_all(struct ranges *set, const struct ranges *other);
bool ranges_remove(struct ranges *set, uint32_t id); /* False if it was not there. */
/* Moves the ids that are also in `wanted` out of `set`, and returns them. */
struct ranges ranges_extract(struct ranges *set, const struct ranges *wanted);
void ranges_free(struct ranges *set);
