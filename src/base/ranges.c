#include "base/ranges.h"

#include "base/number.h"

#include <string.h>

/* Up to this many ids are added or removed one by one. More than that cost less if the set is rebuilt. */
enum {
    FEW_IDS = 64
};

static uint32_t range_count(const struct range *range)
{
    return (range->last - range->first) / range->step + 1;
}

/* Returns the index of the first range that ends at or after `id`. */
static size_t locate(const struct ranges *set, uint32_t id)
{
    size_t low = 0, high = set->runs.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (set->runs.items[middle].last < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert_range(struct ranges *set, size_t index, struct range range)
{
    vector_push(&set->runs, range);
    struct range *at = &set->runs.items[index];
    memmove(at + 1, at, (set->runs.count - 1 - index) * sizeof range);
    *at = range;
}

static void delete_range(struct ranges *set, size_t index)
{
    struct range *at = &set->runs.items[index];
    memmove(at, at + 1, (--set->runs.count - index) * sizeof *at);
}

/* Joins the range at `index` to the previous range, if together they are evenly spaced. */
static void join_backwards(struct ranges *set, size_t index)
{
    if (index == 0 || index >= set->runs.count)
        return;
    struct range *left = &set->runs.items[index - 1], *right = left + 1;
    uint32_t gap = right->first - left->last;
    if ((range_count(left) == 1 || left->step == gap) && (range_count(right) == 1 || right->step == gap)) {
        *left = (struct range){ left->first, right->last, gap };
        delete_range(set, index);
    }
}

/* If a range spans `id`, splits that range in two and drops `id`. Returns the index of the first range after
 * `id`. */
static size_t open_gap(struct ranges *set, uint32_t id)
{
    size_t index = locate(set, id);
    if (index >= set->runs.count || set->runs.items[index].first > id)
        return index;
    struct range range = set->runs.items[index];
    delete_range(set, index);
    if (id > range.first) {
        uint32_t below = range.first + (id - 1 - range.first) / range.step * range.step;
        insert_range(set, index++, (struct range){ range.first, below, range.step });
    }
    if (id < range.last) {
        uint32_t above = range.last - (range.last - id - 1) / range.step * range.step;
        insert_range(set, index, (struct range){ above, range.last, range.step });
    }
    return index;
}

/* The pieces of a split range may now fit their outer neighbours. If they were left apart, they would pile up
 * as an array's tasks end out of order. */
static void join_around(struct ranges *set, size_t index)
{
    for (size_t at = index + 2; at > 0 && at + 1 >= index; at--)
        join_backwards(set, at);
}

void ranges_add(struct ranges *set, uint32_t id)
{
    if (ranges_contain(set, id))
        return;
    size_t index = open_gap(set, id);
    insert_range(set, index, (struct range){ id, id, 1 });
    set->count++;
    join_around(set, index);
}

/* Adds a range that lies beyond every id in the set. */
static void append_range(struct ranges *set, struct range range)
{
    vector_push(&set->runs, range);
    set->count += range_count(&range);
    join_backwards(set, set->runs.count - 1);
}

/* Rebuilds the set through a bitmap, which keeps the work linear. */
static void merge_ranges(struct ranges *set, const struct range *list, size_t count)
{
    uint32_t highest = ranges_last(set);
    for (size_t i = 0; i < count; i++) {
        highest = MAX(highest, list[i].last);
        vector_push(&set->runs, list[i]);
    }
    AUTO_FREE uint64_t *present = xcalloc(highest / 64 + 1, sizeof *present);
    vector_each (range, &set->runs) {
        range_each (id, range)
            present[id / 64] |= UINT64_C(1) << id % 64;
    }
    set->runs.count = set->count = 0;
    for (uint32_t word = 0; word <= highest / 64; word++) {
        for (uint64_t bits = present[word]; bits; bits &= bits - 1) {
            uint32_t id = 64 * word + (uint32_t)__builtin_ctzll(bits);
            append_range(set, (struct range){ id, id, 1 });
        }
    }
}

/* Adds ranges that come in any order. */
static void add_ranges(struct ranges *set, const struct range *list, size_t count)
{
    size_t done = 0;
    for (; done < count && (ranges_empty(set) || list[done].first > ranges_last(set)); done++)
        append_range(set, list[done]);
    uint64_t ids_left = 0;
    for (size_t i = done; i < count; i++)
        ids_left += range_count(&list[i]);
    if (ids_left > FEW_IDS) {
        merge_ranges(set, list + done, count - done);
        return;
    }
    for (; done < count; done++) {
        range_each (id, &list[done])
            ranges_add(set, id);
    }
}

void ranges_add_all(struct ranges *set, const struct ranges *other)
{
    add_ranges(set, other->runs.items, other->runs.count);
}

bool ranges_remove(struct ranges *set, uint32_t id)
{
    if (!ranges_contain(set, id))
        return false;
    join_around(set, open_gap(set, id));
    set->count--;
    return true;
}

struct ranges ranges_extract(struct ranges *set, const struct ranges *wanted)
{
    struct ranges taken = { 0 }, kept = { 0 };
    if (MIN(set->count, wanted->count) <= FEW_IDS) {
        taken = ranges_common(set, wanted);
        vector_each (range, &taken.runs) {
            range_each (id, range)
                ranges_remove(set, id);
        }
        return taken;
    }
    vector_each (range, &set->runs) {
        range_each (id, range)
            append_range(ranges_contain(wanted, id) ? &taken : &kept, (struct range){ id, id, 1 });
    }
    ranges_free(set);
    *set = kept;
    return taken;
}

static bool scan_range(const char **cursor, struct range *range)
{
    uint64_t first, last, step = 1;
    if (!number_scan(cursor, RANGES_MAX_ID, &first))
        return false;
    last = first;
    if (**cursor == '-') {
        ++*cursor;
        if (!number_scan(cursor, RANGES_MAX_ID, &last) || last < first)
            return false;
        if (**cursor == ':' && (++*cursor, !number_scan(cursor, RANGES_MAX_ID, &step) || !step))
            return false;
    }
    *range = (struct range){ (uint32_t)first, (uint32_t)(last - (last - first) % step), (uint32_t)step };
    return true;
}

bool ranges_parse(struct ranges *set, const char *text, struct error *err)
{
    VECTOR(struct range) list = { 0 };
    AUTO_ARENA struct arena arena = { 0 };
    uint64_t named = 0;
    for (const char *at = text;; at++) {
        struct range range;
        if (!scan_range(&at, &range) || (*at && *at != ','))
            return error_set(
                err, ERR_SYNTAX,
                "cannot read the indices \"%.60s\"; write rising numbers from 0 to %u, as in 1-9:2,40", text,
                RANGES_MAX_ID);
        named += range_count(&range);
        if (named > 2 * (uint64_t)RANGES_MAX_ID)
            return error_set(err, ERR_TOO_LARGE, "the indices \"%.60s\" overlap heavily; name each once",
                             text);
        arena_push(&arena, &list, range);
        if (!*at)
            break;
    }
    add_ranges(set, list.items, list.count);
    return true;
}

void ranges_parse_stored(struct ranges *set, const char *text)
{
    if (text && *text)
        ranges_parse(set, text, &(struct error){ 0 });
}

static void format_range(const struct range *range, bool first, struct buffer *out)
{
    buffer_printf(out, "%s%u", first ? "" : ",", range->first);
    if (range_count(range) == 2 && range->step > 1)
        buffer_printf(out, ",%u", range->last);
    else if (range_count(range) > 1)
        buffer_printf(out, "-%u", range->last);
    if (range_count(range) > 2 && range->step > 1)
        buffer_printf(out, ":%u", range->step);
}

void ranges_format(const struct ranges *set, struct buffer *out)
{
    vector_each (range, &set->runs)
        format_range(range, range == set->runs.items, out);
}

const char *ranges_text(struct arena *arena, const struct ranges *set)
{
    AUTO_BUFFER struct buffer text = { 0 };
    ranges_format(set, &text);
    return arena_strdup(arena, buffer_text(&text));
}

void ranges_format_plain(const struct ranges *set, struct buffer *out)
{
    if (set->runs.count <= 1) {
        ranges_format(set, out);
        return;
    }
    size_t start = out->size;
    struct range open = { ranges_first(set), ranges_first(set), 1 };
    vector_each (range, &set->runs) {
        range_each (id, range) {
            if (id > open.last + 1) {
                format_range(&open, out->size == start, out);
                open.first = id;
            }
            open.last = id;
        }
    }
    format_range(&open, out->size == start, out);
}

bool ranges_empty(const struct ranges *set)
{
    return set->runs.count == 0;
}

uint32_t ranges_count(const struct ranges *set)
{
    return set->count;
}

uint32_t ranges_first(const struct ranges *set)
{
    return set->runs.items[0].first;
}

uint32_t ranges_last(const struct ranges *set)
{
    return set->runs.items[set->runs.count - 1].last;
}

bool ranges_contain(const struct ranges *set, uint32_t id)
{
    size_t index = locate(set, id);
    if (index >= set->runs.count)
        return false;
    const struct range *range = &set->runs.items[index];
    return id >= range->first && (id - range->first) % range->step == 0;
}

bool ranges_overlap(const struct ranges *a, const struct ranges *b)
{
    bool a_smaller = ranges_count(a) < ranges_count(b);
    const struct ranges *small = a_smaller ? a : b, *large = a_smaller ? b : a;
    vector_each (range, &small->runs) {
        range_each (id, range) {
            if (ranges_contain(large, id))
                return true;
        }
    }
    return false;
}

struct ranges ranges_common(const struct ranges *a, const struct ranges *b)
{
    const struct ranges *small = a->count < b->count ? a : b, *large = small == a ? b : a;
    struct ranges common = { 0 };
    vector_each (range, &small->runs) {
        range_each (id, range) {
            if (ranges_contain(large, id))
                append_range(&common, (struct range){ id, id, 1 });
        }
    }
    return common;
}

void ranges_free(struct ranges *set)
{
    vector_free(&set->runs);
    set->count = 0;
}
