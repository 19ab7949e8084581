#include "node/step/pipes.h"

#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024,
    MAX_LINE_BYTES = 1024 * 1024,
    MAX_PIPE_BYTES = 1024 * 1024,
    REPLAY_BYTES = 4096,
};

struct outlet {
    int fd;
    uint32_t rank;
    enum stream stream;
    struct buffer unfinished, latest;
};

struct inlet {
    int fd;
    uint32_t rank;
    size_t written; /* How much of the buffered input this task has been sent. */
};

struct pipes {
    const struct step_launch *launch;
    struct clients *clients;
    bool waits_for_lines;
    uint32_t uid, gid;
    VECTOR(struct outlet) outlets;
    /* The outlet to read first. The turn rotates, so that one task with much output cannot shut the others
     * out. */
    size_t next_outlet;
    VECTOR(struct inlet) inlets;
    struct buffer input;
    bool input_is_open, input_has_ended;
    /* The terminal's master. The streams use duplicates, so that closing a stream does not hang the terminal
     * up. */
    int terminal_fd;
};

struct pipes *pipes_new(const struct step_launch *launch, struct clients *clients, bool is_only_task,
                        uint32_t uid, uint32_t gid)
{
    struct pipes *pipes = xmalloc(sizeof *pipes);
    bool waits_for_lines = !launch->unbuffered && !launch->terminal && !is_only_task;
    *pipes = (struct pipes){ launch, clients, waits_for_lines, uid, gid, .terminal_fd = -1 };
    return pipes;
}

/* The task must own its pipes, or it could not open /dev/stdout. */
static bool give_to_owner(const struct pipes *pipes, int fd)
{
    return pipes->uid == geteuid() || fchown(fd, pipes->uid, pipes->gid) == 0;
}

static void keep_end(struct pipes *pipes, uint32_t rank, enum stream stream, int fd)
{
    fcntl(fd, F_SETFL, O_NONBLOCK);
    if (stream == STREAM_IN)
        vector_push(&pipes->inlets, (struct inlet){ fd, rank });
    else
        vector_push(&pipes->outlets, (struct outlet){ fd, rank, stream });
}

static bool add_terminal(struct pipes *pipes, int ends[3], struct error *err)
{
    const struct terminal_request *request = pipes->launch->terminal;
    struct termios modes;
    bool has_modes = request->modes.size == sizeof modes;
    if (has_modes)
        memcpy(&modes, request->modes.data, sizeof modes);
    if (openpty(&pipes->terminal_fd, &ends[STREAM_IN], NULL, has_modes ? &modes : NULL, NULL) < 0 ||
        !give_to_owner(pipes, ends[STREAM_IN]) || fchmod(ends[STREAM_IN], 0600) < 0)
        return error_errno(err, "cannot make a terminal");
    pipes_resize(pipes, request->size);
    ends[STREAM_OUT] = dup(ends[STREAM_IN]);
    ends[STREAM_ERR] = dup(ends[STREAM_IN]);
    keep_end(pipes, 0, STREAM_IN, dup(pipes->terminal_fd));
    keep_end(pipes, 0, STREAM_OUT, dup(pipes->terminal_fd));
    return true;
}

static bool passes_through(const struct step_launch *launch, uint32_t rank, enum stream stream)
{
    if (stream != STREAM_IN)
        return !(stream == STREAM_OUT ? launch->stdout_path : launch->stderr_path);
    return !launch->stdin_path && !launch->terminal &&
           (launch->input == INPUT_TO_ALL || (launch->input == INPUT_TO_RANK && launch->input_rank == rank));
}

bool pipes_add_task(struct pipes *pipes, uint32_t rank, int ends[3], struct error *err)
{
    ends[STREAM_IN] = ends[STREAM_OUT] = ends[STREAM_ERR] = -1;
    if (rank == 0 && pipes->launch->terminal)
        return add_terminal(pipes, ends, err);
    for (enum stream stream = STREAM_IN; stream <= STREAM_ERR; stream++) {
        int pair[2], tasks_side = stream != STREAM_IN;
        if (!passes_through(pipes->launch, rank, stream))
            continue;
        if (pipe(pair) < 0 || !give_to_owner(pipes, pair[0]))
            return error_errno(err, "cannot make a pipe");
        ends[stream] = pair[tasks_side];
        keep_end(pipes, rank, stream, pair[!tasks_side]);
    }
    return true;
}

static void remember(struct buffer *latest, struct bytes data)
{
    size_t kept = MIN(data.size, REPLAY_BYTES + 1);
    buffer_append(latest, data.data + data.size - kept, kept);
    if (latest->size <= REPLAY_BYTES)
        return;
    size_t excess = latest->size - REPLAY_BYTES;
    const char *line_end = memchr(latest->data + excess - 1, '\n', REPLAY_BYTES);
    buffer_drop_front(latest, line_end ? (size_t)(line_end + 1 - latest->data) : excess);
}

static void pass_on(struct pipes *pipes, struct outlet *outlet, struct bytes data)
{
    if (!data.size)
        return;
    clients_send(pipes->clients, MSG_TASK_OUTPUT,
                 &(struct task_output){ outlet->rank, outlet->stream, data });
    remember(&outlet->latest, data);
}

static void pass_on_unfinished(struct pipes *pipes, struct outlet *outlet)
{
    pass_on(pipes, outlet, buffer_bytes(&outlet->unfinished));
    buffer_free(&outlet->unfinished);
}

static void take_output(struct pipes *pipes, struct outlet *outlet, struct bytes data)
{
    size_t ready = data.size;
    if (pipes->waits_for_lines) {
        const char *line_end = memrchr(data.data, '\n', data.size);
        ready = line_end ? (size_t)(line_end + 1 - data.data) : 0;
    }
    if (ready && outlet->unfinished.size) {
        buffer_append(&outlet->unfinished, data.data, ready);
        pass_on_unfinished(pipes, outlet);
    } else {
        pass_on(pipes, outlet, (struct bytes){ data.data, ready });
    }
    if (ready < data.size)
        buffer_append(&outlet->unfinished, data.data + ready, data.size - ready);
    if (outlet->unfinished.size > MAX_LINE_BYTES)
        pass_on_unfinished(pipes, outlet);
}

/* Returns the number of bytes read. */
static size_t read_outlet(struct pipes *pipes, struct outlet *outlet)
{
    static char data[READ_BYTES];
    ssize_t size = read(outlet->fd, data, sizeof data);
    if (size > 0) {
        take_output(pipes, outlet, (struct bytes){ data, (size_t)size });
        return (size_t)size;
    }
    if (size == 0 || errno != EAGAIN) {
        fd_close(&outlet->fd);
        pass_on_unfinished(pipes, outlet);
    }
    return 0;
}

/* A process that the task left behind may go on writing, so this function reads no more than a pipe can
 * hold. */
static void drain(struct pipes *pipes, struct outlet *outlet)
{
    for (size_t total = 0, size = 1; outlet->fd >= 0 && size && total <= MAX_PIPE_BYTES; total += size)
        size = read_outlet(pipes, outlet);
    pass_on_unfinished(pipes, outlet);
}

static void feed_inlets(struct pipes *pipes)
{
    bool all_have_it = true;
    if (!pipes->input_is_open)
        return;
    vector_each (inlet, &pipes->inlets) {
        size_t left = pipes->input.size - inlet->written;
        ssize_t size =
            inlet->fd >= 0 && left ? write(inlet->fd, pipes->input.data + inlet->written, left) : 0;
        inlet->written += (size_t)MAX(size, 0);
        bool has_it = inlet->written == pipes->input.size;
        if ((size < 0 && errno != EAGAIN) || (has_it && pipes->input_has_ended))
            fd_close(&inlet->fd);
        all_have_it &= has_it || inlet->fd < 0;
    }
    if (!all_have_it)
        return;
    if (pipes->input.size)
        buffer_resize(&pipes->input, 0);
    vector_each (inlet, &pipes->inlets)
        inlet->written = 0;
    clients_ask_for_input(pipes->clients);
}

void pipes_drain_task(struct pipes *pipes, uint32_t rank)
{
    vector_each (outlet, &pipes->outlets) {
        if (outlet->rank == rank)
            drain(pipes, outlet);
    }
    vector_each (inlet, &pipes->inlets) {
        if (inlet->rank == rank)
            fd_close(&inlet->fd);
    }
    feed_inlets(pipes);
}

void pipes_drain_all(struct pipes *pipes)
{
    vector_each (outlet, &pipes->outlets) {
        drain(pipes, outlet);
        fd_close(&outlet->fd);
    }
}

void pipes_watch(const struct pipes *pipes, pollfd_vector *watched)
{
    bool may_read = !clients_are_behind(pipes->clients);
    vector_each (outlet, &pipes->outlets)
        vector_push(watched, (struct pollfd){ may_read ? outlet->fd : -1, POLLIN, 0 });
    vector_each (inlet, &pipes->inlets)
        vector_push(watched,
                    (struct pollfd){ inlet->written < pipes->input.size ? inlet->fd : -1, POLLOUT, 0 });
}

void pipes_pump(struct pipes *pipes, const struct pollfd *polled)
{
    size_t count = pipes->outlets.count;
    for (size_t turns = 0; turns < count && !clients_are_behind(pipes->clients); turns++) {
        size_t i = pipes->next_outlet++ % count;
        if (polled[i].revents)
            read_outlet(pipes, &pipes->outlets.items[i]);
    }
    /* A terminal that no process holds open accepts no more input, yet a write to it never fails. */
    for (size_t i = 0; i < pipes->inlets.count; i++) {
        if (polled[count + i].revents & POLLHUP)
            fd_close(&pipes->inlets.items[i].fd);
    }
    feed_inlets(pipes);
}

void pipes_replay(const struct pipes *pipes, struct polled_link *to)
{
    vector_each (outlet, &pipes->outlets) {
        if (outlet->latest.size)
            polled_link_send(
                to, MSG_TASK_OUTPUT,
                &(struct task_output){ outlet->rank, outlet->stream, buffer_bytes(&outlet->latest) });
    }
}

void pipes_open_input(struct pipes *pipes)
{
    pipes->input_is_open = true;
    feed_inlets(pipes);
}

void pipes_add_input(struct pipes *pipes, struct bytes data)
{
    buffer_append(&pipes->input, data.data, data.size);
    feed_inlets(pipes);
}

void pipes_end_input(struct pipes *pipes)
{
    struct termios modes = { .c_cc[VEOF] = CEOF };
    tcgetattr(pipes->terminal_fd, &modes);
    if (!pipes->input_has_ended && pipes->launch->terminal)
        buffer_append(&pipes->input, &modes.c_cc[VEOF], 1);
    pipes->input_has_ended = true;
    feed_inlets(pipes);
}

void pipes_resize(const struct pipes *pipes, struct window_size size)
{
    if (pipes->terminal_fd >= 0)
        ioctl(
            pipes->terminal_fd, TIOCSWINSZ,
            &(struct winsize){ .ws_row = (unsigned short)size.rows, .ws_col = (unsigned short)size.columns });
}
