#include "cli/slurm/submit/bsub_lines.h"

#include "base/size.h"
#include "base/text.h"
#include "cli/common/directives.h"
#include "cli/slurm/submit/batch_options.h"

#include <ctype.h>
#include <string.h>

/* Each LSF site chooses the unit of a bare number. One that is less than this was probably not megabytes. */
#define DOUBTFUL_MEMORY_BYTES (256 * MIB)

struct bsub_request {
    struct option_parser *sbatch;
    /* These members depend on one another, so they are applied after the last line. */
    const char *output, *error;
    uint32_t tasks, tasks_per_host, hosts;
    uint64_t slot_bytes, host_bytes;
    bool is_array;
};

static bool set(struct option_parser *sbatch, const char *option, const char *value, struct error *err)
{
    const char *word = arena_printf(sbatch->arena, "--%s%s%s", option, value ? "=" : "", text_or(value, ""));
    return options_parse(sbatch, &(string_vector){ &word, 1 }, err);
}

static struct bsub_request *request_of(const struct option_call *call)
{
    return call->target;
}

static bool pass(const struct option_call *call, const char *option, const char *value, struct error *err)
{
    return set(request_of(call)->sbatch, option, value, err);
}

/* The row's `help` names the option of sbatch that means the same. */
static bool pass_on(const struct option_call *call, struct error *err)
{
    return pass(call, call->option->help, call->value, err);
}

static bool expected(const struct option_call *call, const char *form, struct error *err)
{
    return error_set(err, ERR_SYNTAX, "cannot read -%s %.80s; write %s", call->option->name, call->value,
                     form);
}

static bool ignore(const struct option_call *call, const char *part)
{
    arena_push(
        call->arena, &request_of(call)->sbatch->warnings,
        arena_printf(call->arena, BSUB_MARKER " -%s: %.80s has no effect here", call->option->name, part));
    return true;
}

/* An array's name has its indices, as in "sweep[1-20]%5". */
static bool set_name(const struct option_call *call, struct error *err)
{
    char *rest = arena_strdup(call->arena, call->value);
    const char *name = strsep(&rest, "["), *indices = strsep(&rest, "]");
    request_of(call)->is_array = indices;
    if (indices && !rest)
        return expected(call, "NAME or NAME[1-20]", err);
    return pass(call, "job-name", name, err) &&
           (!indices || pass(call, "array", arena_printf(call->arena, "%s%s", indices, rest), err));
}

static bool set_tasks(const struct option_call *call, struct error *err)
{
    const char *comma = strchr(call->value, ',');
    return number_parse_u32(comma ? comma + 1 : call->value, &request_of(call)->tasks) ||
           expected(call, "a number of tasks", err);
}

/* LSF's "2:30" is hours and minutes, while Slurm's is minutes and seconds. */
static bool set_time(const struct option_call *call, struct error *err)
{
    const char *colon = strchr(call->value, ':');
    bool lacks_seconds = colon && !strchr(colon + 1, ':');
    return pass(call, "time", arena_printf(call->arena, "%s%s", call->value, lacks_seconds ? ":00" : ""),
                err);
}

static bool set_list(const struct option_call *call, struct error *err)
{
    string_vector names = text_split(call->arena, call->value, " ");
    return pass(call, call->option->help, text_join(call->arena, &names, ","), err);
}

static bool add_memory(const struct option_call *call, const char *amount, struct error *err)
{
    struct bsub_request *request = request_of(call);
    char *scope = arena_strdup(call->arena, amount);
    const char *size = strsep(&scope, "/");
    uint64_t bytes;
    if (!size_parse(size, MIB, &bytes, err))
        return expected(call, "a size such as 4GB", err);
    if (bytes < DOUBTFUL_MEMORY_BYTES && isdigit((unsigned char)size[strlen(size) - 1]))
        arena_push(call->arena, &request->sbatch->warnings,
                   arena_printf(call->arena,
                                BSUB_MARKER
                                " -%s: the memory %s counts megabytes; if gigabytes are meant, write %sGB",
                                call->option->name, size, size));
    uint64_t *total = scope && text_list_has("host,job", scope) ? &request->host_bytes : &request->slot_bytes;
    *total = MAX(*total, bytes);
    return true;
}

static bool set_memory(const struct option_call *call, struct error *err)
{
    return add_memory(call, call->value, err);
}

static bool pass_gpus(const struct option_call *call, const char *type, const char *amount, struct error *err)
{
    char *scope = arena_strdup(call->arena, amount);
    const char *count = strsep(&scope, "/");
    return pass(call, text_equal(scope, "task") ? "gpus-per-task" : "gpus-per-node",
                type ? arena_printf(call->arena, "%s:%s", type, count) : count, err);
}

/* Reads "num=2:gmodel=a100:mode=shared". A job has its GPUs to itself, which suits every mode. */
static bool set_gpus(const struct option_call *call, struct error *err)
{
    string_vector settings = text_split(call->arena, call->value, ": ");
    const char *count = "1", *type = NULL, *memory = NULL;
    vector_each (setting, &settings) {
        char *value = arena_strdup(call->arena, *setting);
        const char *name = strsep(&value, "=");
        if (value && text_equal(name, "num"))
            count = value;
        else if (value && text_equal(name, "gmodel"))
            type = value;
        else if (value && text_equal(name, "gmem"))
            memory = value;
        else if (!text_list_has("-,mode,j_exclusive", name))
            ignore(call, *setting);
    }
    return pass_gpus(call, type, count, err) && (!memory || pass(call, "gpu-mem", memory, err));
}

/* Applies one term of a section of -R, such as "ptile=4" of "span[ptile=4]". */
static bool apply_term(const struct option_call *call, const char *section, const char *term,
                       struct error *err)
{
    struct bsub_request *request = request_of(call);
    const char *whole = arena_printf(call->arena, "%s[%s", section, term), *value;
    if ((value = text_after(whole, "rusage[mem=")))
        return add_memory(call, value, err);
    if (text_after(whole, "rusage[ngpus") && (value = strchr(term, '=')))
        return pass_gpus(call, NULL, value + 1, err);
    if ((value = text_after(whole, "span[hosts=")) && number_parse_u32(value, &request->hosts))
        return true;
    if ((value = text_after(whole, "span[ptile=")) && number_parse_u32(value, &request->tasks_per_host))
        return true;
    if ((value = text_after(whole, "affinity[core(")) && isdigit((unsigned char)*value))
        return pass(call, "cpus-per-task", arena_copy(call->arena, value, strspn(value, "0123456789")), err);
    return ignore(call, arena_printf(call->arena, "%s]", whole));
}

/* Reads "rusage[mem=4GB] span[hosts=1]". Text outside brackets selects hosts, as "select[...]" does. */
static bool set_requirements(const struct option_call *call, struct error *err)
{
    string_vector sections = text_split(call->arena, call->value, "]");
    vector_each (section, &sections) {
        char *inside = arena_strdup(call->arena, *section);
        string_vector before = text_split(call->arena, strsep(&inside, "["), " ");
        const char *name = inside && before.count ? before.items[--before.count] : "select";
        if (before.count)
            ignore(call, text_join(call->arena, &before, " "));
        string_vector terms = text_split(call->arena, inside, text_equal(name, "select") ? "" : ",: ");
        vector_each (term, &terms) {
            if (!apply_term(call, name, *term, err))
                return false;
        }
    }
    return true;
}

#define SETS(member) OPTION_SETS(bsub_request, member)
#define MEANS(option) .apply = pass_on, .help = (option)
#define NO_SITE_POLICY "it names a policy of the LSF site"

/* clang-format off */
static const struct option_def options[] = {
    { "J", 'J', "NAME", .apply = set_name },
    { "n", 'n', "TASKS", .apply = set_tasks },
    { "nnodes", .arg = "N", SETS(hosts) },
    { "W", 'W', "[HOURS:]MINUTES", .apply = set_time },
    { "M", 'M', "SIZE", .apply = set_memory },
    { "R", 'R', "REQUIREMENTS", .apply = set_requirements },
    { "gpu", .arg = "SETTINGS", .apply = set_gpus },
    { "o", 'o', "FILE", SETS(output) },
    { "oo", .arg = "FILE", SETS(output) },
    { "e", 'e', "FILE", SETS(error) },
    { "eo", .arg = "FILE", SETS(error) },
    { "q", 'q', "QUEUES", .apply = set_list, .help = "partition" },
    { "m", .arg = "HOSTS", .apply = set_list, .help = "nodelist" },
    { "i", .arg = "FILE", MEANS("input") },
    { "cwd", .arg = "FOLDER", MEANS("chdir") },
    { "P", 'P', "PROJECT", MEANS("account") },
    { "U", .arg = "RESERVATION", MEANS("reservation") },
    { "Jd", .arg = "TEXT", MEANS("comment") },
    { "u", .arg = "ADDRESS", MEANS("mail-user") },
    { "B", MEANS("mail-type=BEGIN") },
    { "N", MEANS("mail-type=END") },
    { "Ne", MEANS("mail-type=FAIL") },
    { "x", MEANS("exclusive") },
    { "H", MEANS("hold") },
    { "K", MEANS("wait") },
    { "r", MEANS("requeue") },
    { "rn", MEANS("no-requeue") },
    { "L", .arg = "SHELL", IGNORED("the script's first line chooses the shell") },
    { "env", .arg = "LIST", IGNORED("use --export to choose the job's variables") },
    { "We", .arg = "TIME", IGNORED("run times are predicted from earlier jobs") },
    { "c", .arg = "TIME", IGNORED("only the time on the clock is limited, by -W") },
    { "v", .arg = "SIZE", IGNORED("only real memory is limited, by -M") },
    { "k", .arg = "SETTINGS", IGNORED("rota takes no checkpoints") },
    { "sp", .arg = "PRIORITY", IGNORED("use --nice to rank your own jobs") },
    { "a", .arg = "NAME", IGNORED(NO_SITE_POLICY) },
    { "app", .arg = "NAME", IGNORED(NO_SITE_POLICY) },
    { "alloc_flags", .arg = "FLAGS", IGNORED(NO_SITE_POLICY) },
    { "G", .arg = "GROUP", IGNORED(NO_SITE_POLICY) },
    { "g", .arg = "GROUP", IGNORED(NO_SITE_POLICY) },
    { "sla", .arg = "NAME", IGNORED(NO_SITE_POLICY) },
    { "w", .arg = "CONDITION", REFUSED("use --dependency") },
    { "b", .arg = "TIME", REFUSED("use --begin") },
    { "t", .arg = "TIME", REFUSED("use --deadline") },
    { "E", .arg = "COMMAND", REFUSED("run the command in the script") },
};
/* clang-format on */

/* LSF writes the job's id as %J, which for an array is the array's id, and the index as %I. */
static const char *path_pattern(struct arena *arena, const char *path, bool is_array)
{
    char *pattern = arena_strdup(arena, path);
    for (char *at = pattern; at && (at = strchr(at, '%')) && *++at; at++) {
        if (*at == 'J')
            *at = is_array ? 'A' : 'j';
        else if (*at == 'I')
            *at = 'a';
    }
    return pattern;
}

static const char *count_text(struct arena *arena, uint64_t count)
{
    return count ? arena_printf(arena, "%" PRIu64, count) : NULL;
}

static bool finish(struct bsub_request *request, struct error *err)
{
    struct arena *arena = request->sbatch->arena;
    uint32_t tasks = MAX(request->tasks, 1), per_host = request->tasks_per_host;
    uint64_t hosts = per_host && !request->hosts ? number_divide_up(tasks, per_host) : request->hosts;
    uint64_t slots_bytes = number_multiply(request->slot_bytes, number_divide_up(tasks, MAX(hosts, 1)));
    bool by_host = request->host_bytes > slots_bytes;
    const char *settings[][2] = {
        { "output", path_pattern(arena, request->output, request->is_array) },
        { "error", path_pattern(arena, request->error, request->is_array) },
        { "ntasks", count_text(arena, request->tasks) },
        { "nodes", count_text(arena, hosts) },
        { "ntasks-per-node", count_text(arena, tasks == hosts * per_host ? per_host : 0) },
        { by_host ? "mem" : "mem-per-cpu",
          count_text(arena, number_divide_up(by_host ? request->host_bytes : request->slot_bytes, MIB)) },
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (settings[i][1] && !set(request->sbatch, settings[i][0], settings[i][1], err))
            return false;
    }
    return true;
}

bool bsub_lines_apply(const struct script *script, struct option_parser *sbatch, struct error *err)
{
    if (!strcasestr(script->text.data, BSUB_MARKER))
        return true;
    struct bsub_request request = { sbatch };
    struct option_parser parser = { &(struct option_table)OPTION_TABLE(options), 1, &request, sbatch->arena,
                                    .one_dash = true };
    ((struct batch_request *)sbatch->target)->job.level = (struct option_level){ 0 };
    if (!directives_apply(script, &(struct directive_rules){ BSUB_MARKER, .anywhere = true }, &parser, err))
        return false;
    vector_each (warning, &parser.warnings)
        arena_push(sbatch->arena, &sbatch->warnings, *warning);
    return finish(&request, err) || error_wrap(err, "%s: " BSUB_MARKER, script->name);
}
