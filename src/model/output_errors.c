/* The cause is sought in the last cluster of errors, because a program has survived the errors before it. In
 * that cluster, a single program's last error is the one that ended it. Among several ranks the earliest
 * error is the cause, and the rest follow from it. */
#include "model/output_errors.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_LINE_BYTES = 500,
    TAB_COLUMNS = 4,
    MAX_LINES_AFTER_CAUSE = 2,
    MAX_LABEL_OFFSET = 48, /* A date may come before a rank's label. */
    /* The next three are counts of ordinary lines. */
    CLUSTER_GAP = 30,
    MINOR_REACH = 8,
    FATAL_REACH = 300,
};

RECORD_TYPE(output_errors, FIELD(output_errors, cause), FIELD(output_errors, context),
            FIELD(output_errors, cause_is_old), FIELD(output_errors, setup), FIELD(output_errors, last_line),
            FIELD(output_errors, cause_is_beside_script), FIELD(output_errors, setup_is_beside_script),
            FIELD(output_errors, cause_is_doubtful), FIELD(output_errors, path));

/* The severities are in rising order of how well a line explains a failure. */
enum severity {
    SEVERITY_NONE,
    SEVERITY_EFFECT,
    SEVERITY_MINOR,
    SEVERITY_FATAL,
};

struct line {
    const char *text, *message; /* The message is what follows the labels. */
    struct maybe task, rank;    /* These are the labels of `srun --label` and of PyTorch. */
    const struct known_error *known;
    enum severity severity;
    bool ends_traceback;
    size_t position; /* How many ordinary lines come before this one. */
    size_t distance; /* How many come after it, up to the end or to a launcher's report. */
};

typedef VECTOR(struct line) line_vector;

struct scan {
    struct error_search search;
    line_vector lines;
    size_t position, open_tracebacks;
    struct line *last_exception;
    enum {
        NEXT_STANDS_ALONE,
        NEXT_IS_IGNORED, /* Python has said that it ignores the next exception. */
        NEXT_REPLACES,   /* The next exception was raised while the last one was handled. */
        NEXT_WRAPS,      /* The last exception is the direct cause of the next. */
    } next_exception;
    bool has_launcher, awaits_root_rank;
    struct maybe root_rank; /* The rank that torchrun saw fail first. */
};

/* Returns the end of the change of colour that begins here, or else `at`. */
static const char *skip_colour(const char *at, const char *end)
{
    if (end - at < 3 || at[0] != '\033' || at[1] != '[')
        return at;
    const char *last = at + 2;
    while (last < end - 1 && *last >= ' ' && *last <= '?')
        last++;
    /* gcc and grep follow each colour with a K, which erases the rest of the line. */
    return *last == 'm' || *last == 'K' ? last + 1 : at;
}

/* A carriage return starts its line again, as in a progress bar. A long line is cut between characters. */
static const char *as_shown(struct arena *arena, const char *start, const char *end)
{
    while (end > start && (end[-1] == '\r' || end[-1] == ' ' || end[-1] == '\t'))
        end--;
    const char *restart = end > start ? memrchr(start, '\r', (size_t)(end - start)) : NULL;
    char shown[MAX_LINE_BYTES + 2 * TAB_COLUMNS];
    size_t size = 0;
    for (const char *at = restart ? restart + 1 : start; at < end; at++) {
        const char *after = skip_colour(at, end);
        if (after != at) {
            at = after - 1;
            continue;
        }
        bool begins_character = ((unsigned char)*at & 0xc0) != 0x80;
        if (size >= MAX_LINE_BYTES + (begins_character ? 0 : 4))
            return arena_printf(arena, "%.*s...", (int)size, shown);
        do
            shown[size++] = (char)(*at == '\t' ? ' ' : *at ? *at : '?');
        while (*at == '\t' && size % TAB_COLUMNS);
    }
    return arena_copy(arena, shown, size);
}

static string_vector split_lines(struct arena *arena, struct bytes text)
{
    string_vector lines = { 0 };
    for (size_t start = 0; start < text.size;) {
        const char *newline = memchr(text.data + start, '\n', text.size - start);
        size_t end = newline ? (size_t)(newline - text.data) : text.size;
        const char *line = as_shown(arena, text.data + start, text.data + end);
        if (*line)
            arena_push(arena, &lines, line);
        start = end + 1;
    }
    return lines;
}

string_vector output_errors_last_lines(struct arena *arena, struct bytes text, size_t count)
{
    string_vector lines = split_lines(arena, text);
    if (lines.count <= count)
        return lines;
    return (string_vector){ lines.items + lines.count - count, count };
}

/* Reads a number and the `ending` that must follow it, and moves the line's message past both. */
static struct maybe read_label(struct line *line, const char *at, const char *ending)
{
    uint64_t number;
    if (!at || !number_scan(&at, UINT32_MAX, &number) || !(at = text_after(at, ending)))
        return (struct maybe){ 0 };
    line->message = at + (*at == ' ');
    return maybe_of((int64_t)number);
}

static struct line read_labels(const char *text)
{
    struct line line = { text, text };
    line.task = read_label(&line, text + strspn(text, " "), ": ");
    const char *label = strstr(line.message, "[rank");
    if (label && label - line.message <= MAX_LABEL_OFFSET)
        line.rank = read_label(&line, text_after(label, "[rank"), "]:");
    return line;
}

/* Returns whether the message begins with the name of a class, as the last line of a traceback does. */
static bool begins_with_class(const char *message)
{
    size_t size = 0;
    bool has_capital = false;
    for (; isalnum((unsigned char)message[size]) || message[size] == '_' || message[size] == '.'; size++)
        has_capital |= isupper((unsigned char)message[size]) || message[size] == '.';
    return has_capital &&
           (!message[size] || text_after(message + size, ": ") || text_equal(message + size, ":"));
}

static bool names_exception(const char *message)
{
    static const char *const endings[] = { "Error: ", "Exception: " };
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        const char *found = strstr(message, endings[i]);
        if (found && found > message && isalpha((unsigned char)found[-1]))
            return true;
    }
    return false;
}

/* Returns whether a logger's level, or the word "hint", comes before the first word that speaks of an error.
 */
static bool is_remark(const char *message)
{
    static const char levels[] = "DEBUG,INFO,WARN,WARNING,hint,Hint,HINT,note,Note,NOTE,warning";
    for (const char *at = message; *at;) {
        size_t size = 0;
        while (isalpha((unsigned char)at[size]) || at[size] == '_' || at[size] == '/')
            size++;
        struct short_text word = short_text_printf("%.*s", (int)size, at);
        if (strcasestr(word.text, "error") || strcasestr(word.text, "exception") ||
            strcasestr(word.text, "fatal"))
            return false;
        bool is_label = !islower((unsigned char)word.text[size > 1]) || at[size] == ':' || at[size] == ']';
        if (size && is_label && text_list_has(levels, word.text))
            return true;
        at += MAX(size, 1);
    }
    return false;
}

/* Returns whether the program says that it goes on in spite of the error. */
static bool is_survived(const char *message)
{
    static const char *const signs[] = { "retrying", "falling back", "skipping", "ignoring", "... ok" };
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strcasestr(message, signs[i]))
            return true;
    }
    return false;
}

static enum severity severity_of(const struct line *line)
{
    const struct known_error *known = line->known;
    if (known && known->kind <= KNOWN_EFFECT)
        return known->kind == KNOWN_EFFECT ? SEVERITY_EFFECT : SEVERITY_NONE;
    if (line->ends_traceback || (known && known->kind >= KNOWN_FATAL))
        return SEVERITY_FATAL;
    if (*line->message != ' ' && names_exception(line->message))
        return SEVERITY_FATAL;
    bool complains = strcasestr(line->message, "error:") || strcasestr(line->message, "fatal:");
    return known || (complains && *line->message != ' ') ? SEVERITY_MINOR : SEVERITY_NONE;
}

/* Of a chain of Python's exceptions, only one stays a candidate. */
static void follow_chain(struct scan *scan, struct line *line)
{
    struct line *last = scan->last_exception;
    bool adds_nothing = scan->next_exception == NEXT_WRAPS && last && last->known && !line->known;
    if (scan->next_exception == NEXT_IS_IGNORED || adds_nothing) {
        line->severity = SEVERITY_NONE;
    } else {
        if (last && scan->next_exception != NEXT_STANDS_ALONE && line->severity == SEVERITY_FATAL)
            last->severity = SEVERITY_NONE;
        scan->last_exception = line;
    }
    scan->next_exception = NEXT_STANDS_ALONE;
}

/* Returns true if the line only introduces a traceback, or is one of its frames. */
static bool read_traceback(struct scan *scan, const char *message)
{
    if (strstr(message, "Traceback (most recent call last)"))
        scan->open_tracebacks++;
    else if (text_after(message, "Exception ignored "))
        scan->next_exception = NEXT_IS_IGNORED;
    else if (text_after(message, "During handling of the above exception"))
        scan->next_exception = NEXT_REPLACES;
    else if (text_after(message, "The above exception was the direct cause"))
        scan->next_exception = NEXT_WRAPS;
    else
        return scan->open_tracebacks && *message == ' ';
    return true;
}

static void read_root_rank(struct scan *scan, const char *message)
{
    const char *field = text_after(message + strspn(message, " "), "rank ");
    if (strstr(message, "Root Cause (first observed failure)"))
        scan->awaits_root_rank = true;
    else if (field && scan->awaits_root_rank && !scan->root_rank.set)
        scan->root_rank = read_label(&(struct line){ 0 }, field + strspn(field, " :"), " ");
}

static void classify(struct scan *scan, struct line *line)
{
    line->position = scan->position;
    read_root_rank(scan, line->message);
    if (read_traceback(scan, line->message))
        return;
    line->known = known_errors_match(line->message);
    bool ends_python =
        scan->open_tracebacks && (begins_with_class(line->message) || names_exception(line->message));
    scan->open_tracebacks -= ends_python;
    line->ends_traceback = ends_python || text_after(line->message, "Exception in thread \"");
    line->severity = severity_of(line);
    /* A shell's complaint has no level, but the path of its script may look like one. */
    bool may_only_mention =
        line->severity && !line->ends_traceback && !(line->known && line->known->kind == KNOWN_SETUP);
    if (may_only_mention && (is_remark(line->message) || is_survived(line->message)))
        *line =
            (struct line){ line->text, line->message, line->task, line->rank, .position = line->position };
    if (ends_python)
        follow_chain(scan, line);
    scan->has_launcher |= line->known && line->known->kind == KNOWN_LAUNCHER;
    scan->position += !line->known && !line->severity && *line->message != ' ';
}

static void measure_distances(struct scan *scan)
{
    size_t end = scan->position;
    for (size_t i = scan->lines.count; i--;) {
        struct line *line = &scan->lines.items[i];
        if (line->known && line->known->kind == KNOWN_LAUNCHER)
            end = line->position;
        line->distance = end - line->position;
    }
}

static bool is_candidate(const struct scan *scan, const struct line *line, enum severity least)
{
    if (scan->search.has_succeeded)
        return line->ends_traceback && line->severity >= least;
    return line->severity >= least && (line->severity != SEVERITY_MINOR || line->distance <= MINOR_REACH);
}

static bool is_from_first_rank(const struct scan *scan, const struct line *line)
{
    struct maybe wanted = scan->root_rank.set ? scan->root_rank : scan->search.rank;
    struct maybe label = line->task.set && !scan->root_rank.set ? line->task : line->rank;
    return wanted.set && label.set && wanted.value == label.value;
}

/* Returns whether `earlier` explains the failure better than `later`, which is in the same cluster. */
static bool explains_better(const struct scan *scan, const struct line *earlier, const struct line *later)
{
    if (is_from_first_rank(scan, earlier) != is_from_first_rank(scan, later))
        return is_from_first_rank(scan, earlier);
    if (earlier->severity != later->severity)
        return earlier->severity > later->severity;
    return (scan->search.rank.set || scan->has_launcher) && !is_from_first_rank(scan, later);
}

static const struct line *find_cause(const struct scan *scan, enum severity least)
{
    const struct line *best = NULL, *previous = NULL;
    for (size_t i = scan->lines.count; i--;) {
        const struct line *line = &scan->lines.items[i];
        if (!is_candidate(scan, line, least))
            continue;
        /* The other ranks may write much before they notice that the first has failed. */
        bool is_near = !previous || previous->position - line->position <= CLUSTER_GAP;
        if (!is_near && !is_from_first_rank(scan, line))
            continue;
        if (!best || explains_better(scan, line, best))
            best = line;
        previous = line;
    }
    return best;
}

/* Other ranks and launchers write after a rank has failed, but a lone program writes little. */
static bool is_doubtful(const struct scan *scan, const struct line *cause)
{
    if (scan->has_launcher || scan->search.rank.set || cause->rank.set)
        return false;
    bool is_common = cause->severity == SEVERITY_MINOR && cause->known && cause->known->kind != KNOWN_SETUP;
    return cause->distance > (is_common ? 0 : MINOR_REACH);
}

static bool have_same_writer(const struct line *a, const struct line *b)
{
    return maybe_or(a->task, -1) == maybe_or(b->task, -1) && maybe_or(a->rank, -1) == maybe_or(b->rank, -1);
}

static string_vector context_of(struct arena *arena, const struct scan *scan, const struct line *cause)
{
    const struct line *first = cause, *last = cause, *end = scan->lines.items + scan->lines.count - 1;
    while (last < end && last < cause + MAX_LINES_AFTER_CAUSE && *last[1].message == ' ')
        last++;
    for (size_t count = (size_t)(last - cause) + 1; first > scan->lines.items && count < MAX_QUOTED_LINES;) {
        if (have_same_writer(first, cause) && text_after(first->message, "Traceback ("))
            break;
        count += have_same_writer(--first, cause);
    }
    string_vector context = { 0 };
    for (const struct line *line = first; line <= last; line++) {
        if (have_same_writer(line, cause))
            arena_push(arena, &context, line->text);
    }
    return context;
}

/* A shell begins its complaints with the path of the script's copy, so that one path does not count. */
static bool seeks_file_beside_script(const struct scan *scan, const struct line *line)
{
    const char *folder = scan->search.script_folder;
    if (!folder || !line->known || line->known->kind != KNOWN_MISSING_FILE)
        return false;
    return strstr(text_or(text_after(line->message, folder), line->message), folder);
}

/* Python looks for modules beside its script, which is the copy if the job's script is itself Python. */
static bool seeks_module_beside_script(const struct scan *scan, const struct line *line)
{
    const char *folder = scan->search.script_folder;
    if (!folder || !line->known || line->known->kind != KNOWN_MISSING_MODULE)
        return false;
    while (line > scan->lines.items && *(--line)->message == ' ') {
        if (strstr(line->message, "File \""))
            return strstr(line->message, folder);
    }
    return false;
}

struct output_errors output_errors_find(struct arena *arena, struct bytes text, struct error_search search)
{
    struct scan scan = { search };
    string_vector texts = split_lines(arena, text);
    vector_each (each, &texts)
        arena_push(arena, &scan.lines, read_labels(*each));
    vector_each (line, &scan.lines)
        classify(&scan, line);
    measure_distances(&scan);

    struct output_errors errors = { 0 };
    const struct line *cause = find_cause(&scan, SEVERITY_MINOR);
    if (!cause)
        cause = find_cause(&scan, SEVERITY_EFFECT);
    if (cause) {
        errors.cause = cause->text;
        errors.context = context_of(arena, &scan, cause);
        errors.cause_is_old = cause->distance > FATAL_REACH && !is_from_first_rank(&scan, cause);
        errors.cause_is_doubtful = is_doubtful(&scan, cause);
        errors.cause_is_beside_script =
            seeks_file_beside_script(&scan, cause) || seeks_module_beside_script(&scan, cause);
    }
    vector_each (line, &scan.lines) {
        bool is_beside_script = seeks_file_beside_script(&scan, line);
        bool is_setup = is_beside_script || (line->known && line->known->kind == KNOWN_SETUP);
        if (is_setup && !errors.setup && (!cause || line < cause || search.has_succeeded)) {
            errors.setup = line->text;
            errors.setup_is_beside_script = is_beside_script;
        }
        if (!line->known || line->known->kind > KNOWN_LAUNCHER)
            errors.last_line = line->text;
    }
    return errors;
}

bool output_errors_are(const struct output_errors *errors, enum known_error_kind kind)
{
    const struct known_error *known = known_errors_match(errors->cause);
    return known && known->kind == kind && !errors->cause_is_old;
}
