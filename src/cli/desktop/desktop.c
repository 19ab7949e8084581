#include "cli/desktop/desktop.h"

#include "base/number.h"
#include "base/text.h"
#include "cli/common/shell_word.h"
#include "cli/desktop/local_files.h"
#include "cli/desktop/remote_command.h"
#include "cli/rota/nest/nest.h"
#include "model/limits.h"
#include "os/files.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* This line is written so that every kind of login shell reads it in the same way. */
#define REMOTE_LINE                                                                                          \
    "sh -c 'command -v \"$0\" >/dev/null && exec \"$0\" \"$@\"; echo \"rota: error: there is no $0 on that " \
    "machine; end ROTA_HOST with its path, as in ssh://user@login/opt/rota/bin/rota\" >&2; exit 127'"

/* These variables set options of some command, so they are passed on. The desktop's other variables would
 * be wrong on the remote machine. */
static const char *const option_prefixes[] = {
    "SBATCH_",   "SALLOC_",   "SRUN_",   "SQUEUE_", "SINFO_",
    "SACCT_",    "SCANCEL_",  "SPRIO_",  "SSHARE_", "SLURM_TIME_FORMAT=",
    "ROTA_DIR=", "NO_COLOR=", "COLUMNS="
};

struct destination {
    const char *login, *port, *program;
};

struct outgoing_command {
    struct arena *arena;
    string_vector words;
    struct buffer files;
    bool has_files;
};

/* Parses ssh://[USER@]HOST[:PORT][/PATH]. A path that starts with /~/ is relative to the remote home
 * folder. */
static bool parse_destination(struct arena *arena, const char *url, struct destination *to, struct error *err)
{
    const char *rest = text_or(text_after(url, "ssh://"), ""), *path = rest + strcspn(rest, "/");
    char *login = arena_copy(arena, rest, (size_t)(path - rest)), *colon = strrchr(login, ':');
    uint32_t port = 1;
    *to = (struct destination){ login, .program = *path && path[1] ? text_or(text_after(path, "/~/"), path)
                                                                   : "rota" };
    if (colon && !strchr(colon, ']')) {
        *colon = '\0';
        to->port = colon + 1;
    }
    char *bracket = strchr(login, '[');
    if (bracket)
        to->login = arena_printf(arena, "%.*s%.*s", (int)(bracket - login), login,
                                 (int)strcspn(bracket + 1, "]"), bracket + 1);
    return (*login && *login != '-' && (!to->port || number_parse_u32(to->port, &port)) && port &&
            port <= UINT16_MAX) ||
           error_set(err, ERR_SYNTAX,
                     "ROTA_HOST is \"%.100s\"; write ssh://[USER@]HOST[:PORT][/PATH/TO/rota], or unset it",
                     url);
}

static void add(struct outgoing_command *outgoing, enum remote_command_kind kind, const char *text)
{
    arena_push(outgoing->arena, &outgoing->words, remote_command_encode(outgoing->arena, kind, text));
}

static bool is_verb(const struct invocation *cmd, const char *verbs)
{
    return text_equal(cmd->name, "rota") && cmd->words.count && text_list_has(verbs, cmd->words.items[0]);
}

static bool add_command(struct outgoing_command *outgoing, const struct invocation *cmd, struct error *err)
{
    local_word_vector words = local_files_find(cmd);
    add(outgoing, REMOTE_COMMAND_WORD, cmd->name);
    vector_each (word, &words) {
        size_t start = outgoing->files.size;
        add(outgoing, REMOTE_COMMAND_WORD, word->text);
        if (!word->file)
            continue;
        /* /dev/stdin cannot be opened again when stdin is a socket or another user's pipe. */
        if (!(text_equal(word->file, "/dev/stdin")
                  ? fd_read_all(STDIN_FILENO, "stdin", LIMIT_SCRIPT_BYTES, &outgoing->files, err)
                  : file_read(word->file, LIMIT_SCRIPT_BYTES, &outgoing->files, err)))
            return false;
        outgoing->has_files = true;
        add(outgoing, REMOTE_COMMAND_SIZE, short_text_printf("%zu", outgoing->files.size - start).text);
    }
    return true;
}

/* Whether the command line asks for this variable of the desktop, with "--export=NAME" or "-v NAME". */
static bool is_asked_for(const struct invocation *cmd, const char *entry)
{
    const char *name = arena_copy(cmd->arena, entry, strcspn(entry, "="));
    for (size_t i = 0; i < cmd->words.count; i++) {
        const char *word = cmd->words.items[i];
        bool is_value = i && text_list_has("--export,-v", cmd->words.items[i - 1]);
        if (text_list_has(is_value ? word : text_after(word, "--export="), name))
            return !text_list_has("PATH,HOME,USER,LD_LIBRARY_PATH", name);
    }
    return false;
}

static void add_environment(struct outgoing_command *outgoing, const struct invocation *cmd)
{
    for (char **entry = environ; *entry; entry++) {
        bool is_option = false;
        for (size_t i = 0; i < COUNT_OF(option_prefixes); i++)
            is_option |= text_after(*entry, option_prefixes[i]) != NULL;
        if (is_option || is_asked_for(cmd, *entry))
            add(outgoing, REMOTE_COMMAND_VARIABLE, *entry);
    }
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return;
    const char *under_home =
        text_after(here, arena_printf(outgoing->arena, "%s/", text_or(getenv("HOME"), "")));
    add(outgoing, REMOTE_COMMAND_FOLDER, here);
    /* A relative path works, because ssh starts in the remote home folder. */
    if (under_home)
        add(outgoing, REMOTE_COMMAND_FOLDER, under_home);
}

/* ssh reads all of stdin, which would starve a loop such as `while read id; do squeue -j $id; done`. Stdin
 * is therefore passed only to the commands that read it. */
static bool reads_input(const struct invocation *cmd)
{
    vector_each (word, &cmd->words) {
        if (text_equal(cmd->name, "sbatch") && text_after(*word, "--wrap"))
            return false;
    }
    return text_list_has("sbatch,qsub,srun,salloc,sattach,qrsh,qlogin,sacctmgr", cmd->name) ||
           is_verb(cmd, "top,exec,connect") || (text_equal(cmd->name, "scontrol") && !cmd->words.count);
}

static bool wants_terminal(const struct invocation *cmd, const struct outgoing_command *outgoing)
{
    return !outgoing->has_files && isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && isatty(STDERR_FILENO) &&
           (reads_input(cmd) || text_equal(cmd->name, "rota"));
}

static bool make_input(const struct buffer *files, struct error *err)
{
    AUTO_CLOSE int fd = memfd_create("files", MFD_CLOEXEC);
    return (fd >= 0 && fd_write_all(fd, files->data, files->size) && lseek(fd, 0, SEEK_SET) == 0 &&
            dup2(fd, STDIN_FILENO) >= 0) ||
           error_errno(err, "cannot hold the files to send");
}

/* Replaces this process with ssh, so that the user deals directly with ssh's prompts, signals and exit
 * status. */
static bool exec_ssh(const struct invocation *cmd, const char *url, struct error *err)
{
    struct arena *arena = cmd->arena;
    struct destination to;
    struct outgoing_command outgoing = { arena };
    bool is_packed = parse_destination(arena, url, &to, err) && add_command(&outgoing, cmd, err) &&
                     (!outgoing.has_files || make_input(&outgoing.files, err));
    buffer_free(&outgoing.files);
    if (!is_packed)
        return false;
    add_environment(&outgoing, cmd);
    string_vector ssh = text_split(arena, getenv("ROTA_SSH"), " ");
    if (!ssh.count)
        arena_push(arena, &ssh, "ssh");
    if (wants_terminal(cmd, &outgoing)) {
        arena_push(arena, &ssh, "-t");
        /* Without this option, every command would end with "Connection closed". */
        arena_push(arena, &ssh, "-oLogLevel=ERROR");
    } else {
        arena_push(arena, &ssh, outgoing.has_files || reads_input(cmd) ? "-T" : "-Tn");
    }
    if (to.port)
        arena_push(arena, &ssh, arena_printf(arena, "-p%s", to.port));
    arena_push(arena, &ssh, to.login);
    arena_push(arena, &ssh,
               arena_printf(arena, "%s %s " REMOTE_COMMAND_OPTION " %s", REMOTE_LINE,
                            shell_word(arena, to.program), text_join(arena, &outgoing.words, " ")));
    arena_push(arena, &ssh, NULL);
    execvp(ssh.items[0], (char *const *)ssh.items);
    return error_set(err, ERR_SYSTEM, "cannot run %s: %s; install OpenSSH's client, or unset ROTA_HOST",
                     ssh.items[0], strerror(errno));
}

/* Returns ROTA_HOST if the command is to run there, or else NULL. */
static const char *remote_url(const struct invocation *cmd)
{
    const char *url = getenv("ROTA_HOST");
    /* A command inside a job stays on the job's own cluster, even if a shared profile sets ROTA_HOST. */
    if (!url || !*url || getenv("ROTA_RUN") ||
        is_verb(cmd, "env,join,leave,nest,supervise,ssh-config,forward,help,--help,-h,--version,-V"))
        return NULL;
    return url;
}

int desktop_route(struct invocation *cmd, int (*command)(struct invocation *cmd))
{
    if (is_verb(cmd, REMOTE_COMMAND_OPTION))
        return remote_command_run(
            &(struct invocation){ cmd->name, { cmd->words.items + 1, cmd->words.count - 1 }, cmd->arena });
    const char *url = remote_url(cmd);
    if (!url)
        return nest_run_with_controller(cmd, command);
    struct error err;
    exec_ssh(cmd, url, &err);
    return command_fail(cmd, 1, "%s", err.text);
}

bool desktop_route_is_direct(const struct invocation *cmd)
{
    return !is_verb(cmd, REMOTE_COMMAND_OPTION) && !remote_url(cmd) && !nest_needing_controller(cmd);
}
