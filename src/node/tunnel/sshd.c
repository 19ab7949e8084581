#include "node/tunnel/sshd.h"

#include "base/text.h"
#include "model/limits.h"
#include "model/variables.h"
#include "os/files.h"
#include "os/spawn.h"
#include "os/users.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROGRAM_FOLDERS                                                                                      \
    "/usr/sbin:/usr/bin:/usr/local/sbin:/usr/local/bin:/usr/lib/openssh:/usr/libexec/openssh:/usr/lib/ssh:/" \
    "usr/libexec/ssh"
/* A session gets this word as its command when the client asks for SFTP, as scp does. */
#define SFTP_COMMAND "rota-sftp-server"

/* The system's folders come before PATH, so that a job's conda environment does not replace the site's
 * OpenSSH. */
static const char *find_program(struct arena *arena, const char *name, struct error *err)
{
    string_vector folders =
        text_split(arena, arena_printf(arena, PROGRAM_FOLDERS ":%s", text_or(getenv("PATH"), "")), ":");
    const char *path = spawn_find(arena, name, &folders, spawn_is_executable);
    if (!path)
        error_fill(err, ERR_SYSTEM,
                   "the job's node has no %s; install OpenSSH's server there, or use `rota exec`", name);
    return path;
}

/* The job's LD_LIBRARY_PATH is left out, because OpenSSH refuses to start with another build of OpenSSL. */
static bool run_program(struct arena *arena, struct spawn request, int *status, struct error *err)
{
    struct variables environment = { arena };
    for (char **entry = environ; *entry; entry++) {
        if (!text_after(*entry, "LD_"))
            variables_put(&environment, *entry);
    }
    request.environment = variables_finish(&environment);
    pid_t pid = spawn(&request, err);
    return pid >= 0 && spawn_await(pid, SPAWN_NO_TIMEOUT, status);
}

/* Returns a descriptor of a new key whose file is already deleted, so that a kill leaves nothing behind. */
static int make_host_key(struct arena *arena, struct error *err)
{
    const char *keygen = find_program(arena, "ssh-keygen", err);
    if (!keygen)
        return -1;
    char folder[] = "/tmp/rota-sshd-XXXXXX";
    if (!mkdtemp(folder)) {
        error_fill_errno(err, "cannot make a folder in the node's /tmp");
        return -1;
    }
    const char *key = arena_printf(arena, "%s/key", folder);
    const char *words[] = { keygen, "-q", "-t", "ecdsa", "-N", "", "-f", key, NULL };
    struct spawn request = { words, SPAWN_FDS(SPAWN_DEV_NULL, STDERR_FILENO, STDERR_FILENO) };
    bool ran = run_program(arena, request, NULL, err);
    int fd = open(key, O_RDONLY | O_CLOEXEC);
    if (ran && fd < 0)
        error_fill_errno(err, "ssh-keygen made no key");
    unlink(key);
    unlink(arena_printf(arena, "%s.pub", key));
    rmdir(folder);
    return fd;
}

/* sshd closes the descriptors that it inherits, so it opens this process's descriptors by their paths. */
static const char *descriptor_path(struct arena *arena, int fd)
{
    return arena_printf(arena, "/proc/%d/fd/%d", getpid(), fd);
}

static const char *configuration(struct arena *arena, int key_fd)
{
    const char *user = user_name(arena, getuid());
    return arena_printf(arena,
                        "HostKey %s\n"
                        "AllowUsers \"%s\"\n"
                        "AuthenticationMethods publickey\n"
                        "AuthorizedKeysFile none\n"
                        "AuthorizedKeysCommand /bin/echo %%t %%k\n"
                        "AuthorizedKeysCommandUser \"%s\"\n"
                        "ForceCommand /proc/%d/exe session %d\n"
                        "Subsystem sftp " SFTP_COMMAND "\n"
                        "AcceptEnv *\n"
                        "X11Forwarding yes\n"
                        "PrintMotd no\n"
                        "LogLevel FATAL\n",
                        descriptor_path(arena, key_fd), user, user, getpid(), getpid());
}

bool sshd_serve(struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *sshd = find_program(&arena, "sshd", err);
    AUTO_CLOSE int key_fd = sshd ? make_host_key(&arena, err) : -1;
    if (key_fd < 0)
        return false;
    const char *text = configuration(&arena, key_fd);
    AUTO_CLOSE int config_fd = memfd_create("sshd_config", MFD_CLOEXEC);
    if (config_fd < 0 || !fd_write_all(config_fd, text, strlen(text)))
        return error_errno(err, "cannot hold sshd's configuration");
    /* Root's sshd needs this empty folder, which Debian makes only when the ssh service starts. */
    if (getuid() == 0)
        mkdir("/run/sshd", 0755);
    const char *words[] = { sshd, "-i", "-e", "-f", descriptor_path(&arena, config_fd), NULL };
    /* sshd exits with 255 even when the client says goodbye, and prints its own errors. */
    return run_program(&arena, (struct spawn){ words }, NULL, err);
}

/* The job's copies of these variables describe the terminal and the connection from which it was submitted.
 */
static bool is_set_by_session(const char *entry)
{
    return text_after(entry, "SSH_") || text_after(entry, "TERM=") || text_after(entry, "DISPLAY=") ||
           text_after(entry, "PWD=") || text_after(entry, "SHELL=");
}

static bool adopt_variables(struct arena *arena, pid_t server, struct error *err)
{
    AUTO_BUFFER struct buffer entries = { 0 };
    if (!file_read(arena_printf(arena, "/proc/%d/environ", server), 2 * LIMIT_ENVIRONMENT_BYTES, &entries,
                   err))
        return false;
    for (size_t at = 0; at < entries.size; at += strlen(entries.data + at) + 1) {
        if (!is_set_by_session(entries.data + at))
            putenv(arena_strdup(arena, entries.data + at));
    }
    return true;
}

bool sshd_become_session(pid_t server, struct error *err)
{
    /* The arena is never freed, because the environment points into it. */
    static struct arena arena;
    const char *command = getenv("SSH_ORIGINAL_COMMAND"), *program = text_or(getenv("SHELL"), "/bin/sh");
    unsetenv("SSH_ORIGINAL_COMMAND");
    if (text_equal(command, SFTP_COMMAND)) {
        command = NULL;
        if (!(program = find_program(&arena, "sftp-server", err)))
            return false;
    } else if (!adopt_variables(&arena, server, err)) {
        return false;
    }
    /* The shell is not a login shell, since a profile would replace the job's PATH. */
    execl(program, program, command ? "-c" : NULL, command, NULL);
    return error_errno(err, "cannot run %s", program);
}
