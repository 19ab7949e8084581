/* rota logs: prints a job's output, which is fetched from the job's node. */
#include "cli/rota/diagnosis/mask.h"
#include "cli/rota/diagnosis/verbs.h"
#include "client/log_stream.h"
#include "core/explain/format.h"
#include "os/clock.h"

#include <regex.h>
#include <string.h>
#include <unistd.h>

struct request {
    struct log_choice choice;
    bool raw;
    const char *pattern;
};

static const struct option_def options[] = {
    { .name = "follow",
      .letter = 'f',
      OPTION_SETS(request, choice.follow),
      .help = "go on until the job has ended" },
    { .name = "lines",
      .letter = 'n',
      .arg = "COUNT",
      OPTION_SETS(request, choice.lines),
      .help = "start this far from the end" },
    { .name = "stdout",
      .letter = 'o',
      OPTION_SETS(request, choice.only_output),
      .help = "only the file of --output" },
    { .name = "stderr",
      .letter = 'e',
      OPTION_SETS(request, choice.only_errors),
      .help = "only the file of --error" },
    { .name = "failed",
      OPTION_SETS(request, choice.only_failed),
      .help = "only the jobs and tasks that have ended without completing" },
    { .name = "grep",
      .arg = "PATTERN",
      OPTION_SETS(request, pattern),
      .help = "only the lines that match, as with grep -E" },
    { .name = "raw", OPTION_SETS(request, raw), .help = "let control characters through to a terminal" },
};

/* Where and how one of the jobs' files is printed. */
struct output {
    FILE *out;
    bool masked;
    const char *label;     /* The label is put before each line. It may be NULL. */
    const regex_t *filter; /* Only the lines that match are printed. It may be NULL. */
    struct mask mask;
    /* With a label or a filter only whole lines are printed, so that the output of tasks does not mix. */
    struct buffer unsent;
};

struct viewer {
    const struct invocation *cmd;
    struct request request;
    regex_t filter;
    struct tracker tracker;
    VECTOR(struct output *) outputs;
    bool failed;
};

static bool is_wanted(const struct output *output, const char *line, size_t size)
{
    if (!output->filter)
        return true;
    regmatch_t span = { 0, (regoff_t)(size - (line[size - 1] == '\n')) };
    return regexec(output->filter, line, 0, &span, REG_STARTEND) == 0;
}

static void send_lines(struct output *output, bool to_the_end)
{
    struct buffer *unsent = &output->unsent;
    size_t sent = 0;
    bool by_lines = output->label || output->filter;
    while (sent < unsent->size) {
        const char *start = unsent->data + sent, *newline = memchr(start, '\n', unsent->size - sent);
        if (by_lines && !newline && !to_the_end && unsent->size - sent < LOG_PIECE_BYTES)
            break;
        size_t size = by_lines && newline ? (size_t)(newline + 1 - start) : unsent->size - sent;
        sent += size;
        if (!is_wanted(output, start, size))
            continue;
        fputs(text_or(output->label, ""), output->out);
        fwrite(start, 1, size, output->out);
        if (by_lines && !newline)
            fputc('\n', output->out);
    }
    if (sent)
        buffer_drop_front(unsent, sent);
    fflush(output->out);
}

/* Lines are labelled with their task, or with the array if every task writes to the same file. The output
 * of a single job has no label. */
static const char *label_for(const struct viewer *viewer, const struct job *job, enum stream stream)
{
    const struct job_filter *filter = &viewer->tracker.filter;
    const char *tasks = filter->jobs.items[0].tasks;
    bool names_one = tasks ? !strpbrk(tasks, ",-") : filter->jobs.items[0].id != job->array_id;
    if (filter->jobs.count == 1 && names_one)
        return NULL;
    bool shared = output_path_is_shared(output_path_pattern(job, stream), job);
    return arena_printf(viewer->cmd->arena, "%s: ",
                        shared ? short_text_printf("%" PRIu64, job->array_id).text : format_job(job).text);
}

static void *open_output(void *context, const struct job *job, enum stream stream)
{
    struct viewer *viewer = context;
    FILE *out = stream == STREAM_ERR && !viewer->request.choice.only_errors ? stderr : stdout;
    struct output *output = arena_new(viewer->cmd->arena, struct output);
    *output =
        (struct output){ out, !viewer->request.raw && isatty(fileno(out)), label_for(viewer, job, stream),
                         viewer->request.pattern ? &viewer->filter : NULL, .mask.keeps_layout = true };
    arena_push(viewer->cmd->arena, &viewer->outputs, output);
    return output;
}

static void write_output(void *file, struct bytes data, bool at_end)
{
    struct output *output = file;
    if (output->masked)
        mask_append(&output->mask, data, &output->unsent);
    else if (data.size && !output->label && !output->filter)
        fwrite(data.data, 1, data.size, output->out);
    else if (data.size)
        buffer_append(&output->unsent, data.data, data.size);
    if (at_end)
        mask_finish(&output->mask, &output->unsent);
    send_lines(output, at_end);
    if (!output->unsent.size)
        buffer_free(&output->unsent); /* An array may have a million of these buffers. */
}

static void report_failure(void *context, const struct job *job, const struct error *err)
{
    struct viewer *viewer = context;
    viewer->failed = true;
    command_fail(viewer->cmd, VERB_FAILED, "job %s: %s", format_job(job).text, err->text);
}

static bool view(struct viewer *viewer, struct error *err)
{
    static const struct log_sink sink = { open_output, write_output, report_failure };
    struct log_stream *logs = log_stream_new(&viewer->tracker, viewer->request.choice, &sink, viewer);
    struct maybe pause_ms;
    bool going = log_stream_advance(logs, &pause_ms, err);
    while (going && pause_ms.set && !ferror(stdout)) {
        clock_pause_ms(pause_ms.value);
        going = log_stream_advance(logs, &pause_ms, err);
    }
    log_stream_free(logs);
    vector_each (output, &viewer->outputs)
        buffer_free(&(*output)->unsent);
    return going;
}

int rota_logs(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Print a job's output from the node that ran it. Lines of an array are marked with their task.",
        OPTION_TABLE(options), "JOB..."
    };
    struct viewer viewer = { cmd };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &viewer.request, &status))
        return status;
    if (!cmd->words.count)
        return command_fail(cmd, VERB_MISUSED, "name a job, such as 12, or a task, such as 12_3");
    if (viewer.request.choice.only_output && viewer.request.choice.only_errors)
        viewer.request.choice.only_output = viewer.request.choice.only_errors = false;
    mask_choose_locale(true);
    const char *pattern = viewer.request.pattern;
    int problem = pattern ? regcomp(&viewer.filter, pattern, REG_EXTENDED | REG_NOSUB) : 0;
    if (problem) {
        char cause[100];
        regerror(problem, &viewer.filter, cause, sizeof cause);
        return command_fail(cmd, VERB_MISUSED,
                            "cannot read the pattern of --grep: %s; write it as for grep -E", cause);
    }
    viewer.tracker.follows = viewer.request.choice.follow;
    bool viewed = tracker_open(&viewer.tracker, &cmd->words, cmd->arena, &err) && view(&viewer, &err);
    tracker_free(&viewer.tracker);
    if (pattern)
        regfree(&viewer.filter);
    return viewed ? viewer.failed : command_fail(cmd, VERB_FAILED, "%s", err.text);
}
