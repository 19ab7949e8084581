#include "cli/slurm/interactive/task_output.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int task_output_label_width(uint64_t tasks)
{
    int width = 1;
    for (uint64_t highest = tasks ? tasks - 1 : 0; highest >= 10; highest /= 10)
        width++;
    return width;
}

static void end_line(struct task_output *output)
{
    buffer_add(&output->waiting, "\n");
    output->open_rank.set = false;
}

void task_output_add(struct task_output *output, uint32_t rank, struct bytes data)
{
    if (output->fd < 0 || !data.size || maybe_or(output->only_rank, rank) != rank)
        return;
    if (!output->label_width) {
        buffer_append(&output->waiting, data.data, data.size);
        return;
    }
    if (maybe_or(output->open_rank, rank) != rank)
        end_line(output);
    for (const char *at = data.data, *end = at + data.size; at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at)), *next = newline ? newline + 1 : end;
        if (!output->open_rank.set)
            buffer_printf(&output->waiting, "%*u: ", output->label_width, rank);
        buffer_append(&output->waiting, at, (size_t)(next - at));
        output->open_rank = (struct maybe){ !newline, rank };
        at = next;
    }
}

void task_output_end_task(struct task_output *output, uint32_t rank)
{
    if (output->open_rank.set && output->open_rank.value == rank)
        end_line(output);
}

bool task_output_is_waiting(const struct task_output *output)
{
    return output->written < output->waiting.size;
}

/* The descriptor is shared with other processes, so it cannot be made non-blocking. But a descriptor that
 * poll calls writable takes PIPE_BUF bytes without blocking, and a file takes any amount. A piece ends at the
 * end of a line where possible, so that lines stay whole when several commands share a pipe. */
static size_t piece_size(const char *data, size_t size, bool is_file)
{
    if (is_file || size <= PIPE_BUF)
        return size;
    const char *newline = memrchr(data, '\n', PIPE_BUF);
    return newline ? (size_t)(newline + 1 - data) : PIPE_BUF;
}

bool task_output_write(struct task_output *output)
{
    struct stat status;
    bool is_file = output->waiting.size - output->written > PIPE_BUF && fstat(output->fd, &status) == 0 &&
                   S_ISREG(status.st_mode);
    while (task_output_is_waiting(output)) {
        if (poll(&(struct pollfd){ .fd = output->fd, .events = POLLOUT }, 1, 0) <= 0)
            return true;
        const char *data = output->waiting.data + output->written;
        ssize_t done =
            write(output->fd, data, piece_size(data, output->waiting.size - output->written, is_file));
        if (done < 0)
            return errno == EAGAIN || errno == EINTR;
        output->written += (size_t)done;
    }
    if (output->written)
        buffer_resize(&output->waiting, output->written = 0);
    return true;
}

void task_output_give_up(struct task_output *output)
{
    buffer_free(&output->waiting);
    *output = (struct task_output){ .fd = -1 };
}
