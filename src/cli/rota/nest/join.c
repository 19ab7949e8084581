/* rota nest --join: runs `rota join` with the resources that the allocation has on this node. The node's
 * state is in a temporary folder, which is removed when the node leaves. */
#include "cli/rota/nest/internal.h"

#include "base/size.h"
#include "base/text.h"
#include "os/daemon.h"
#include "os/daemon_words.h"
#include "os/program.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum {
    POLL_MS = 100
};

/* Every scheduler names a job's GPUs in CUDA_VISIBLE_DEVICES. */
static size_t count_gpus(struct arena *arena)
{
    const char *listed = getenv("CUDA_VISIBLE_DEVICES");
    return !listed || text_list_has("NoDevFiles,-1", listed) ? 0 : text_split(arena, listed, ",").count;
}

static bool find_grant(const struct invocation *cmd, struct nest *nest, struct error *err)
{
    struct nest_request *request = &nest->request;
    struct outer *outer = &nest->outer;
    if (!outer_find(nest->arena, outer, err))
        return false;
    if (!request->end && !outer->kind->ask_limits(outer))
        command_warn(cmd, "the scheduler did not say when this job ends; give --end");
    const struct grant *own = &outer->grants.items[0];
    vector_each (grant, &outer->grants) {
        if (text_equal(grant->node, getenv("SLURMD_NODENAME")))
            own = grant;
    }
    request->name = text_or(request->name, own->node);
    request->cpus = arena_printf(nest->arena, "%u", own->cpus);
    uint64_t for_gpus = outer->memory_per_gpu_bytes * count_gpus(nest->arena);
    uint64_t memory_bytes = for_gpus ? for_gpus : own->memory_bytes;
    if (!request->memory && memory_bytes)
        request->memory = arena_strdup(nest->arena, size_text(memory_bytes).text);
    if (!request->end && outer->end_s.set)
        request->end = arena_printf(nest->arena, "@%" PRId64, outer->end_s.value);
    return true;
}

/* Where there is a driver, the agent uses CUDA_VISIBLE_DEVICES to find the GPUs' models. */
static void find_gpus(struct nest *nest)
{
    size_t count = count_gpus(nest->arena);
    if (!count)
        setenv("CUDA_VISIBLE_DEVICES", "", true);
    if (count && !nest->request.gres && access("/dev/nvidiactl", F_OK) < 0)
        nest->request.gres = arena_printf(nest->arena, "gpu:%zu", count);
}

static string_vector join_words(const struct nest *nest, const char *dir)
{
    struct arena *arena = nest->arena;
    const struct nest_request *request = &nest->request;
    string_vector words = WORDS(arena_printf(arena, "%s/rota", program_commands_folder(arena)), "join",
                                "--foreground", "--transient");
    daemon_words_add(arena, &words, "--dir", dir);
    daemon_words_add(arena, &words, "--name", request->name);
    daemon_words_add(arena, &words, "--cpus", request->cpus);
    daemon_words_add(arena, &words, "--mem", request->memory);
    daemon_words_add(arena, &words, "--gres", request->gres);
    daemon_words_add(arena, &words, "--features", request->features);
    daemon_words_add(arena, &words, "--notice", request->notice);
    daemon_words_add(arena, &words, "--grace", request->grace);
    daemon_words_add(arena, &words, "--end", text_equal(request->end, "never") ? NULL : request->end);
    return words;
}

static bool supervise_agent(void *context, int *ready_fd, struct error *err)
{
    const struct nest *nest = context;
    char *dir = arena_printf(nest->arena, "%s/rota-node-XXXXXX", text_or(getenv("TMPDIR"), "/tmp"));
    if (!mkdtemp(dir) && !mkdtemp(dir = arena_strdup(nest->arena, "/tmp/rota-node-XXXXXX")))
        return error_errno(err, "cannot make a folder in TMPDIR or /tmp");
    /* A scheduler's warning signal goes to every process. The agent must ignore that signal, and gets
     * SIGTERM from this process instead. */
    signal(SIGUSR1, SIG_IGN);
    signal(SIGUSR2, SIG_IGN);
    pid_t agent = children_start(join_words(nest, dir), children_environment(nest->arena, NULL), NULL, err);
    int status = !agent;
    if (agent)
        daemon_report_start(ready_fd, NULL);
    while (!children_reap(&agent, &status)) {
        if (children_await(INT32_MAX) == SIGTERM)
            kill(agent, SIGTERM);
    }
    nest_folder_drop_local_part(nest->arena, dir);
    children_remove_tree(dir);
    return !status;
}

int nest_join(const struct invocation *cmd, struct nest *nest)
{
    struct error err;
    if (!nest->request.cpus && !find_grant(cmd, nest, &err))
        return command_fail(cmd, 1, "%s", err.text);
    find_gpus(nest);
    children_hold_signals();
    pid_t supervisor = supervisor_start(supervise_agent, nest, &err);
    if (!supervisor)
        return command_fail(cmd, 1, "%s", err.text);
    int status;
    for (bool polls_input = nest->request.until_end_of_input; !children_reap(&supervisor, &status);) {
        bool input_ended = polls_input && poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, POLL_MS) > 0;
        int signal = children_await(polls_input ? 0 : INT32_MAX);
        if (input_ended || (signal && signal != SIGCHLD)) {
            kill(supervisor, SIGTERM);
            polls_input = false;
        }
    }
    return status;
}
