#include "base/pattern.h"

#include <fnmatch.h>
#include <string.h>

enum {
    MAX_BYTES = 4096,
    MAX_DEPTH = 32,
};

/* A group is the state of one level of parentheses. It consists of alternatives joined by '|', each of which
 * consists of factors joined by '&'. */
struct group {
    bool earlier_alternative, factors;
    bool negated; /* The next factor is negated. */
};

static void add_factor(struct group *group, bool matches)
{
    group->factors &= matches != group->negated;
    group->negated = false;
}

/* Matches one wildcard word, and moves past it. A '!' inside brackets belongs to the word. */
static bool match_word(const char **at, const char *text)
{
    char word[MAX_BYTES + 1];
    size_t length = strcspn(*at, "&|() ");
    memcpy(word, *at, length);
    word[length] = '\0';
    *at += length;
    return fnmatch(word, text, 0) == 0;
}

/* Returns false if the pattern is malformed. */
static bool evaluate(const char *at, const char *text, bool *matches)
{
    struct group groups[MAX_DEPTH] = { { .factors = true } }, *group = groups;
    bool wants_factor = true;
    if (strlen(at) > MAX_BYTES)
        return false;
    while (*(at += strspn(at, " "))) {
        if (wants_factor == (strchr("&|)", *at) != NULL))
            return false;
        if (!strchr("!(&|)", *at)) {
            add_factor(group, match_word(&at, text));
            wants_factor = false;
            continue;
        }
        char symbol = *at++;
        if ((symbol == '(' && group == groups + MAX_DEPTH - 1) || (symbol == ')' && group == groups))
            return false;
        if (symbol == '!') {
            group->negated = !group->negated;
        } else if (symbol == '(') {
            *++group = (struct group){ .factors = true };
        } else if (symbol == ')') {
            add_factor(group - 1, group->earlier_alternative || group->factors);
            group--;
        } else if (symbol == '|') {
            *group = (struct group){ group->earlier_alternative || group->factors, .factors = true };
        }
        wants_factor = symbol != ')';
    }
    *matches = group->earlier_alternative || group->factors;
    return !wants_factor && group == groups;
}

bool pattern_check(const char *pattern, struct error *err)
{
    return evaluate(pattern, "", &(bool){ false }) ||
           error_set(err, ERR_SYNTAX, "cannot read the pattern \"%.80s\"; write it as a*, a|b or !(a|b)",
                     pattern);
}

bool pattern_matches(const char *pattern, const char *text)
{
    bool matches = false;
    return evaluate(pattern, text, &matches) && matches;
}

bool pattern_is_literal(const char *pattern)
{
    return !strpbrk(pattern, "*?[!&|()");
}
