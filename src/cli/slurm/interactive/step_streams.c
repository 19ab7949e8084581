#include "cli/slurm/interactive/step_streams.h"

#include "base/text.h"
#include "model/step_layout.h"
#include "os/files.h"
#include "os/users.h"
#include "wire/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum route_kind {
    ROUTE_ALL,
    ROUTE_NONE,
    ROUTE_RANK,
    ROUTE_SHARED_FILE,
    ROUTE_OWN_FILES, /* Each task or each node has its own file. */
};

struct route {
    enum route_kind kind;
    uint32_t rank;
    const char *pattern;
};

struct connecting {
    struct arena *arena;
    struct step_launch *launch;
    struct step_watch *watch;
    uint64_t tasks;
};

static bool names_task_or_node(const char *pattern)
{
    if (strchr(pattern, '\\'))
        return false;
    for (const char *at = pattern; (at = strchr(at, '%')); at += *at != '\0') {
        at += 1 + strspn(at + 1, "0123456789");
        if (*at && strchr("tnN", *at))
            return true;
    }
    return false;
}

/* As in Slurm, a number that is no task's rank names a file. */
static struct route read_route(const char *text, uint64_t tasks)
{
    struct route route = { .pattern = text };
    if (!text || !*text || text_equal_nocase(text, "all") || text_equal(text, "-"))
        route.kind = ROUTE_ALL;
    else if (text_equal_nocase(text, "none") || text_equal(text, "/dev/null"))
        route.kind = ROUTE_NONE;
    else if (number_parse_u32(text, &route.rank) && route.rank < tasks)
        route.kind = ROUTE_RANK;
    else
        route.kind = names_task_or_node(text) ? ROUTE_OWN_FILES : ROUTE_SHARED_FILE;
    return route;
}

static char *shared_path(const struct connecting *connecting, const char *pattern)
{
    const struct step_ticket *ticket = connecting->watch->ticket;
    struct path_facts facts = { .user = strchr(pattern, 'u') && strchr(pattern, '%')
                                            ? user_name(connecting->arena, ticket->job.spec->uid)
                                            : "",
                                .step = maybe_of(ticket->step.id) };
    return output_path_expand(connecting->arena, pattern, connecting->launch->work_dir, &ticket->job, &facts);
}

static bool connect_input(const struct connecting *connecting, struct route route, struct error *err)
{
    struct step_launch *launch = connecting->launch;
    int *fd = &connecting->watch->input_fd;
    bool is_sent = route.kind != ROUTE_NONE && route.kind != ROUTE_OWN_FILES;
    launch->input = route.kind == ROUTE_RANK ? INPUT_TO_RANK : is_sent ? INPUT_TO_ALL : INPUT_TO_NONE;
    launch->input_rank = route.kind == ROUTE_RANK ? route.rank : 0;
    launch->stdin_path = route.kind == ROUTE_OWN_FILES ? route.pattern : NULL;
    *fd = is_sent ? STDIN_FILENO : -1;
    if (route.kind != ROUTE_SHARED_FILE)
        return true;
    const char *path = shared_path(connecting, route.pattern);
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    return *fd >= 0 || error_errno(err, "Could not open stdin file %s", path);
}

static bool open_shared(const struct connecting *connecting, const char *pattern, int *fd, struct error *err)
{
    char *path = shared_path(connecting, pattern);
    /* The file is always opened for appending, so that both streams and the batch script can share it. */
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY;
    *fd = open(path, flags, 0666);
    if (*fd < 0 && errno == ENOENT) {
        if (!folder_make(arena_copy(connecting->arena, path, (size_t)(strrchr(path, '/') - path)), 0777, err))
            return false;
        *fd = open(path, flags, 0666);
    }
    return (*fd >= 0 && output_file_prepare(*fd, pattern, &connecting->watch->ticket->job,
                                            !connecting->launch->append)) ||
           error_errno(err, "%s", path);
}

static bool connect_output(const struct connecting *connecting, struct route route,
                           struct task_output *output, const char **node_path, struct error *err)
{
    switch (route.kind) {
    case ROUTE_ALL:
        break;
    case ROUTE_NONE:
        *node_path = "/dev/null";
        break;
    case ROUTE_RANK:
        output->only_rank = maybe_of(route.rank);
        break;
    case ROUTE_SHARED_FILE:
        return open_shared(connecting, route.pattern, &output->fd, err) ||
               error_wrap(err, "Could not open %s file",
                          output == &connecting->watch->out ? "stdout" : "stderr");
    case ROUTE_OWN_FILES:
        *node_path = route.pattern;
        break;
    }
    return true;
}

static bool connect_terminal(const struct connecting *connecting, int fd)
{
    struct step_watch *watch = connecting->watch;
    struct terminal *terminal = arena_new(connecting->arena, struct terminal);
    if (!terminal_find(fd, terminal)) {
        command_fail(watch->attended_job->cmd, 1, "Not using a pseudo-terminal, disregarding --pty option");
        return false;
    }
    struct terminal_request *request = arena_new(connecting->arena, struct terminal_request);
    *request = (struct terminal_request){ terminal_size(terminal),
                                          { (const char *)&terminal->modes, sizeof terminal->modes } };
    connecting->launch->terminal = request;
    connecting->launch->input = INPUT_TO_RANK;
    watch->terminal = terminal;
    watch->input_fd = fd;
    watch->out = (struct task_output){ fd == STDIN_FILENO ? STDOUT_FILENO : fd, .only_rank = maybe_of(0) };
    watch->errors = watch->out;
    return true;
}

bool step_streams_connect(const struct srun_request *request, struct step_launch *launch,
                          struct step_watch *watch, struct error *err)
{
    const struct connecting connecting = { watch->attended_job->cmd->arena, launch, watch,
                                           step_task_count(&watch->ticket->step) };
    if (request->terminal_fd.set && connect_terminal(&connecting, (int)request->terminal_fd.value))
        return true;
    int label_width = request->label ? task_output_label_width(connecting.tasks) : 0;
    watch->out = (struct task_output){ STDOUT_FILENO, label_width };
    watch->errors = (struct task_output){ STDERR_FILENO, label_width };
    launch->label_files = request->label;
    launch->append = request->open_mode == OPEN_DEFAULT ? watch->ticket->job.attempt > 1
                                                        : request->open_mode == OPEN_APPEND;
    return connect_input(&connecting, read_route(request->input, connecting.tasks), err) &&
           connect_output(&connecting, read_route(request->output, connecting.tasks), &watch->out,
                          &launch->stdout_path, err) &&
           connect_output(&connecting, read_route(text_or(request->error, request->output), connecting.tasks),
                          &watch->errors, &launch->stderr_path, err);
}
