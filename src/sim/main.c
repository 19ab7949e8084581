/* main.c: implements `rota sim`, which replays a trace or the cluster's own history through the real core. */
#include "base/timestamp.h"
#include "cluster/config_file.h"
#include "os/clock.h"
#include "os/files.h"
#include "sim/history.h"
#include "sim/plot.h"
#include "sim/report.h"
#include "sim/sacct.h"
#include "sim/trace_file.h"

#include <getopt.h>
#include <unistd.h>

enum {
    FAILED = 1,
    USAGE_STATUS = 2,
    BAR_WIDTH = 40,
};

static const char usage[] =
    "Usage: rota sim [OPTION...] TRACE.swf[.gz]\n"
    "       rota sim [OPTION...] --config slurm.conf SACCT_OUTPUT\n"
    "       rota sim [OPTION...] --history\n"
    "Replay jobs through the scheduler, and report their waits, slowdown and utilisation.\n\n"
    "  --history        replay this cluster's ended jobs, rather than a file\n"
    "  --since TIME     with --history, only jobs that ended after this, as in now-30days\n"
    "  --until TIME     with --history, only jobs that were submitted before this\n"
    "  --dir FOLDER     with --history, the cluster's folder\n"
    "  --config FILE    the nodes and policy to try\n"
    "  --policy NAME    default (as configured), easy (arrival order, one reservation) or fifo\n"
    "  --plot FILE.svg  draw the CPUs in use and the jobs waiting\n"
    "  --starts FILE    write each job's start, as CSV\n"
    "  --json           print the figures as JSON\n\n"
    "To export a Slurm site's jobs, run:\n  " SACCT_COMMAND "\n";

struct settings {
    const char *trace, *config, *policy, *plot, *starts, *dir;
    struct maybe since_ms, until_ms;
    bool history, json, help;
};

static bool read_time(const char *text, struct maybe *time_ms, struct error *err)
{
    int64_t time_s = 0;
    bool read = timestamp_parse(text, clock_wall_ms() / 1000, true, &time_s, err);
    *time_ms = maybe_of(1000 * time_s);
    return read;
}

static bool read_option(struct settings *settings, int letter, const char *word, struct error *err)
{
    switch (letter) {
    case 'H':
        return (settings->history = true);
    case 'j':
        return (settings->json = true);
    case 'h':
        return (settings->help = true);
    case 'c':
        return (settings->config = optarg);
    case 'p':
        return (settings->policy = optarg);
    case 'o':
        return (settings->plot = optarg);
    case 'S':
        return (settings->starts = optarg);
    case 'd':
        return (settings->dir = optarg);
    case 's':
        return read_time(optarg, &settings->since_ms, err);
    case 'u':
        return read_time(optarg, &settings->until_ms, err);
    case ':':
        return error_set(err, ERR_SYNTAX, "%.60s needs a value; --help lists the options", word);
    default:
        return error_set(err, ERR_SYNTAX, "there is no option %.60s; --help lists them", word);
    }
}

static bool read_settings(struct settings *settings, int count, char **words, struct error *err)
{
    static const struct option options[] = {
        { "history", no_argument, NULL, 'H' },      { "json", no_argument, NULL, 'j' },
        { "help", no_argument, NULL, 'h' },         { "config", required_argument, NULL, 'c' },
        { "policy", required_argument, NULL, 'p' }, { "plot", required_argument, NULL, 'o' },
        { "svg", required_argument, NULL, 'o' },    { "starts", required_argument, NULL, 'S' },
        { "dir", required_argument, NULL, 'd' },    { "since", required_argument, NULL, 's' },
        { "until", required_argument, NULL, 'u' },  { 0 },
    };
    for (int letter; (letter = getopt_long(count, words, ":h", options, NULL)) != -1;) {
        if (!read_option(settings, letter, words[optind - 1], err))
            return false;
    }
    settings->trace = optind < count ? words[optind] : NULL;
    if (!settings->help && count - optind + settings->history != 1)
        return error_set(err, ERR_SYNTAX, "give either one trace or --history; --help says more");
    if (!settings->history && (settings->dir || settings->since_ms.set || settings->until_ms.set))
        return error_set(err, ERR_SYNTAX, "--since, --until and --dir go with --history");
    return text_list_has("default,easy,fifo", settings->policy) ||
           error_set(err, ERR_SYNTAX, "there is no policy \"%.60s\"; use default, easy or fifo",
                     settings->policy);
}

static struct config *read_config(const struct settings *settings, const struct workload *workload,
                                  struct error *err)
{
    struct config *config = config_file_load(text_or(settings->config, workload->config_path), err);
    if (config && !text_equal(settings->policy, "default")) {
        config->policy.by_arrival = true;
        config->policy.backfills = text_equal(settings->policy, "easy");
        config->policy.backfill_depth = 1;
    }
    for (size_t i = 0; config && settings->config && i < config->warnings.count; i++)
        fprintf(stderr, "rota sim: warning: %s\n", config->warnings.items[i]);
    return config;
}

/* Reads the jobs, and returns the configuration under which to replay them. */
static struct config *read_input(const struct settings *settings, struct workload *workload,
                                 struct error *err)
{
    if (settings->history &&
        !history_read(workload, settings->dir, settings->since_ms, settings->until_ms, err))
        return NULL;
    struct config *config = read_config(settings, workload, err);
    if (!config || settings->history || trace_file_read(workload, settings->trace, config, err))
        return config;
    config_free(config);
    return NULL;
}

static void show_progress(size_t done, size_t total)
{
    static const char full[BAR_WIDTH + 1] = "########################################";
    fprintf(stderr, "\r[%-*.*s] %zu of %zu jobs", BAR_WIDTH, (int)(BAR_WIDTH * done / total), full, done,
            total);
}

/* The path may name a link, a pipe or a device, so the file is written in place and not replaced. */
static bool write_result(const char *path, const struct buffer *content, struct error *err)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return error_errno(err, "cannot write %s", path);
    bool is_written = fwrite(content->data, 1, content->size, file) == content->size;
    return (fclose(file) == 0 && is_written) || error_errno(err, "cannot write %s", path);
}

static bool simulate(const struct settings *settings, struct error *err)
{
    CLEANUP(workload_free) struct workload workload = { 0 };
    AUTO_BUFFER struct buffer plot = { 0 };
    AUTO_BUFFER struct buffer starts = { 0 };
    struct replay_result result;
    struct config *config = read_input(settings, &workload, err);
    bool on_terminal = isatty(STDERR_FILENO);
    if (!config || !replay_run(&workload, config, on_terminal ? show_progress : NULL, &result, err))
        return false;
    if (on_terminal)
        fputs("\r\033[K", stderr);
    (settings->json ? report_print_json : report_print)(&workload, &result, settings->policy, stdout);
    if (fflush(stdout) != 0)
        return error_errno(err, "cannot write the report");
    if (settings->plot)
        plot_draw(&workload, &result, &plot);
    if (settings->starts)
        report_list_starts(&workload, &starts);
    return (!settings->plot || write_result(settings->plot, &plot, err)) &&
           (!settings->starts || write_result(settings->starts, &starts, err));
}

static int fail(int status, const struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    text_append_printable(&text, err->text);
    fprintf(stderr, "rota sim: error: %s\n", buffer_text(&text));
    return status;
}

int main(int count, char **words)
{
    struct settings settings = { .policy = "default" };
    struct error err;
    if (!read_settings(&settings, count, words, &err))
        return fail(USAGE_STATUS, &err);
    if (settings.help)
        return fputs(usage, stdout) == EOF;
    return simulate(&settings, &err) ? 0 : fail(FAILED, &err);
}
