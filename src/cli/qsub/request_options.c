/* Parses the options that mean the same to Grid Engine and to PBS. */
#include "cli/qsub/request.h"

#include "cli/common/context.h"
#include "cli/common/lint.h"

#include <string.h>
#include <time.h>

static struct qsub_request *request_of(const struct option_call *call)
{
    return call->target;
}

static bool expected(const struct option_call *call, const char *what, struct error *err)
{
    const char letter[] = { call->option->letter, '\0' };
    return error_set(err, ERR_SYNTAX, "invalid option argument \"-%s %.60s\"; give %s",
                     text_or(call->option->name, letter), call->value, what);
}

bool qsub_read_yes(const struct option_call *call, bool *yes, struct error *err)
{
    *yes = text_equal_nocase(call->value, "y") || text_equal_nocase(call->value, "yes");
    return *yes || text_equal_nocase(call->value, "n") || text_equal_nocase(call->value, "no") ||
           expected(call, "y or n", err);
}

/* Takes one item of the list at *cursor. A value in quotes may hold commas. */
static const char *next_variable(struct arena *arena, const char **cursor)
{
    const char *start = *cursor + strspn(*cursor, " "), *value = start + strcspn(start, "=,");
    const char *closing =
        *value == '=' && (value[1] == '"' || value[1] == '\'') ? strchr(value + 2, value[1]) : NULL;
    bool quoted = closing && (!closing[1] || closing[1] == ',');
    const char *end = quoted ? closing + 1 : value + strcspn(value, ",");
    *cursor = end + (*end == ',');
    if (quoted)
        return arena_printf(arena, "%.*s=%.*s", (int)(value - start), start, (int)(closing - value - 2),
                            value + 2);
    return arena_copy(arena, start, (size_t)(end - start));
}

bool qsub_set_variables(const struct option_call *call, struct error *err)
{
    string_vector *variables = &request_of(call)->variables, items = { 0 };
    for (const char *at = call->value; *at;) {
        const char *item = next_variable(call->arena, &at);
        if (*item == '=')
            return expected(call, "NAME or NAME=VALUE, with commas between them", err);
        if (strchr(item, '='))
            environment_put(call->arena, variables, item);
        else
            environment_inherit(call->arena, variables, item);
        arena_push(call->arena, &items, item);
    }
    lint_variables(call->arena, "-v", &items, &request_of(call)->warnings);
    return true;
}

/* Takes two digits from the end of the first *length bytes. */
static int take_pair(const char *digits, size_t *length)
{
    *length -= 2;
    return (digits[*length] - '0') * 10 + digits[*length + 1] - '0';
}

bool qsub_read_time(const struct option_call *call, struct maybe *when_ms, struct error *err)
{
    const char *text = call->value;
    size_t length = strspn(text, "0123456789"), given = length;
    uint32_t seconds = 0;
    bool readable = length % 2 == 0 && length >= 4 && length <= 12 &&
                    (!text[length] || (text[length] == '.' && number_parse_u32(text + length + 1, &seconds)));
    time_t now = time(NULL);
    struct tm date;
    localtime_r(&now, &date);
    if (readable) {
        date.tm_min = take_pair(text, &length);
        date.tm_hour = take_pair(text, &length);
        date.tm_mday = length ? take_pair(text, &length) : date.tm_mday;
        date.tm_mon = length ? take_pair(text, &length) - 1 : date.tm_mon;
        date.tm_year = length ? take_pair(text, &length) + 100 : date.tm_year;
        date.tm_year += length ? (take_pair(text, &length) - 20) * 100 : 0;
    }
    if (!readable || seconds > 61 || date.tm_min > 59 || date.tm_hour > 23 || date.tm_mday < 1 ||
        date.tm_mday > 31 || date.tm_mon < 0 || date.tm_mon > 11)
        return expected(call, "a time as [[CC]YY]MMDDhhmm[.SS]", err);
    date.tm_sec = (int)seconds;
    date.tm_isdst = -1;
    /* If only a time of day or a day of the month was given, and it has passed, the next such time is
     * meant. */
    if (mktime(&(struct tm){ date.tm_sec, date.tm_min, date.tm_hour, date.tm_mday, date.tm_mon, date.tm_year,
                             .tm_isdst = -1 }) < now) {
        date.tm_mday += given == strlen("hhmm");
        date.tm_mon += given == strlen("DDhhmm");
    }
    *when_ms = maybe_of(MAX((int64_t)mktime(&date), 0) * 1000);
    return true;
}

bool qsub_set_start_time(const struct option_call *call, struct error *err)
{
    return qsub_read_time(call, &request_of(call)->submission.spec.begin_ms, err);
}

bool qsub_set_priority(const struct option_call *call, struct error *err)
{
    struct qsub_request *request = request_of(call);
    int64_t priority;
    if (!number_parse_i64(call->value, &priority) || priority < -1024 || priority > 1024)
        return expected(call, "a priority from -1023 to 1024", err);
    request->qsub.priority = (int32_t)priority;
    /* In PBS anyone may ask for a high priority, which ranks only that user's own jobs. In rota only
     * operators may raise a priority. */
    bool for_operators = priority > 0 && request->qsub.dialect == DIALECT_PBS;
    request->submission.spec.nice = for_operators ? 0 : (int32_t)-priority;
    if (for_operators)
        arena_push(call->arena, &request->warnings,
                   "-p above 0 has no effect: lower that of your other jobs");
    return true;
}

bool qsub_set_rerun(const struct option_call *call, struct error *err)
{
    bool yes;
    if (!qsub_read_yes(call, &yes, err))
        return false;
    request_of(call)->submission.spec.requeue = maybe_of(yes);
    return true;
}

bool qsub_set_mail_events(const struct option_call *call, struct error *err)
{
    const char *letters = call->value;
    if (!*letters || letters[strspn(letters, "abesnjfp,")])
        return expected(call, "n, or some of b (begin), e (end) and a (abort)", err);
    request_of(call)->submission.spec.mail_events = (strchr(letters, 'b') ? MAIL_BEGIN : 0) |
                                                    (strchr(letters, 'e') ? MAIL_END : 0) |
                                                    (strpbrk(letters, "af") ? MAIL_FAIL | MAIL_REQUEUE : 0) |
                                                    (strchr(letters, 'j') ? MAIL_ARRAY_TASKS : 0);
    return true;
}

/* Both dialects allow a list with a shell for each host, as "host:/bin/sh" or "/bin/sh@host". The first
 * shell is used on all hosts. */
bool qsub_set_shell(const struct option_call *call, struct error *err)
{
    const char *path = text_or(strchr(call->value, '/'), call->value);
    path = arena_copy(call->arena, path, strcspn(path, ",@"));
    if (!*path)
        return expected(call, "the path of an interpreter", err);
    request_of(call)->qsub.shell = *path == '/' ? path : arena_printf(call->arena, "/bin/%s", path);
    return true;
}

void qsub_put_setting(struct arena *arena, string_vector *settings, const char *setting)
{
    size_t length = strcspn(setting, "=");
    string_vector kept = { 0 };
    vector_each (earlier, settings) {
        if (strcspn(*earlier, "=") != length || strncmp(*earlier, setting, length) != 0)
            arena_push(arena, &kept, *earlier);
    }
    arena_push(arena, &kept, setting);
    *settings = kept;
}
