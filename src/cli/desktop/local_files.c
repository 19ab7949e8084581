#include "cli/desktop/local_files.h"

#include "base/text.h"
#include "cli/pbs/request.h"
#include "cli/rota/nest/child_processes.h"
#include "cli/rota/rerun/rerun.h"
#include "cli/sge/request.h"
#include "cli/slurm/submit/het_options.h"
#include "os/files.h"
#include "os/program.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each of these texts points into the command's words, so a word is recognised by its address. */
struct named_files {
    string_vector scripts;
    const char *each;
    const char *job_to_ask_about; /* A job to rerun, for which the command names no script. */
};

static struct named_files named_by_sbatch(const struct invocation *cmd)
{
    struct batch_request request = { 0 };
    struct option_parser parser = batch_options_parser(cmd->arena, &request);
    string_vector operands = { 0 };
    word_lists parts;
    struct error ignored;
    het_options_split(&parser, &cmd->words, false, &parts, &ignored);
    vector_each (words, &parts) {
        options_scan(&parser, words, &operands, &ignored);
        options_parse(&parser, words, &ignored);
    }
    /* Files travel on stdin, so none can go with a script that comes from there. */
    bool has_free_input = request.wrap || (operands.count && !text_equal(operands.items[0], "/dev/stdin"));
    return (struct named_files){ { operands.items, MIN(operands.count, 1) },
                                 has_free_input ? request.each : NULL };
}

static struct named_files named_by_qsub(const struct invocation *cmd)
{
    struct sge_request grid_engine = { 0 };
    struct pbs_request pbs = { 0 };
    struct option_parser parser = sge_request_parser(cmd->arena, &grid_engine, false),
                         other = pbs_request_parser(cmd->arena, &pbs, false);
    string_vector operands = { 0 };
    struct error ignored;
    if (options_parse(&parser, &cmd->words, &ignored))
        operands = parser.operands;
    else
        options_scan(&other, &cmd->words, &operands, &ignored);
    return (struct named_files){ { operands.items, grid_engine.binary ? 0 : MIN(operands.count, 1) } };
}

static struct named_files named_by_rerun(struct arena *arena, const string_vector *words)
{
    struct rerun_request request = { 0 };
    struct option_parser parser = rerun_parser(arena, &request);
    if (!options_parse(&parser, words, &(struct error){ 0 }) || !parser.operands.count)
        return (struct named_files){ 0 };
    bool needs_script = parser.operands.count == 1 && !request.as_submitted && !request.batch.wrap &&
                        !request.print_desktop_script && !request.batch.job.help;
    return (struct named_files){ { parser.operands.items + 1, parser.operands.count - 1 },
                                 request.batch.each,
                                 needs_script ? parser.operands.items[0] : NULL };
}

static struct named_files named_by(const struct invocation *cmd)
{
    if (text_equal(cmd->name, "sbatch"))
        return named_by_sbatch(cmd);
    if (text_equal(cmd->name, "qsub"))
        return named_by_qsub(cmd);
    if (!text_equal(cmd->name, "rota") || !cmd->words.count)
        return (struct named_files){ 0 };
    string_vector rest = { cmd->words.items + 1, cmd->words.count - 1 };
    if (text_equal(cmd->words.items[0], "rerun"))
        return named_by_rerun(cmd->arena, &rest);
    return text_equal(cmd->words.items[0], "check") ? (struct named_files){ rest }
                                                    : (struct named_files){ 0 };
}

/* A link keeps its own name, because that name becomes the job's. */
static struct local_word word_for_file(struct arena *arena, const char *path)
{
    struct stat status;
    if (text_equal(path, "/dev/stdin") || stat(path, &status) < 0 || S_ISDIR(status.st_mode))
        return (struct local_word){ path };
    const char *name = basename(path);
    AUTO_FREE char *folder = realpath(arena_printf(arena, "%.*s.", (int)(name - path), path), NULL);
    return (struct local_word){ arena_printf(arena, "%s/%s", text_or(folder, ""), name), path };
}

static struct local_word word_for_each(struct arena *arena, const char *path)
{
    return text_equal(path, "-") || text_equal(path, "/dev/stdin")
               ? (struct local_word){ "stdin", "/dev/stdin" }
               : word_for_file(arena, path);
}

static bool is_script(const struct named_files *named, const char *word)
{
    vector_each (script, &named->scripts) {
        if (*script == word)
            return true;
    }
    return false;
}

/* The cluster chooses this path, so it must not be able to fetch just any file, such as a private key. */
static bool starts_as_script(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    char start[5] = { 0 };
    return fd >= 0 && pread(fd, start, sizeof start - 1, 0) > 0 &&
           (text_after(start, "#!") || text_after(start, "#$") || text_after(start, "#PBS"));
}

static void add_script_of_job(struct arena *arena, const char *job, local_word_vector *words)
{
    const char *rota = arena_printf(arena, "%s/rota", program_commands_folder(arena));
    const char *answer = children_ask(arena, WORDS(rota, "rerun", "--print-desktop-script", job));
    /* The login shell's start-up files may have printed lines before the answer. */
    string_vector lines = text_split(arena, answer, "\n");
    const char *path = lines.count ? lines.items[lines.count - 1] : "";
    if (*path == '/' && starts_as_script(path))
        arena_push(arena, words, (struct local_word){ path, path });
}

local_word_vector local_files_find(const struct invocation *cmd)
{
    struct arena *arena = cmd->arena;
    struct named_files named = named_by(cmd);
    local_word_vector words = { 0 };
    vector_each (word, &cmd->words) {
        const char *equals = strchr(*word, '=');
        if (equals && equals + 1 == named.each) {
            arena_push(arena, &words, (struct local_word){ "--each" });
            arena_push(arena, &words, word_for_each(arena, named.each));
        } else if (*word == named.each) {
            arena_push(arena, &words, word_for_each(arena, named.each));
        } else {
            arena_push(arena, &words,
                       is_script(&named, *word) ? word_for_file(arena, *word) : (struct local_word){ *word });
        }
    }
    if (named.job_to_ask_about)
        add_script_of_job(arena, named.job_to_ask_about, &words);
    return words;
}
