/* rota ssh-config: prints the part of ~/.ssh/config that makes each running job a host named job-ID. */
#include "base/text.h"
#include "cli/common/shell_word.h"
#include "cli/rota/access/verbs.h"
#include "cli/rota/nest/child_processes.h"
#include "os/files.h"
#include "os/program.h"

#include <string.h>
#include <unistd.h>

/* ssh expands %h and its kin in the values that this file prints. */
static const char *without_tokens(struct arena *arena, const char *text)
{
    AUTO_BUFFER struct buffer escaped = { 0 };
    for (; *text; text++)
        buffer_repeat(&escaped, *text, *text == '%' ? 2 : 1);
    return arena_strdup(arena, buffer_text(&escaped));
}

/* The job's sshd takes any key, but ssh must have one to offer. This key opens nothing by itself. */
static const char *ensure_key(struct arena *arena, struct error *err)
{
    const char *folder = arena_printf(arena, "%s/.ssh", text_or(getenv("HOME"), ""));
    const char *key = arena_printf(arena, "%s/rota_jobs", folder);
    if (access(key, R_OK) == 0)
        return key;
    if (!folder_make(folder, 0700, err))
        return NULL;
    if (children_ask(arena,
                     WORDS("ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-C", "rota ssh-config", "-f", key)))
        return key;
    error_fill(err, ERR_SYSTEM, "ssh-keygen could not make %s; install OpenSSH's client", key);
    return NULL;
}

/* An editor starts ssh without the variables of the user's shell, so the command carries those that find the
 * cluster. */
static const char *proxy_command(struct arena *arena, const char *rota)
{
    static const char *const names[] = { "ROTA_HOST", "ROTA_SSH", "ROTA_DIR" };
    string_vector words = { 0 };
    arena_push(arena, &words, "env");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = text_or(getenv(names[i]), "");
        bool is_relative =
            text_equal(names[i], "ROTA_DIR") && *value && *value != '/' && !getenv("ROTA_HOST");
        AUTO_FREE char *absolute = is_relative ? realpath(value, NULL) : NULL;
        if (*value)
            arena_push(arena, &words,
                       arena_printf(arena, "%s=%s", names[i], shell_word(arena, text_or(absolute, value))));
    }
    arena_push(arena, &words, shell_word(arena, rota));
    return text_join(arena, &words, " ");
}

int rota_ssh_config(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Print settings with which ssh, scp and editors reach your running jobs as job-ID. Use it as: rota "
        "ssh-config >>~/.ssh/config"
    };
    struct arena *arena = cmd->arena;
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, NULL, &status))
        return status;
    const char *rota = arena_printf(arena, "%s/rota", program_commands_folder(arena));
    /* The user's name on the cluster may differ from the name on a desktop. */
    string_vector answer =
        text_split(arena, children_ask(arena, WORDS(rota, "connect", "--print-user")), "\n");
    if (!answer.count)
        return command_fail(cmd, VERB_FAILED,
                            "cannot learn your name on the cluster; check that `squeue` works");
    const char *key = ensure_key(arena, &err);
    if (!key)
        return command_fail(cmd, VERB_FAILED, "%s", err.text);
    /* The first line is empty, in case the file that this text is added to lacks its last newline. */
    printf("\n"
           "# rota has already identified both ends of these connections, so no host key is kept.\n"
           "Host job-1* job-2* job-3* job-4* job-5* job-6* job-7* job-8* job-9*\n"
           "    ProxyCommand %s connect %%h\n"
           "    User \"%s\"\n"
           "    IdentityFile \"%s\"\n"
           "    IdentitiesOnly yes\n"
           "    StrictHostKeyChecking no\n"
           "    UserKnownHostsFile /dev/null\n"
           "    LogLevel ERROR\n",
           without_tokens(arena, proxy_command(arena, rota)), answer.items[answer.count - 1],
           without_tokens(arena, key));
    return 0;
}
