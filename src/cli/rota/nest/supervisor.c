/* The nest's supervisor. It runs the nest's controller, and the launchers: the commands, such as srun,
 * that start the nest's nodes and last as long as those nodes. */
#include "cli/rota/nest/internal.h"
#include "cli/rota/nest/upkeep.h"

#include "base/size.h"
#include "base/text.h"
#include "cluster/cluster_dir.h"
#include "model/notice.h"
#include "os/clock.h"
#include "os/daemon.h"
#include "os/files.h"
#include "os/program.h"
#include "wire/tcp_socket.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    JOIN_TIMEOUT_S = 300,
    POLL_MS = 10,
    TICK_MS = 500,
};

struct launcher {
    pid_t pid; /* This is 0 once the launcher has ended. */
    enum notice_method method;
};

struct supervisor {
    const struct nest *nest;
    struct arena *arena;
    struct up_settings settings;
    const char *token_path, *notice_path, *log_path;
    VECTOR(struct launcher) launchers;
    int input_fd; /* The launchers' stdin. Nothing is written to it, and closing it is a notice. */
};

/* The controller is started again if it has died, as happens when the outer scheduler signals every
 * process of the job. */
static struct client *connect_controller(const struct supervisor *supervisor, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    return daemons_ensure_controller(&arena, &supervisor->settings, &(bool){ false }, err);
}

static void *call(const struct supervisor *supervisor, enum message_kind kind, const void *request,
                  enum message_kind reply_kind, struct error *err)
{
    AUTO_CLIENT struct client *client = connect_controller(supervisor, err);
    return client ? client_call(client, kind, request, reply_kind, supervisor->arena, err) : NULL;
}

static bool find_endpoint(struct arena *arena, const char *host, struct endpoint *endpoint, struct error *err)
{
    endpoint_vector found = { 0 };
    if (!tcp_resolve(arena, tcp_address_format(arena, host, TCP_DEFAULT_PORT), &found, err))
        return false;
    *endpoint = found.items[0];
    return true;
}

static bool find_own_endpoint(const struct nest *nest, struct endpoint *endpoint, struct error *err)
{
    struct arena *arena = nest->arena;
    bool stays_here = nest->outer.grants.count == 1 && nest->outer.kind != &outer_slurm;
    if (nest->request.listen || stays_here)
        return find_endpoint(arena, text_or(nest->request.listen, "127.0.0.1"), endpoint, err);
    /* Debian gives a host's own name the address 127.0.1.1, at which no other host can reach it. */
    if (find_endpoint(arena, daemons_own_node_name(arena), endpoint, err) &&
        !text_equal(endpoint_host(endpoint).text, "127.0.1.1"))
        return true;
    string_vector hosts = tcp_interface_hosts(arena, AF_INET);
    return find_endpoint(arena, hosts.count ? hosts.items[0] : "127.0.0.1", endpoint, err);
}

/* Several nests may share a host, so the kernel picks the port. */
static bool choose_address(struct supervisor *supervisor, struct error *err)
{
    struct endpoint endpoint;
    bool is_found = find_own_endpoint(supervisor->nest, &endpoint, err);
    endpoint.v4.sin_port = 0; /* The port lies at the same offset in IPv4 and IPv6 addresses. */
    AUTO_CLOSE int probe = is_found ? tcp_listen(&endpoint, err) : -1;
    if (probe < 0)
        return error_set(err, err->code, "%s; give --listen a name or address of this host", err->text);
    endpoint = tcp_own_end(probe);
    supervisor->settings.listen = arena_strdup(supervisor->arena, endpoint_address(&endpoint).text);
    return true;
}

static bool remove_nodes(const struct supervisor *supervisor, struct error *err)
{
    AUTO_CLIENT struct client *client = connect_controller(supervisor, err);
    const struct cluster_page *cluster = client ? client_list_cluster(client, supervisor->arena, err) : NULL;
    if (!cluster)
        return false;
    vector_each (node, &cluster->nodes) {
        if (node->machine &&
            !client_call(client, MSG_REMOVE_NODES, &(struct node_removal){ node->name, true }, MSG_DONE,
                         supervisor->arena, err))
            return false;
    }
    return true;
}

/* The jobs that an earlier nest left running ended with that nest's allocation, so its nodes are removed
 * without waiting for their leases. */
static bool start_controller(struct supervisor *supervisor, struct error *err)
{
    struct arena *arena = supervisor->arena;
    const char *dir = supervisor->settings.dir, *config = supervisor->nest->request.config_path;
    if (daemon_is_running(cluster_controller_pid_path(arena, dir), NULL))
        return error_set(err, ERR_BUSY, "a cluster is running in %s; stop it with `rota down --dir %s`", dir,
                         dir);
    supervisor->settings.config_path = nest_folder_configure(arena, dir, config, false, err);
    if (!supervisor->settings.config_path || !choose_address(supervisor, err) ||
        !remove_nodes(supervisor, err) || !nest_folder_configure(arena, dir, config, true, err))
        return false;
    const struct status_reply *status =
        call(supervisor, MSG_RECONFIGURE, &(struct reconfigure_request){ 0 }, MSG_STATUS, err);
    if (status && status->restore_note)
        fprintf(stderr, "rota nest: %s Give such commands with ROTA_DIR=%s.\n", status->restore_note, dir);
    return status;
}

static string_vector node_words(const struct supervisor *supervisor)
{
    struct arena *arena = supervisor->arena;
    struct maybe end_s = supervisor->nest->outer.end_s;
    string_vector words = WORDS(arena_printf(arena, "%s/rota", program_commands_folder(arena)), "nest",
                                "--join", arena_printf(arena, "--grace=%u", supervisor->nest->grace_s));
    arena_push(arena, &words,
               end_s.set ? arena_printf(arena, "--end=@%" PRId64, end_s.value) : "--end=never");
    return words;
}

static bool launch_nodes(struct supervisor *supervisor, struct error *err)
{
    const struct outer *outer = &supervisor->nest->outer;
    const struct token_reply *reply =
        call(supervisor, MSG_MAKE_TOKEN, &(struct token_request){ .life_s = JOIN_TIMEOUT_S }, MSG_TOKEN, err);
    if (!reply)
        return false;
    struct node_options options = { node_words(supervisor), reply->token, supervisor->token_path,
                                    supervisor->notice_path };
    node_launch_vector launches = { 0 };
    AUTO_CLOSE int log =
        open(supervisor->log_path, O_WRONLY | O_APPEND | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (log < 0)
        return error_errno(err, "cannot write %s", supervisor->log_path);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(err, "cannot make a pipe");
    AUTO_CLOSE int input = ends[0];
    supervisor->input_fd = ends[1];
    unlink(supervisor->notice_path);
    if (!outer->kind->plan(outer, &options, &launches, err))
        return false;
    vector_each (launch, &launches) {
        pid_t pid = children_start(
            launch->words, launch->environment,
            &(struct child_streams){ launch->method == NOTICE_BY_END_OF_INPUT ? input : -1, log }, err);
        if (!pid)
            return false;
        arena_push(supervisor->arena, &supervisor->launchers, (struct launcher){ pid, launch->method });
    }
    return true;
}

static size_t count_launchers(struct supervisor *supervisor)
{
    size_t count = 0;
    vector_each (launcher, &supervisor->launchers)
        count += !children_reap(&launcher->pid, NULL);
    return count;
}

static size_t count_nodes(const struct supervisor *supervisor)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error ignored;
    AUTO_CLIENT struct client *client = connect_controller(supervisor, &ignored);
    const struct cluster_page *cluster = client ? client_list_cluster(client, &arena, &ignored) : NULL;
    size_t count = 0;
    for (size_t i = 0; cluster && i < cluster->nodes.count; i++)
        count += cluster->nodes.items[i].responding;
    return count;
}

/* Quotes the first error in the launchers' log, because the later errors only follow from the first. */
static bool explain_join_failure(const struct supervisor *supervisor, size_t joined, struct error *err)
{
    AUTO_BUFFER struct buffer log = { 0 };
    file_read(supervisor->log_path, MIB, &log, err);
    string_vector lines = text_split(supervisor->arena, log.data, "\n");
    const char *complaint = NULL;
    for (size_t i = 0; i < lines.count && !(complaint && strcasestr(complaint, "error")); i++)
        complaint = lines.items[i];
    return error_set(
        err, ERR_NO_NODE,
        "%zu of %zu nodes joined (%.300s); see %s. Each must have rota in the same place, and reach "
        "%s, which --listen can change",
        joined, supervisor->nest->outer.grants.count, text_or(complaint, "no word of why"),
        supervisor->log_path, supervisor->settings.listen);
}

static bool await_nodes(struct supervisor *supervisor, struct error *err)
{
    int64_t deadline_ms = clock_steady_ms() + JOIN_TIMEOUT_S * INT64_C(1000);
    for (size_t joined; (joined = count_nodes(supervisor)) < supervisor->nest->outer.grants.count;) {
        if (count_launchers(supervisor) < supervisor->launchers.count || clock_steady_ms() > deadline_ms)
            return explain_join_failure(supervisor, joined, err);
        if (children_await(POLL_MS) == SIGTERM)
            return error_set(err, ERR_DISCONNECTED, "it was stopped before its nodes had joined");
        nest_folder_renew(supervisor->settings.dir);
    }
    unlink(supervisor->token_path);
    return call(supervisor, MSG_REVOKE_TOKENS, NULL, MSG_DONE, err);
}

static bool note_nodes(const struct supervisor *supervisor, struct upkeep *upkeep, struct error *err)
{
    AUTO_CLIENT struct client *client = connect_controller(supervisor, err);
    const struct cluster_page *cluster = client ? client_list_cluster(client, supervisor->arena, err) : NULL;
    if (!cluster)
        return false;
    upkeep_begin(upkeep, &cluster->nodes);
    return nest_folder_note_nodes(supervisor->arena, supervisor->settings.dir, &cluster->nodes, err);
}

static void keep_controller_running(const struct supervisor *supervisor)
{
    nest_folder_renew(supervisor->settings.dir);
    client_close(connect_controller(supervisor, &(struct error){ 0 }));
}

/* Every node is drained first, or else the jobs of a node that leaves would start again on the next node. */
static void send_notice(struct supervisor *supervisor)
{
    struct error ignored;
    call(supervisor, MSG_NODE_COMMAND, &(struct node_command){ "ALL", NODE_DRAIN, "The nest is closing" },
         MSG_DONE, &ignored);
    bool all_told = true;
    fd_close(&supervisor->input_fd);
    vector_each (launcher, &supervisor->launchers) {
        if (launcher->pid && launcher->method == NOTICE_BY_SIGTERM)
            kill(launcher->pid, SIGTERM);
        all_told &= !launcher->pid || launcher->method != NOTICE_BY_FILE;
    }
    if (all_told)
        return;
    file_replace(supervisor->notice_path, (struct bytes){ "", 0 }, 0600, &ignored);
    const struct status_reply *status = call(supervisor, MSG_GET_STATUS, NULL, MSG_STATUS, &ignored);
    if (status && !status->running_jobs)
        remove_nodes(supervisor, &ignored); /* Idle nodes need not wait to notice the file. */
}

static void await_launchers(struct supervisor *supervisor, int64_t timeout_ms)
{
    for (int64_t deadline_ms = clock_steady_ms() + timeout_ms;
         count_launchers(supervisor) && clock_steady_ms() < deadline_ms;) {
        keep_controller_running(supervisor);
        children_await(TICK_MS / 5);
    }
}

static void stop_nodes(struct supervisor *supervisor, bool have_joined)
{
    if (have_joined && count_launchers(supervisor)) {
        send_notice(supervisor);
        await_launchers(supervisor, notice_lead_ms(supervisor->nest->grace_s));
    }
    vector_each (launcher, &supervisor->launchers) {
        if (launcher->pid)
            kill(launcher->pid, SIGTERM);
    }
    await_launchers(supervisor, NOTICE_LEAVE_S * INT64_C(1000));
    vector_each (launcher, &supervisor->launchers)
        children_await_end(&launcher->pid, 0);
    unlink(supervisor->token_path);
    unlink(supervisor->notice_path);
}

bool nest_supervise(void *context, int *ready_fd, struct error *err)
{
    const struct nest *nest = context;
    struct arena *arena = nest->arena;
    const char *dir = nest->request.dir;
    struct supervisor supervisor = { nest,
                                     arena,
                                     { dir },
                                     .input_fd = -1,
                                     .token_path = arena_printf(arena, "%s/token", dir),
                                     .notice_path = arena_printf(arena, "%s/closing", dir),
                                     .log_path = arena_printf(arena, "%s/nodes.log", dir) };
    struct upkeep upkeep = { nest, arena, nest->start_ms };
    AUTO_CLOSE int lock = nest_folder_lock(arena, dir);
    if (!nest_folder_claim(arena, dir, err))
        return false;
    bool is_up = start_controller(&supervisor, err);
    fd_close(&lock);
    is_up = is_up && launch_nodes(&supervisor, err) && await_nodes(&supervisor, err) &&
            note_nodes(&supervisor, &upkeep, err);
    if (is_up)
        daemon_report_start(ready_fd, NULL);
    while (is_up && count_launchers(&supervisor) && children_await(TICK_MS) != SIGTERM) {
        keep_controller_running(&supervisor);
        upkeep_tend(&upkeep);
    }
    stop_nodes(&supervisor, is_up);
    upkeep_end(&upkeep);
    if (supervisor.settings.config_path)
        nest_folder_release(arena, dir);
    return is_up;
}
