/* ranges.h: a set of array task ids, held as ranges of evenly spaced ids, so that "1-1000000:2" costs one
 * entry. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/vector.h"

struct range {
    uint32_t first, last, step;
};

/* A zeroed set is empty. The ranges are sorted and never interleave, so change them only through this
 * header's functions. */
struct ranges {
    VECTOR(struct range) runs;
    uint32_t count; /* How many ids the runs hold. */
};

#define AUTO_RANGES CLEANUP(ranges_free)
#define RANGES_MAX_ID 4000000U
/* Loops over the members of one range, declaring `id`. */
#define range_each(id, range) for (uint32_t id = (range)->first; id <= (range)->last; id += (range)->step)

/* Adds the ids in text such as "1-9:2,40" to the set. The caller must free the set even if this fails. */
bool ranges_parse(struct ranges *set, const char *text, struct error *err);
/* The same for text that ranges_format wrote, which may be empty or NULL. */
void ranges_parse_stored(struct ranges *set, const char *text);
/* Appends compact text that ranges_parse can read back. */
void ranges_format(const struct ranges *set, struct buffer *out);
/* Returns the text of ranges_format as a string. */
const char *ranges_text(struct arena *arena, const struct ranges *set);
/* Appends text for people to read, in which ":STEP" appears only if the whole set is one range. */
void ranges_format_plain(const struct ranges *set, struct buffer *out);

bool ranges_empty(const struct ranges *set);
uint32_t ranges_count(const struct ranges *set);
/* For these two, the set must not be empty. */
uint32_t ranges_first(const struct ranges *set);
uint32_t ranges_last(const struct ranges *set);
bool ranges_contain(const struct ranges *set, uint32_t id);
bool ranges_overlap(const struct ranges *a, const struct ranges *b);
/* Returns the ids that are in both sets, at a cost that follows the smaller set. */
struct ranges ranges_common(const struct ranges *a, const struct ranges *b);

void ranges_add(struct ranges *set, uint32_t id);
void ranges_add_all(struct ranges *set, const struct ranges *other);
bool ranges_remove(struct ranges *set, uint32_t id); /* Returns false if the id was not in the set. */
/* Moves the ids that are also in `wanted` out of `set`, and returns them. */
struct ranges ranges_extract(struct ranges *set, const struct ranges *wanted);
void ranges_free(struct ranges *set);
