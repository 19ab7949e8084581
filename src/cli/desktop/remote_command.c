#include "cli/desktop/remote_command.h"

#include "base/number.h"
#include "base/text.h"
#include "cli/common/commands_path.h"
#include "cli/common/desktop_copy.h"
#include "cli/rota/nest/child_processes.h"
#include "model/limits.h"
#include "os/files.h"
#include "os/program.h"

#include <ctype.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    POLL_MS = 200,
};

struct remote_command {
    struct arena *arena;
    string_vector words;
    bool has_folder;
    char *copies; /* The temporary folder for received files, or NULL. */
};

const char *remote_command_encode(struct arena *arena, enum remote_command_kind kind, const char *text)
{
    AUTO_BUFFER struct buffer word = { 0 };
    buffer_repeat(&word, (char)kind, 1);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        buffer_printf(&word, (isascii(*at) && isalnum(*at)) || strchr("-_./,:=", *at) ? "%c" : "+%02x", *at);
    return arena_strdup(arena, word.data);
}

static char *decode(struct arena *arena, const char *word)
{
    char *text = arena_alloc(arena, strlen(word) + 1), *end = text;
    while (*word) {
        bool is_escape = *word == '+' && isxdigit((unsigned char)word[1]) && isxdigit((unsigned char)word[2]);
        *end++ = (char)(is_escape ? strtol((char[]){ word[1], word[2], '\0' }, NULL, 16) : *word);
        word += is_escape ? 3 : 1;
    }
    return text;
}

/* Copies a file from stdin, and puts the copy's path in place of the last word. The copy keeps the file's
 * name, because a script's name becomes the job's name. */
static bool receive_file(struct remote_command *remote, const char *size_text, struct error *err)
{
    uint32_t size;
    if (!remote->words.count || !number_parse_u32(size_text, &size) || size > LIMIT_SCRIPT_BYTES)
        return error_set(err, ERR_PROTOCOL, "the desktop sent a file without a name or a size");
    const char **word = &remote->words.items[remote->words.count - 1];
    char *text = arena_alloc(remote->arena, size + 1);
    if (fread(text, 1, size, stdin) != size)
        return error_set(err, ERR_DISCONNECTED, "%s was cut short on its way; try again", *word);
    if (!remote->copies && !(remote->copies = mkdtemp(arena_strdup(remote->arena, DESKTOP_COPY_FOLDER))))
        return error_errno(err, "cannot make a folder in /tmp");
    /* A path with .. in it could lead out of the folder. */
    const char *name = basename(*word), *start = **word == '/' && !strstr(*word, "/../") ? *word + 1 : name;
    const char *folder = arena_printf(remote->arena, "%s/%.*s", remote->copies, (int)(name - start), start);
    *word = arena_printf(remote->arena, "%s%s", folder, name);
    return folder_make(folder, 0700, err) && file_replace(*word, (struct bytes){ text, size }, 0600, err);
}

static bool take_word(struct remote_command *remote, const char *word, struct error *err)
{
    char *text = decode(remote->arena, *word ? word + 1 : word);
    switch ((enum remote_command_kind) * word) {
    case REMOTE_COMMAND_WORD:
        arena_push(remote->arena, &remote->words, text);
        return true;
    case REMOTE_COMMAND_SIZE:
        return receive_file(remote, text, err);
    case REMOTE_COMMAND_VARIABLE:
        putenv(text);
        return true;
    case REMOTE_COMMAND_FOLDER:
        remote->has_folder = remote->has_folder || chdir(text) == 0;
        return true;
    }
    return error_set(err, ERR_PROTOCOL,
                     "the desktop's rota is newer than this one (" ROTA_VERSION "); use the same on both");
}

static bool is_cut_off(void)
{
    struct pollfd output = { STDOUT_FILENO, 0, 0 };
    return poll(&output, 1, 0) > 0;
}

/* Without a terminal, sshd sends a command no signal when the connection is lost, so this function detects
 * the loss and sends SIGTERM. With a terminal, the keys' signals reach the command directly. */
static int await_command(pid_t command)
{
    int status = 0;
    for (bool is_signalled = false; !children_reap(&command, &status);) {
        int signal = children_await(POLL_MS);
        if (!is_signalled && (signal == SIGHUP || signal == SIGTERM || is_cut_off()))
            is_signalled = kill(command, SIGTERM) == 0;
    }
    return status;
}

int remote_command_run(const struct invocation *cmd)
{
    struct remote_command remote = { cmd->arena };
    struct error err;
    const char *commands = program_commands_folder(cmd->arena);
    string_vector words = WORDS(arena_printf(cmd->arena, "%s/rota", commands));
    bool is_read = true;
    children_hold_signals();
    vector_each (word, &cmd->words)
        is_read = is_read && take_word(&remote, *word, &err);
    vector_each (word, &remote.words)
        arena_push(cmd->arena, &words, *word);
    /* Jobs may call sbatch, and a shell that ssh starts has often read no profile, so rota's commands are
     * put on PATH. */
    commands_path_put_first(cmd->arena);
    string_vector environment = children_environment(cmd->arena, "ROTA_HOST=,PWD=,SSH_AUTH_SOCK=");
    pid_t command = is_read ? children_start(words, environment, NULL, &err) : 0;
    int status = command ? await_command(command) : command_fail(cmd, 1, "%s", err.text);
    if (remote.copies)
        children_remove_tree(remote.copies);
    return status;
}
