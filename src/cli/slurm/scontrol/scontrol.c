/* This file reads scontrol's options, and chooses the verb to run. */
#include "base/text.h"
#include "cli/common/directive_line.h"
#include "cli/slurm/cluster_choice.h"
#include "cli/slurm/input_variables.h"
#include "cli/slurm/listing/json.h"
#include "cli/slurm/scontrol/verbs.h"
#include "cli/slurm/slurm.h"
#include "os/clock.h"

#include <string.h>
#include <unistd.h>

#define SETS(member) OPTION_SETS(scontrol, member)
#define NO_FEDERATION "there is only this cluster"

static bool hide_partitions(const struct option_call *call, struct error *err)
{
    (void)err;
    ((struct scontrol *)call->target)->view.all = false;
    return true;
}

/* clang-format off */
static const struct option_def options[] = {
    { "all", 'a', .env = "SCONTROL_ALL", SETS(view.all), .help = "show hidden partitions too" },
    { "hide", .apply = hide_partitions, .help = "leave hidden partitions out, even after --all" },
    { "details", 'd', SETS(view.details), .help = "show more about each job" },
    { "oneliner", 'o', SETS(view.one_line), .help = "show each record on one line" },
    { "json", .arg = "PARSER", .arg_optional = true, .env = "SCONTROL_JSON", SETS(view.json),
      .help = "show records as JSON" },
    { "clusters", 'M', "NAME", .env = "SLURM_CLUSTERS", SETS(clusters),
      .help = "act only if this is the cluster's name" },
    { "quiet", 'Q', SETS(quiet), .help = "print no warnings" },
    { "help", 'h', SETS(help), .help = "print this text" },
    { "usage", SETS(help) },
    { "version", 'V', SETS(version), .help = "print the version" },
    { "verbose", 'v', SETS(view.verbose), .help = "say how many records are shown, and as of when" },
    { "future", 'F', .env = "SCONTROL_FUTURE",
      IGNORED("every configured node is shown") },
    { "federation", .env = "SCONTROL_FEDERATION", IGNORED(NO_FEDERATION) },
    { "local", .env = "SCONTROL_LOCAL", IGNORED(NO_FEDERATION) },
    { "sibling", .env = "SCONTROL_SIBLING", IGNORED(NO_FEDERATION) },
    { "uid", 'u', "USER", REFUSED("run scontrol as that user") },
    { "yaml", .arg = "PARSER", .arg_optional = true, REFUSED("use --json") },
};
/* clang-format on */

static const struct option_table option_table = OPTION_TABLE(options);

int scontrol_fail(const struct scontrol *control, const struct error *err)
{
    return command_fail(control->cmd, 1, "%s", slurm_error_text(control->cmd->arena, err->code, err->text));
}

void *scontrol_call(const struct scontrol *control, enum message_kind kind, const void *request,
                    enum message_kind reply_kind, struct error *err)
{
    AUTO_CLIENT struct client *client = cluster_choice_open(control->clusters, err);
    return client ? client_call(client, kind, request, reply_kind, control->cmd->arena, err) : NULL;
}

int scontrol_send(const struct scontrol *control, enum message_kind kind, const void *request)
{
    struct error err;
    return scontrol_call(control, kind, request, MSG_DONE, &err) ? 0 : scontrol_fail(control, &err);
}

static void advise(const struct scontrol *control, const string_vector *warnings)
{
    if (!control->quiet)
        command_advise_all(control->cmd, warnings);
}

static int show(const struct scontrol *control, const string_vector *words)
{
    if (words->count && scontrol_is_host_entity(words->items[0]))
        return scontrol_show_hosts(control, words);
    struct error err;
    if (control->clusters && !scontrol_call(control, MSG_GET_STATUS, NULL, MSG_STATUS, &err))
        return scontrol_fail(control, &err);
    return scontrol_show(control->cmd, &control->view, words);
}

static void print_ping_json(const char *host, const struct status_reply *status, int64_t latency_us)
{
    json_t *ping = json_pack("{so ss sb sI ss sb}", "hostname", json_from_text(host), "pinged",
                             status ? "UP" : "DOWN", "responding", status != NULL, "latency",
                             (json_int_t)latency_us, "mode", "primary", "primary", true);
    json_print_object(json_pack("{s[o]}", "pings", ping), status ? status->cluster_name : NULL);
}

static int ping(const struct scontrol *control, const string_vector *words)
{
    (void)words;
    struct error err;
    int64_t start_us = clock_steady_us();
    const struct status_reply *status = scontrol_call(control, MSG_GET_STATUS, NULL, MSG_STATUS, &err);
    const char *host = status ? text_or(status->host_name, "") : "localhost";
    if (control->view.json)
        print_ping_json(host, status, clock_steady_us() - start_us);
    else
        printf("Slurmctld(primary) at %s is %s\n", host, status ? "UP" : "DOWN");
    return status ? 0 : scontrol_fail(control, &err);
}

static int reconfigure(const struct scontrol *control, const string_vector *words)
{
    (void)words;
    struct error err;
    const struct status_reply *status =
        scontrol_call(control, MSG_RECONFIGURE, &(struct reconfigure_request){ 0 }, MSG_STATUS, &err);
    if (!status)
        return scontrol_fail(control, &err);
    advise(control, &status->config_warnings);
    return 0;
}

static int version(const struct scontrol *control, const string_vector *words)
{
    (void)control;
    (void)words;
    return slurm_print_version();
}

static int help(const struct scontrol *control, const string_vector *words);

struct verb {
    const char *name;
    size_t shortest;
    const char *operands; /* The operands as --help shows them, or NULL if the verb takes none. */
    /* NULL keeps the row out of --help, as suits a second spelling of a verb. */
    const char *help;
    int (*run)(const struct scontrol *control, const string_vector *words);
    enum job_verb job_verb; /* The command to send for jobs, if `run` is NULL. */
};

/* clang-format off */
static const struct verb verbs[] = {
    { "show", 3, "ENTITY [NAME]",
      "job, step, node, partition, reservation, config, assoc_mgr, licenses, topology, hostnames, hostlist",
      .run = show },
    { "update", 1, "KEY=VALUE...", "change a job, a step, a node, a partition or a reservation",
      .run = scontrol_update },
    { "create", 2, "KEY=VALUE...", "make what PartitionName= or ReservationName= names", .run = scontrol_create },
    { "delete", 3, "KEY=NAME", "remove what PartitionName= or ReservationName= names", .run = scontrol_delete },
    { "hold", 4, "JOBS|Name=NAME", "keep jobs from starting", .job_verb = VERB_HOLD },
    { "uhold", 5, "JOBS|Name=NAME",
      "the same, but their owner may release them", .job_verb = VERB_USER_HOLD },
    { "holdu", 5, .job_verb = VERB_USER_HOLD },
    { "release", 3, "JOBS|Name=NAME", "let held jobs start", .job_verb = VERB_RELEASE },
    { "requeue", 3, "JOBS", "stop jobs and queue them again", .job_verb = VERB_REQUEUE },
    { "requeuehold", 8, "JOBS", "the same, and hold them", .job_verb = VERB_REQUEUE_HOLD },
    { "suspend", 2, "JOBS", "pause running jobs", .job_verb = VERB_SUSPEND },
    { "resume", 3, "JOBS", "let suspended jobs go on", .job_verb = VERB_RESUME },
    { "top", 3, "JOBS", "put jobs ahead of their owner's other waiting jobs", .run = scontrol_top },
    { "notify", 1, "JOB MESSAGE", "add a line to a running job's errors", .run = scontrol_notify },
    { "listpids", 5, "[JOB[.STEP]]", "list jobs' processes on this machine", .run = scontrol_list_pids },
    { "reboot", 3, "[ASAP] [KEY=VALUE]... NODES", "reboot nodes once they are idle; takes nextstate= and reason=",
      .run = scontrol_reboot },
    { "reboot_nodes", 7, "NODES", .run = scontrol_reboot },
    { "cancel_reboot", 3, "NODES", "withdraw a reboot that has not begun", .run = scontrol_cancel_reboot },
    { "write", 2, "batch_script JOB [FILE|-]", "save a job's script", .run = scontrol_write },
    { "ping", 3, .help = "say whether the controller answers", .run = ping },
    { "reconfigure", 3, .help = "read the configuration file again", .run = reconfigure },
    { "version", 4, .help = "print the version", .run = version },
    { "help", 2, .help = "print this text", .run = help },
};

static const struct {
    const char *names, *instead;
} refused_verbs[] = {
    { "shutdown,abort", "use `rota down`" },
    { "takeover", "use `rota up` to start a controller that is missing" },
    { "power", "pools start and stop nodes; see `rota pool`" },
    { "completing", "use `squeue --states=COMPLETING`" },
    { "wait_job", "a job starts only on nodes that are ready, so watch its state in squeue" },
    { "listjobs,liststeps,pidinfo", "use `squeue --nodelist=NODE` or `scontrol listpids`" },
    { "setdebug,setdebugflags,schedloglevel,fsdampeningfactor", "there is no such setting" },
    { "token", "commands are known by their user, and need no token" },
    { "errnumstr,getaddrs,gethost", "it concerns Slurm's own daemons" },
    { "all,hide,details,oneliner,quiet,verbose,cluster",
      "use the option of that name, or give the word alone on a line of input" },
};
/* clang-format on */

static int help(const struct scontrol *control, const string_vector *words)
{
    (void)words;
    struct option_parser parser = { &option_table, 1, .arena = control->cmd->arena };
    input_variables_add(&parser, "scontrol");
    command_help(control->cmd, "[OPTION]... [COMMAND [WORD]...]",
                 "Show or change jobs, nodes and partitions. With no command, read commands from the input.",
                 &parser);
    puts("\nCommands:");
    for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++) {
        if (verb->help)
            printf("  %-35s %s\n", short_text_printf("%s %s", verb->name, text_or(verb->operands, "")).text,
                   verb->help);
    }
    return 0;
}

static int run_verb(const struct scontrol *control, const char *word, const string_vector *rest)
{
    for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++) {
        if (!term_abbreviates(word, verb->name, verb->shortest))
            continue;
        if (!verb->run)
            return scontrol_change_jobs(control, verb->job_verb, rest);
        if (!verb->operands && rest->count)
            return command_fail(control->cmd, 1, "too many arguments for keyword:%s; it takes none",
                                verb->name);
        return verb->run(control, rest);
    }
    for (size_t i = 0; i < COUNT_OF(refused_verbs); i++) {
        if (text_list_has(refused_verbs[i].names, word))
            return command_fail(control->cmd, 1, "%s is not supported: %s", word, refused_verbs[i].instead);
    }
    return command_fail(control->cmd, 1, "invalid keyword: %.80s; `scontrol help` lists the commands", word);
}

/* Applies a word that changes how the later commands print. Returns false for any other word. */
static bool switch_mode(struct scontrol *control, const char *word)
{
    if (term_abbreviates(word, "all", 2) || term_abbreviates(word, "hide", 2))
        control->view.all = term_abbreviates(word, "all", 2);
    else if (term_abbreviates(word, "quiet", 4) || term_abbreviates(word, "verbose", 4))
        control->view.verbose = !(control->quiet = term_abbreviates(word, "quiet", 4));
    else if (term_abbreviates(word, "details", 3))
        control->view.details = true;
    else if (term_abbreviates(word, "oneliner", 1))
        control->view.one_line = true;
    else
        return false;
    return true;
}

static int run_words(const struct scontrol *control, const string_vector *words)
{
    return run_verb(control, words->items[0], &(string_vector){ words->items + 1, words->count - 1, 0 });
}

/* Runs one command for each line of input. As in Slurm, a command that fails does not stop the later ones. */
static int run_input(struct scontrol *control)
{
    AUTO_FREE char *line = NULL;
    size_t capacity = 0;
    int status = 0;
    for (;;) {
        fputs(isatty(STDIN_FILENO) ? "scontrol: " : "", stdout);
        fflush(stdout);
        if (getline(&line, &capacity, stdin) < 0)
            return status;
        line[strcspn(line, "\n")] = '\0';
        /* Some editors start a file with a byte order mark. */
        const char *text = text_or(text_after(line, "\xEF\xBB\xBF"), line);
        string_vector words = directive_words(control->cmd->arena, text);
        const char *first = text + strspn(text, DIRECTIVE_BLANKS);
        if (!words.count && *first && *first != '#')
            status = command_fail(control->cmd, 1, "a quote is left open in: %.80s", line);
        else if (words.count == 1 &&
                 (term_abbreviates(words.items[0], "exit", 2) || term_abbreviates(words.items[0], "quit", 1)))
            return status;
        else if (words.count > 1 || (words.count && !switch_mode(control, words.items[0])))
            status |= run_words(control, &words);
    }
}

int scontrol_main(struct invocation *cmd)
{
    struct scontrol control = { .cmd = cmd };
    struct option_parser parser = {
        .tables = &option_table, .table_count = 1, .target = &control, .arena = cmd->arena
    };
    struct error err;
    input_variables_add(&parser, "scontrol");
    if (!options_read_environment(&parser, &err) || !options_parse(&parser, &cmd->words, &err))
        return scontrol_fail(&control, &err);
    if (control.help)
        return help(&control, NULL);
    if (control.version)
        return slurm_print_version();
    advise(&control, &parser.warnings);
    return parser.operands.count ? run_words(&control, &parser.operands) : run_input(&control);
}
