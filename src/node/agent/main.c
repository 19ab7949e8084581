/* rota-agent: started by `rota up`, already detached and with its log as stderr. */
#include "base/text.h"
#include "model/node.h"
#include "node/agent/agent.h"
#include "node/spool.h"
#include "os/daemon.h"
#include "os/log.h"
#include "os/program.h"

#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

struct arguments {
    const char *dir, *node;
    int ready_fd;
};

static bool read_arguments(int count, char **words, struct arguments *arguments, struct error *err)
{
    int next = 1;
    for (uint32_t fd; next + 1 < count; next += 2) {
        const char *name = words[next], *value = words[next + 1];
        if (text_equal(name, "--dir"))
            arguments->dir = value;
        else if (text_equal(name, "--node"))
            arguments->node = value;
        else if (text_equal(name, "--ready-fd") && number_parse_u32(value, &fd) && fd <= INT_MAX)
            arguments->ready_fd = (int)fd;
        else
            break;
    }
    if (next != count || !arguments->dir || !arguments->node)
        return error_set(
            err, ERR_SYNTAX,
            "usage: rota-agent --dir DIR --node NAME [--ready-fd FD]; `rota up` runs it for you");
    return node_name_check(arguments->node, err);
}

/* Each running job takes two descriptors. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

static bool serve(struct arguments *arguments, struct error *err)
{
    AUTO_FREE char *dir = realpath(arguments->dir, NULL);
    if (!dir || chdir("/") < 0)
        return error_errno(err, "cannot find %s", arguments->dir);
    AUTO_ARENA struct arena arena = { 0 };
    const char *shepherd = program_helper_path(&arena, SHEPHERD_PROGRAM);
    if (access(shepherd, X_OK) < 0)
        return error_errno(err, "cannot run %s", shepherd);
    raise_descriptor_limit();
    return agent_serve(dir, arguments->node, &arguments->ready_fd, err);
}

int main(int count, char **words)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct arguments arguments = { .ready_fd = -1 };
    struct error err;
    if (read_arguments(count, words, &arguments, &err) && serve(&arguments, &err))
        return EXIT_SUCCESS;
    log_error("%s", err.text);
    daemon_report_start(&arguments.ready_fd, &err);
    return EXIT_FAILURE;
}
