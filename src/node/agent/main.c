/* rota-agent is started by `rota up` or `rota join`, with its log as its stderr. */
#include "base/size.h"
#include "base/text.h"
#include "cluster/cluster_claim.h"
#include "cluster/cluster_dir.h"
#include "model/notice.h"
#include "node/agent/agent.h"
#include "node/common/spool.h"
#include "os/daemon.h"
#include "os/log.h"
#include "os/program.h"
#include "uplink/membership.h"

#include <limits.h>
#include <signal.h>

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

struct arguments {
    struct arena arena;
    struct agent_settings settings;
    const char *token; /* Set if the node must join before it serves. */
    enum role role;
    int ready_fd;
};

static bool read_argument(struct arguments *arguments, const char *name, const char *value, struct error *err)
{
    struct agent_settings *settings = &arguments->settings;
    struct hardware *hardware = &settings->hardware;
    uint32_t fd;
    int64_t end_s;
    if (text_equal(name, "--cpus"))
        return (number_parse_u32(value, &hardware->cpus) && hardware->cpus) ||
               error_set(err, ERR_SYNTAX, "--cpus takes a number above 0, not \"%.40s\"", value);
    if (text_equal(name, "--mem"))
        return size_parse(value, MIB, &hardware->memory_bytes, err) || error_wrap(err, "--mem");
    if (text_equal(name, "--gres"))
        return gres_parse(&arguments->arena, value, &hardware->gres, err) || error_wrap(err, "--gres");
    if (text_equal(name, "--features"))
        return node_features_check(settings->features = value, err);
    if (text_equal(name, "--node"))
        return node_name_check(settings->node = value, err);
    if (text_equal(name, "--grace"))
        return number_parse_u32(value, &settings->grace_s) ||
               error_set(err, ERR_SYNTAX, "--grace takes a number of seconds, not \"%.40s\"", value);
    if (text_equal(name, "--dir")) {
        settings->dir = value;
    } else if (text_equal(name, "--transient")) {
        settings->transient = text_equal(value, "yes");
    } else if (text_equal(name, "--simulated")) {
        settings->is_simulated = text_equal(value, "yes");
    } else if (text_equal(name, "--notice")) {
        settings->notice_command = value;
    } else if (text_equal(name, "--end") && number_parse_i64(value, &end_s)) {
        settings->end_ms = maybe_of(1000 * end_s);
    } else if (text_equal(name, "--join")) {
        arguments->role = text_equal(value, role_name(ROLE_LOGIN)) ? ROLE_LOGIN : ROLE_COMPUTE;
        arguments->token = arena_strdup(&arguments->arena, text_or(getenv(TOKEN_VARIABLE), ""));
    } else if (text_equal(name, "--ready-fd") && number_parse_u32(value, &fd) && fd <= INT_MAX) {
        arguments->ready_fd = (int)fd;
    } else {
        return error_set(err, ERR_SYNTAX,
                         "there is no option %.40s; `rota up` and `rota join` run rota-agent for you", name);
    }
    return true;
}

static bool read_arguments(int count, char **words, struct arguments *arguments, struct error *err)
{
    for (int next = 1; next + 1 < count; next += 2) {
        if (!read_argument(arguments, words[next], words[next + 1], err))
            return false;
    }
    unsetenv(TOKEN_VARIABLE);
    return (count % 2 && arguments->settings.dir && arguments->settings.node) ||
           error_set(err, ERR_SYNTAX,
                     "usage: rota-agent --dir DIR --node NAME; `rota up` and `rota join` run it for you");
}

/* Each running job takes two descriptors. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* Jobs inherit this limit, and RDMA fabrics lock the memory that they send from. Only root can lift the hard
 * limit. */
static void raise_locked_memory_limit(void)
{
    struct rlimit limit = { RLIM_INFINITY, RLIM_INFINITY };
    if (setrlimit(RLIMIT_MEMLOCK, &limit) < 0 && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* A certificate from an earlier run is tried first, so that a restart does not need a token that still works.
 */
static enum agent_ending join_and_serve(struct arguments *arguments, struct error *err)
{
    struct agent_settings *settings = &arguments->settings;
    struct token token;
    if (!token_parse(&arguments->arena, arguments->token, &token, err))
        return AGENT_FAILED;
    if (membership_matches(settings->dir, &token, settings->node, arguments->role)) {
        settings->has_token = true;
        enum agent_ending ending = agent_serve(settings, &arguments->ready_fd, err);
        if (ending != AGENT_NOT_ADMITTED)
            return ending;
    }
    settings->has_token = false;
    return membership_enrol(settings->dir, &token, settings->node, arguments->role, err)
               ? agent_serve(settings, &arguments->ready_fd, err)
               : AGENT_FAILED;
}

static bool is_success(enum agent_ending ending)
{
    return ending == AGENT_STOPPED || ending == AGENT_INTERRUPTED;
}

static bool serve_joined(struct arguments *arguments, const char *pid_path, struct error *err)
{
    const char *dir = arguments->settings.dir;
    if (!cluster_claim(dir, pid_path, &(bool){ false }, err))
        return false;
    enum agent_ending ending = arguments->token
                                   ? join_and_serve(arguments, err)
                                   : agent_serve(&arguments->settings, &arguments->ready_fd, err);
    if (ending == AGENT_FOLDER_GONE)
        return false;
    /* The socket is otherwise left in place, so that commands wait for the next agent. */
    if (ending == AGENT_STOPPED || !cluster_dir_is_joined(dir))
        cluster_release(dir);
    /* The pid file of a node that has left is removed, so that nothing tries to start its agent again. */
    if (!cluster_dir_is_joined(dir))
        unlink(pid_path);
    return is_success(ending);
}

static bool serve(struct arguments *arguments, struct error *err)
{
    struct agent_settings *settings = &arguments->settings;
    AUTO_FREE char *dir = realpath(settings->dir, NULL);
    if (!dir || chdir("/") < 0)
        return error_errno(err, "cannot find %s", settings->dir);
    settings->dir = arena_strdup(&arguments->arena, dir);
    const char *shepherd = program_helper_path(&arguments->arena, SHEPHERD_PROGRAM);
    if (access(shepherd, X_OK) < 0)
        return error_errno(err, "cannot run %s", shepherd);
    raise_descriptor_limit();
    raise_locked_memory_limit();
    const char *pid_path = cluster_agent_pid_path(&arguments->arena, dir, settings->node);
    if (arguments->token || cluster_dir_is_joined(dir))
        return serve_joined(arguments, pid_path, err);
    return daemon_claim_pid_file(pid_path, err) &&
           is_success(agent_serve(settings, &arguments->ready_fd, err));
}

int main(int count, char **words)
{
    /* Each launch allocates and frees the same memory, which would otherwise be faulted in each time. */
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct arguments arguments = { .settings.grace_s = NOTICE_GRACE_S, .ready_fd = -1 };
    struct error err;
    bool served = read_arguments(count, words, &arguments, &err) && serve(&arguments, &err);
    arena_free(&arguments.arena);
    if (served)
        return EXIT_SUCCESS;
    log_error("%s", err.text);
    daemon_report_start(&arguments.ready_fd, &err);
    return EXIT_FAILURE;
}
