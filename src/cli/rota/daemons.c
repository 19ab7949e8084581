#include "cli/rota/daemons.h"

#include "base/text.h"
#include "cluster/cluster_dir.h"
#include "os/clock.h"
#include "os/daemon.h"
#include "os/daemon_words.h"
#include "os/files.h"
#include "os/program.h"
#include "os/spawn.h"
#include "wire/unix_socket.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    TIMEOUT_MS = 60 * 1000,
    POLL_MS = 2,
    AGENTS_AT_ONCE = 32,
};

int daemons_lock(const char *dir)
{
    int fd = open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* If the folder cannot be locked, the daemons' own locks still keep out a second copy of each daemon. */
    if (fd >= 0)
        TEMP_FAILURE_RETRY(flock(fd, LOCK_EX));
    return fd;
}

/* A daemon that is starting. */
struct start {
    const char *what, *log_path;
    int report_fd;
    pid_t pid;
};

static string_vector daemon_words(struct arena *arena, const char *program, const char *dir)
{
    string_vector words = { 0 };
    arena_push(arena, &words, program_helper_path(arena, program));
    daemon_words_add(arena, &words, "--dir", dir);
    return words;
}

static string_vector controller_words(struct arena *arena, const struct up_settings *settings)
{
    string_vector words = daemon_words(arena, "rota-controller", settings->dir);
    daemon_words_add(arena, &words, "--config", settings->config_path);
    daemon_words_add(arena, &words, "--listen", settings->listen);
    daemon_words_add(arena, &words, "--advertise", settings->advertise);
    daemon_words_add(arena, &words, "--standby", settings->standby ? "yes" : NULL);
    return words;
}

static string_vector agent_words(struct arena *arena, const struct up_settings *settings, const char *role)
{
    string_vector words = daemon_words(arena, "rota-agent", settings->dir);
    daemon_words_add(arena, &words, "--node", settings->node);
    daemon_words_add(arena, &words, "--join", role);
    daemon_words_add(arena, &words, "--simulated", settings->local_nodes ? "yes" : NULL);
    daemon_words_add(arena, &words, "--cpus", settings->cpus);
    daemon_words_add(arena, &words, "--mem", settings->memory);
    daemon_words_add(arena, &words, "--gres", settings->gres);
    daemon_words_add(arena, &words, "--features", settings->features);
    daemon_words_add(arena, &words, "--transient",
                     settings->transient || settings->notice || settings->end ? "yes" : NULL);
    daemon_words_add(arena, &words, "--notice", settings->notice);
    daemon_words_add(arena, &words, "--grace", settings->grace);
    daemon_words_add(arena, &words, "--end", settings->end);
    return words;
}

static bool begin_start(struct arena *arena, string_vector command, struct start *start, struct error *err)
{
    /* --ready-fd goes first, so that the daemon can report mistakes in the other options. */
    string_vector all = { 0 };
    arena_push(arena, &all, command.items[0]);
    daemon_words_add(arena, &all, "--ready-fd", "3");
    for (size_t i = 1; i < command.count; i++)
        arena_push(arena, &all, command.items[i]);
    arena_push(arena, &all, NULL);
    const char **words = all.items;
    int pipe_fds[2];
    AUTO_CLOSE int log_fd = open(start->log_path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    if (log_fd < 0 || pipe2(pipe_fds, O_CLOEXEC) < 0)
        return error_errno(err, "cannot open %s", start->log_path);
    /* The daemon keeps nothing of this process but its log, and the pipe on which it reports as descriptor 3.
     */
    struct spawn request = { words, SPAWN_FDS(SPAWN_DEV_NULL, log_fd, log_fd, pipe_fds[1]),
                             .close_other_fds = true, .work_dir = "/", .group = SPAWN_NEW_SESSION };
    start->pid = spawn(&request, err);
    int failure = start->pid < 0 ? errno : 0;
    close(pipe_fds[1]);
    start->report_fd = pipe_fds[0];
    if (!failure)
        return true;
    fd_close(&start->report_fd);
    return error_set(err, ERR_SYSTEM, "cannot run %s: %s; keep bin/ and libexec/ side by side", words[0],
                     strerror(failure));
}

static bool finish_start(struct start *start, struct error *err)
{
    bool started = daemon_await_start(start->report_fd, err);
    fd_close(&start->report_fd);
    /* A daemon holds its lock until it has exited, and the next command would take it for a running one. */
    if (!started)
        spawn_await(start->pid, TIMEOUT_MS, NULL);
    if (!started && err->code == ERR_DISCONNECTED)
        error_fill(err, ERR_SYSTEM, "%s ended without saying why; see %s", start->what, start->log_path);
    return started;
}

/* A daemon that has just been killed holds its lock for a moment longer, so this function waits for such a
 * daemon to end. */
static bool is_running(const char *pid_path)
{
    pid_t pid;
    for (int64_t deadline_ms = clock_steady_ms() + TIMEOUT_MS; daemon_is_running(pid_path, &pid);) {
        if (!daemon_is_dying(pid) || clock_steady_ms() > deadline_ms)
            return true;
        clock_pause_ms(POLL_MS);
    }
    return false;
}

struct client *daemons_ensure_controller(struct arena *arena, const struct up_settings *settings,
                                         bool *started, struct error *err)
{
    const char *dir = settings->dir;
    struct start start = { "the controller", arena_printf(arena, "%s/controller.log", dir), -1 };
    *started = false;
    for (int64_t deadline_ms = clock_steady_ms() + TIMEOUT_MS;; clock_pause_ms(POLL_MS)) {
        if (!*started && !is_running(cluster_controller_pid_path(arena, dir))) {
            if (!begin_start(arena, controller_words(arena, settings), &start, err) ||
                !finish_start(&start, err))
                return NULL;
            *started = true;
        }
        struct client *client = client_open_now(dir, err);
        if (client || err->code != ERR_NO_CLUSTER)
            return client;
        /* A controller on another host may hold the lock, and its socket cannot be reached from this host. */
        if (*started || clock_steady_ms() > deadline_ms || folder_is_networked(dir)) {
            error_fill(err, ERR_BUSY,
                       "a controller holds %s but does not answer here; it may be on another host (see %s)",
                       dir, start.log_path);
            return NULL;
        }
    }
}

static bool is_this_host(const char *name)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    size_t length = strcspn(host, ".");
    return text_equal(name, "localhost") ||
           (strcspn(name, ".") == length && strncasecmp(name, host, length) == 0);
}

static string_vector wanted_nodes(struct arena *arena, const struct up_settings *settings,
                                  const node_vector *nodes)
{
    string_vector wanted = { 0 };
    bool any_declared = false;
    vector_each (node, nodes) {
        any_declared |= node->declared_host != NULL;
        if (node->declared_host && (settings->local_nodes || is_this_host(node->declared_host)))
            arena_push(arena, &wanted, node->name);
    }
    if (!any_declared && !settings->standby)
        arena_push(arena, &wanted, settings->node);
    return wanted;
}

static bool begin_agent(struct arena *arena, const struct up_settings *settings, const char *role,
                        struct start *start, struct error *err)
{
    *start = (struct start){ arena_printf(arena, "the agent of %s", settings->node),
                             arena_printf(arena, "%s/agent-%s.log", settings->dir, settings->node), -1 };
    return begin_start(arena, agent_words(arena, settings, role), start, err);
}

bool daemons_ensure_joined_agent(struct arena *arena, const struct up_settings *settings, const char *role,
                                 struct error *err)
{
    struct start start;
    return is_running(cluster_agent_pid_path(arena, settings->dir, settings->node)) ||
           (begin_agent(arena, settings, role, &start, err) && finish_start(&start, err));
}

bool daemons_become_agent(struct arena *arena, const struct up_settings *settings, const char *role,
                          struct error *err)
{
    string_vector words = agent_words(arena, settings, role);
    arena_push(arena, &words, NULL);
    execv(words.items[0], (char **)words.items);
    return error_errno(err, "cannot run %s", words.items[0]);
}

static bool start_agents(struct arena *arena, const struct up_settings *settings, const string_vector *names,
                         struct error *err)
{
    struct start starts[AGENTS_AT_ONCE];
    size_t count = 0;
    bool fine = true;
    for (size_t i = 0; fine && i < names->count; i++) {
        const char *name = names->items[i];
        if (!is_running(cluster_agent_pid_path(arena, settings->dir, name))) {
            fine = begin_agent(arena,
                               &(struct up_settings){
                                   .dir = settings->dir, .local_nodes = settings->local_nodes, .node = name },
                               NULL, &starts[count], err);
            count += fine;
        }
        if (fine && count < AGENTS_AT_ONCE && i + 1 < names->count)
            continue;
        for (; count; count--)
            fine = finish_start(&starts[count - 1], fine ? err : &(struct error){ 0 }) && fine;
    }
    return fine;
}

static const char *first_absent(const node_vector *nodes, const string_vector *names)
{
    vector_each (name, names) {
        bool present = false;
        vector_each (node, nodes)
            present |= node->responding && text_equal(node->name, *name);
        if (!present)
            return *name;
    }
    return NULL;
}

bool daemons_ensure_agents(struct arena *arena, const struct up_settings *settings, struct client *client,
                           string_vector *nodes, struct error *err)
{
    const struct cluster_page *cluster = client_list_cluster(client, arena, err);
    if (!cluster)
        return false;
    *nodes = wanted_nodes(arena, settings, &cluster->nodes);
    for (int64_t deadline_ms = clock_steady_ms() + TIMEOUT_MS;; clock_pause_ms(POLL_MS)) {
        AUTO_ARENA struct arena scratch = { 0 };
        if (!start_agents(&scratch, settings, nodes, err) ||
            !(cluster = client_list_cluster(client, &scratch, err)))
            return false;
        const char *absent = first_absent(&cluster->nodes, nodes);
        if (!absent)
            return true;
        if (clock_steady_ms() > deadline_ms)
            return error_set(err, ERR_TIMEOUT,
                             "the agent of %s runs but does not connect; see %s/agent-%s.log", absent,
                             settings->dir, absent);
    }
}

string_vector daemons_pid_paths(struct arena *arena, const char *dir)
{
    string_vector paths = { 0 };
    DIR *listing = opendir(dir);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (text_equal(strrchr(entry->d_name, '.'), ".pid") &&
            (text_after(entry->d_name, "agent-") || text_after(entry->d_name, "controller.")))
            arena_push(arena, &paths, arena_printf(arena, "%s/%s", dir, entry->d_name));
    }
    if (listing)
        closedir(listing);
    return paths;
}

bool daemons_left_behind(struct arena *arena, const char *dir)
{
    return access(cluster_socket_path(arena, dir), F_OK) == 0 ||
           daemon_is_running(cluster_controller_pid_path(arena, dir), NULL);
}

static bool await_end(const char *pid_path, struct error *err)
{
    pid_t pid;
    for (int64_t deadline_ms = clock_steady_ms() + TIMEOUT_MS; daemon_is_running(pid_path, &pid);) {
        if (clock_steady_ms() > deadline_ms)
            return error_set(err, ERR_TIMEOUT, "process %d (%s) does not stop; see the log beside that file",
                             pid, pid_path);
        clock_pause_ms(POLL_MS);
    }
    unlink(pid_path);
    return true;
}

const struct agent_status *daemons_ask_proxy(struct client *client, struct arena *arena, struct error *err)
{
    return client ? client_call(client, MSG_GET_AGENT_STATUS, NULL, MSG_AGENT_STATUS, arena, err) : NULL;
}

bool daemons_controller_stands_by(struct arena *arena, const char *dir)
{
    struct error ignored;
    AUTO_CLIENT struct client *client = client_open_now(dir, &ignored);
    return daemons_ask_proxy(client, arena, &ignored);
}

bool daemons_check_not_hung(struct arena *arena, const char *dir, struct error *err)
{
    AUTO_CLIENT struct client *client = client_open_now(dir, err);
    if (client)
        return daemons_ask_proxy(client, arena, err) || err->code != ERR_TIMEOUT;
    /* The socket of a daemon that has hung for long is full of connections that nobody has accepted. */
    AUTO_CLOSE int fd = unix_socket_connect_now(cluster_socket_path(arena, dir), &(struct error){ 0 });
    return fd >= 0 || errno != EAGAIN;
}

bool daemons_await_all(struct arena *arena, const char *dir, struct error *err)
{
    string_vector paths = daemons_pid_paths(arena, dir);
    vector_each (path, &paths) {
        if (!await_end(*path, err))
            return false;
    }
    return true;
}

bool daemons_end_agent(struct arena *arena, const struct up_settings *settings, int signal, struct error *err)
{
    const char *path = cluster_agent_pid_path(arena, settings->dir, settings->node);
    pid_t pid;
    if (signal && daemon_is_running(path, &pid) && pid > 0)
        kill(pid, signal);
    return await_end(path, err);
}

bool daemons_stop_controller(struct arena *arena, const char *dir, struct error *err)
{
    const char *path = cluster_controller_pid_path(arena, dir);
    pid_t pid;
    if (daemon_is_running(path, &pid) && pid > 0)
        kill(pid, SIGTERM);
    return await_end(path, err);
}

bool daemons_stop(struct arena *arena, const char *dir, struct error *err)
{
    string_vector paths = daemons_pid_paths(arena, dir);
    vector_each (path, &paths) {
        pid_t pid;
        if (text_after(strrchr(*path, '/'), "/agent-") && daemon_is_running(*path, &pid) && pid > 0)
            kill(pid, SIGTERM);
    }
    return daemons_await_all(arena, dir, err);
}
