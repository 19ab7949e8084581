/* pam_rota_adopt.so: admits a user to a node only while the user has a job there, and puts the login in the
 * newest such job. */
#include "wire/login_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <security/pam_modutil.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

enum {
    ANSWER_TIMEOUT_S = 20
};

struct options {
    const char *dir;
    bool ignores_jobless;
};

static bool parse_options(pam_handle_t *pamh, int argc, const char **argv, struct options *options)
{
    *options = (struct options){ "/var/lib/rota" };
    for (int i = 0; i < argc; i++) {
        if (strncmp(argv[i], "dir=/", strlen("dir=/")) == 0) {
            options->dir = argv[i] + strlen("dir=");
        } else if (strcmp(argv[i], "action_no_jobs=ignore") == 0) {
            options->ignores_jobless = true;
        } else if (strcmp(argv[i], "action_no_jobs=deny") != 0 &&
                   strcmp(argv[i], "action_unknown=newest") != 0) {
            pam_syslog(pamh, LOG_ERR,
                       "cannot use the option %s; the options are dir= and action_no_jobs=", argv[i]);
            return false;
        }
    }
    return true;
}

static double made_at(const void *path)
{
    struct stat status = { 0 };
    stat(*(char *const *)path, &status);
    return (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

static int compare_newest_first(const void *a, const void *b)
{
    double first = made_at(a), second = made_at(b);
    return (first < second) - (first > second);
}

/* The socket is named through a descriptor, because its path may be too long for an address. */
static bool connect_to_root(int fd, const char *path)
{
    struct sockaddr_un address = { AF_UNIX };
    struct ucred peer;
    int file = open(path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return false;
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", file);
    bool is_connected = connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
    close(file);
    return is_connected && getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 &&
           peer.uid == 0;
}

static bool ask_shepherd(const char *path, char answer[LOGIN_ANSWER_MAX_BYTES])
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    struct timeval timeout = { ANSWER_TIMEOUT_S };
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    ssize_t size = connect_to_root(fd, path)
                       ? TEMP_FAILURE_RETRY(recv(fd, answer, LOGIN_ANSWER_MAX_BYTES - 1, MSG_WAITALL))
                       : 0;
    close(fd);
    if (size <= 0)
        return false;
    answer[size] = '\0';
    return true;
}

static bool enter_namespace(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool has_entered = setns(fd, CLONE_NEWNS) == 0;
    close(fd);
    return has_entered;
}

static int follow_answer(pam_handle_t *pamh, char *answer)
{
    for (const char *line; (line = strsep(&answer, "\n")) && *line;) {
        if (*line == '/' ? !enter_namespace(line) : pam_putenv(pamh, line) != PAM_SUCCESS) {
            pam_syslog(pamh, LOG_ERR, "cannot apply %s: %m", line);
            return PAM_SYSTEM_ERR;
        }
    }
    return PAM_SUCCESS;
}

static bool join_newest_job(const char *dir, uid_t uid, char answer[LOGIN_ANSWER_MAX_BYTES])
{
    char *pattern;
    if (asprintf(&pattern, "%s/local/spool-*/" LOGINS_FOLDER "/%u.*", dir, uid) < 0)
        return false;
    glob_t sockets = { 0 };
    bool has_joined = false;
    if (glob(pattern, GLOB_NOSORT, NULL, &sockets) == 0)
        qsort(sockets.gl_pathv, sockets.gl_pathc, sizeof *sockets.gl_pathv, compare_newest_first);
    for (size_t i = 0; !has_joined && i < sockets.gl_pathc; i++)
        has_joined = ask_shepherd(sockets.gl_pathv[i], answer);
    globfree(&sockets);
    free(pattern);
    return has_joined;
}

static int adopt(pam_handle_t *pamh, int argc, const char **argv)
{
    const char *name;
    const struct passwd *user =
        pam_get_user(pamh, &name, NULL) == PAM_SUCCESS ? pam_modutil_getpwnam(pamh, name) : NULL;
    if (!user)
        return PAM_USER_UNKNOWN;
    if (user->pw_uid == 0)
        return PAM_IGNORE;
    struct options options;
    if (!parse_options(pamh, argc, argv, &options))
        return PAM_SERVICE_ERR;
    char answer[LOGIN_ANSWER_MAX_BYTES];
    if (join_newest_job(options.dir, user->pw_uid, answer))
        return follow_answer(pamh, answer);
    return options.ignores_jobless ? PAM_IGNORE : PAM_PERM_DENIED;
}

EXPORTED int pam_sm_acct_mgmt(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    int result = adopt(pamh, argc, argv);
    if (result == PAM_PERM_DENIED && !((unsigned)flags & PAM_SILENT))
        pam_error(pamh, "Access denied by pam_rota_adopt: you have no running job on this node");
    return result;
}

/* For a keyboard-interactive login, sshd checks the account in a process that then exits. And pam_systemd
 * moves a login to a cgroup of its own. So the login is adopted again when its session opens. */
EXPORTED int pam_sm_open_session(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    (void)flags;
    int result = adopt(pamh, argc, argv);
    /* Another module may have admitted a user who has no job, such as an administrator. */
    return result == PAM_PERM_DENIED && !pam_getenv(pamh, "SLURM_JOB_ID") ? PAM_IGNORE : result;
}

EXPORTED int pam_sm_close_session(pam_handle_t *pamh, int flags, int argc, const char **argv)
{
    (void)pamh, (void)flags, (void)argc, (void)argv;
    return PAM_IGNORE;
}
