#include "core/planner/timeline.h"

#include "base/number.h"

#include <string.h>

struct span span_of(int64_t from_ms, int64_t length_s)
{
    return (struct span){ from_ms, from_ms + 1000 * length_s };
}

/* Returns how many levels begin at or before the moment. */
static size_t count_begun(const struct timeline *timeline, int64_t at_ms)
{
    size_t low = 0, high = timeline->levels.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (timeline->levels.items[middle].from_ms <= at_ms)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t taken_before(const struct timeline *timeline, size_t index)
{
    return index ? timeline->levels.items[index - 1].taken : 0;
}

/* Returns the index of the level that begins exactly at the moment, and inserts that level if there is
 * none. */
static size_t split(struct timeline *timeline, int64_t at_ms)
{
    size_t index = count_begun(timeline, at_ms);
    if (index && timeline->levels.items[index - 1].from_ms == at_ms)
        return index - 1;
    struct level level = { at_ms, taken_before(timeline, index) };
    vector_push(&timeline->levels, level);
    struct level *at = &timeline->levels.items[index];
    memmove(at + 1, at, (timeline->levels.count - 1 - index) * sizeof level);
    *at = level;
    return index;
}

static void merge(struct timeline *timeline, size_t index)
{
    struct level *at = &timeline->levels.items[index];
    if (at->taken == taken_before(timeline, index))
        memmove(at, at + 1, (--timeline->levels.count - index) * sizeof *at);
}

void timeline_change(struct timeline *timeline, struct span span, uint64_t amount, bool taken)
{
    if (!amount || span.from_ms >= span.until_ms)
        return;
    size_t first = split(timeline, span.from_ms), end = split(timeline, span.until_ms);
    for (size_t i = first; i < end; i++)
        timeline->levels.items[i].taken += taken ? amount : -amount;
    merge(timeline, end);
    merge(timeline, first);
}

uint64_t timeline_peak(const struct timeline *timeline, struct span span)
{
    size_t i = count_begun(timeline, span.from_ms);
    uint64_t peak = taken_before(timeline, i);
    for (; i < timeline->levels.count && timeline->levels.items[i].from_ms < span.until_ms; i++)
        peak = MAX(peak, timeline->levels.items[i].taken);
    return peak;
}

void timeline_free(struct timeline *timeline)
{
    vector_free(&timeline->levels);
}
