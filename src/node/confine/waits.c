#include "node/confine/waits.h"

#include "base/text.h"
#include "node/common/kernel_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_PLACES = 5,
    MAX_EXAMINED = 256,
    MAX_PATH_BYTES = 200,
};

#define FOR_INPUT "for input on a socket or a pipe, or for a timer"

static const struct {
    long number;
    const char *purpose;
    bool names_file; /* The call's first argument is a descriptor, whose file completes the purpose. */
} calls[] = {
    { SYS_read, "to read from", true },
    { SYS_readv, "to read from", true },
    { SYS_pread64, "to read from", true },
    { SYS_write, "to write to", true },
    { SYS_writev, "to write to", true },
    { SYS_pwrite64, "to write to", true },
    { SYS_fsync, "to write to", true },
    { SYS_flock, "for a lock on", true },
    { SYS_fcntl, "for a lock on", true },
    { SYS_openat, "to open a file or a named pipe" },
    { SYS_recvfrom, "to read from a socket" },
    { SYS_recvmsg, "to read from a socket" },
    { SYS_sendto, "to write to a socket" },
    { SYS_sendmsg, "to write to a socket" },
    { SYS_connect, "for a server to take its connection" },
    { SYS_accept, "for a client to connect" },
    { SYS_accept4, "for a client to connect" },
    { SYS_futex, "for a lock or for another thread" },
    { SYS_nanosleep, "for a timer" },
    { SYS_clock_nanosleep, "for a timer" },
    { SYS_rt_sigsuspend, "for a signal" },
    { SYS_rt_sigtimedwait, "for a signal" },
    { SYS_ppoll, FOR_INPUT },
    { SYS_pselect6, FOR_INPUT },
    { SYS_epoll_pwait, FOR_INPUT },
#ifdef SYS_poll /* Newer architectures lack these calls. */
    { SYS_poll, FOR_INPUT },
    { SYS_select, FOR_INPUT },
    { SYS_epoll_wait, FOR_INPUT },
    { SYS_pause, "for a signal" },
#endif
};

struct place {
    const struct process *first;
    const char *purpose;
    size_t count;
};

static const char *describe_file(struct arena *arena, pid_t pid, unsigned long fd)
{
    char path[MAX_PATH_BYTES] = "";
    if (readlink(short_text_printf("/proc/%d/fd/%lu", pid, fd).text, path, sizeof path - 1) < 0)
        return "a file";
    if (text_after(path, "pipe:"))
        return "a pipe";
    return text_after(path, "socket:") ? "a socket" : arena_strdup(arena, path);
}

/* Returns text that completes "It waits ...", or NULL for a process that waits for a child. The kernel shows
 * the system call only to those who may trace the process, and the name of its own function to more. */
static const char *purpose_of(struct arena *arena, const struct process *process)
{
    if (process->state == 'T' || process->state == 't')
        return "for SIGCONT, because it was stopped";
    struct kernel_text file;
    kernel_file_read(AT_FDCWD, short_text_printf("/proc/%d/syscall", process->pid).text, &file);
    char *arguments;
    long number = strtol(file.text, &arguments, 10);
    bool is_in_call = arguments != file.text;
    if (is_in_call && (number == SYS_wait4 || number == SYS_waitid))
        return NULL;
    for (size_t i = 0; is_in_call && i < COUNT_OF(calls); i++) {
        if (calls[i].number == number && calls[i].names_file)
            return arena_printf(arena, "%s %s", calls[i].purpose,
                                describe_file(arena, process->pid, strtoul(arguments, NULL, 16)));
        if (calls[i].number == number)
            return calls[i].purpose;
    }
    kernel_file_read(AT_FDCWD, short_text_printf("/proc/%d/wchan", process->pid).text, &file);
    if (!*file.text || text_equal(file.text, "0"))
        return "at a place that the kernel does not show";
    return text_equal(file.text, "do_wait") ? NULL : arena_printf(arena, "in the kernel's %.60s", file.text);
}

static const char *describe_place(struct arena *arena, const struct place *place, const char *node)
{
    const struct process *first = place->first;
    const char *others = place->count > 1 ? arena_printf(arena, " and %zu more", place->count - 1) : "";
    return arena_printf(arena, "%s (process %d%s on %s) waits %s%s", first->name, first->pid, others, node,
                        place->purpose,
                        first->state == 'D' ? ", held up by a disk, a file server or a driver" : "");
}

const char *waits_describe(struct arena *arena, const struct process_tree *tree, const char *node)
{
    AUTO_ARENA struct arena scratch = { 0 };
    struct place places[MAX_PLACES];
    size_t count = 0, examined = 0;
    vector_each (entry, &tree->processes) {
        const struct process *process = &entry->process;
        if (entry->is_exempt || !strchr("SDTt", process->state) || text_equal(process->name, "srun") ||
            examined++ >= MAX_EXAMINED)
            continue;
        const char *purpose = purpose_of(&scratch, process);
        struct place *place = places;
        while (place < places + count &&
               !(text_equal(place->purpose, purpose) && text_equal(place->first->name, process->name)))
            place++;
        if (place < places + count)
            place->count++;
        else if (purpose && count < MAX_PLACES)
            places[count++] = (struct place){ process, purpose, 1 };
    }
    AUTO_BUFFER struct buffer lines = { 0 };
    for (size_t i = 0; i < count; i++) {
        buffer_separate(&lines, "\n");
        text_append_printable(&lines, describe_place(&scratch, &places[i], node));
    }
    return count ? arena_strdup(arena, lines.data) : NULL;
}
