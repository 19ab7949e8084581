#include "base/hostlist.h"

#include "base/number.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_DIGITS = 18, /* A longer number would overflow. */
    MAX_NAME_BYTES = 255,
    MAX_BRACKETS = 8, /* Every bracket of a pattern is read again for each of its names. */
};

static const char separators[] = ", \t\r\n";

struct expansion {
    struct arena *arena;
    string_vector *names;
    const char *end; /* This is where the pattern ends, once a name has been made. */
    char name[MAX_NAME_BYTES + MAX_DIGITS + 2];
};

static bool expand_rest(struct expansion *expansion, const char *at, size_t length, int brackets);

/* `at` points just after the opening bracket. The first `length` bytes of the name have been made. */
static bool expand_bracket(struct expansion *expansion, const char *at, size_t length, int brackets)
{
    const char *close = at + strspn(at, "0123456789,-");
    if (*close != ']' || brackets > MAX_BRACKETS)
        return false;
    do {
        const char *digits = at;
        uint64_t first, last;
        if (!number_scan(&at, INT64_MAX, &first))
            return false;
        int width = (int)(at - digits);
        last = first;
        if (*at == '-' && (at++, !number_scan(&at, INT64_MAX, &last)))
            return false;
        if (last < first || width > MAX_DIGITS || last - first >= HOSTLIST_MAX_NAMES)
            return false;
        for (uint64_t number = first; number <= last; number++) {
            int added = snprintf(expansion->name + length, sizeof expansion->name - length, "%0*" PRIu64,
                                 width, number);
            if (!expand_rest(expansion, close + 1, length + (size_t)added, brackets))
                return false;
        }
    } while (*at++ == ',');
    return at == close + 1;
}

/* Each name is made in place and copied once, so that a pattern costs no more memory than its names. */
static bool expand_rest(struct expansion *expansion, const char *at, size_t length, int brackets)
{
    size_t plain = strcspn(at, "[], \t\r\n");
    if (length + plain > MAX_NAME_BYTES || at[plain] == ']' || expansion->names->count >= HOSTLIST_MAX_NAMES)
        return false;
    memcpy(expansion->name + length, at, plain);
    if (at[plain] == '[')
        return expand_bracket(expansion, at + plain + 1, length + plain, brackets + 1);
    arena_push(expansion->arena, expansion->names,
               arena_copy(expansion->arena, expansion->name, length + plain));
    expansion->end = at + plain;
    return true;
}

bool hostlist_expand(struct arena *arena, const char *text, string_vector *names, struct error *err)
{
    struct expansion expansion = { arena, names };
    for (const char *at = text; *(at += strspn(at, separators)); at = expansion.end) {
        if (!expand_rest(&expansion, at, 0, 0))
            return error_set(
                err, ERR_SYNTAX,
                "cannot read the host list \"%.80s\"; write up to %d names, as in n[1-3,7],login", text,
                HOSTLIST_MAX_NAMES);
    }
    return true;
}

/* These are the parts of a name that is split before its final number. */
struct numbered {
    size_t stem_length;
    int width; /* The count of digits, which is 0 if the name does not end in a number. */
    uint64_t number;
};

static struct numbered split_number(const char *name)
{
    struct numbered parts = { .stem_length = strlen(name) };
    while (parts.stem_length && parts.width < MAX_DIGITS &&
           isdigit((unsigned char)name[parts.stem_length - 1])) {
        parts.stem_length--;
        parts.width++;
    }
    number_parse_u64(name + parts.stem_length, &parts.number);
    return parts;
}

static bool same_stem(const char *a, const char *b)
{
    struct numbered left = split_number(a), right = split_number(b);
    return left.width && right.width && left.stem_length == right.stem_length &&
           memcmp(a, b, left.stem_length) == 0;
}

/* Whether `name` comes `distance` places after `first` in a range. A range pads its numbers to the width of
 * the first. */
static bool continues(const char *first, const char *name, size_t distance)
{
    struct numbered start = split_number(first), next = split_number(name);
    bool padded = name[next.stem_length] == '0';
    return next.number == start.number + distance &&
           (next.width == start.width || (next.width > start.width && !padded));
}

static void fold_group(const char *const *names, size_t count, struct buffer *out)
{
    size_t stem_length = split_number(names[0]).stem_length;
    buffer_append(out, names[0], stem_length);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && continues(names[first], names[end], end - first);)
            end++;
        buffer_printf(out, "%c%s", first ? ',' : '[', names[first] + stem_length);
        if (end > first + 1)
            buffer_printf(out, "-%s", names[end - 1] + stem_length);
    }
    buffer_add(out, "]");
}

void hostlist_fold(const string_vector *names, struct buffer *out)
{
    for (size_t first = 0, end; first < names->count; first = end) {
        for (end = first + 1; end < names->count && same_stem(names->items[first], names->items[end]);)
            end++;
        buffer_add(out, first ? "," : "");
        if (end == first + 1)
            buffer_add(out, names->items[first]);
        else
            fold_group(names->items + first, end - first, out);
    }
}

int hostlist_compare(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    while (*a && *b) {
        size_t left = strspn(a, digits), right = strspn(b, digits);
        if (left && right && left != right)
            return COMPARE(left, right);
        size_t length = left && right ? left : 1;
        int order = memcmp(a, b, length);
        if (order)
            return order;
        a += length;
        b += length;
    }
    return COMPARE(*a != 0, *b != 0);
}

static int compare_indirect(const void *a, const void *b)
{
    return hostlist_compare(*(const char *const *)a, *(const char *const *)b);
}

void hostlist_sort_unique(string_vector *names)
{
    vector_sort(names, compare_indirect);
    size_t kept = 0;
    vector_each (name, names) {
        if (!kept || strcmp(names->items[kept - 1], *name) != 0)
            names->items[kept++] = *name;
    }
    names->count = kept;
}
