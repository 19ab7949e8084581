#include "cli/slurm/interactive/broadcast.h"

#include "base/text.h"
#include "cli/slurm/interactive/step_watch.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* The arguments of both scripts are the destination, the size, the mode, the access time and the modification
 * time. The access time is empty unless the times are to be kept. */
#define FAIL_FUNCTION \
    "fail() { printf '%s: error: %s: %s\\n' \"$0\" \"$SLURMD_NODENAME\" \"$2\" >&2; exit \"$1\"; }\n"

/* This check runs as a separate step before the copy. Otherwise, on nodes that share a disk, one node could
 * mistake another node's new copy for a file that was already there. */
static const char check_script[] =
    FAIL_FUNCTION "[ ! -e \"$1\" ] || fail 17 \"$1: File exists; add --force to replace it\"\n";

static const char copy_script[] = FAIL_FUNCTION
    "[ ! -d \"$1\" ] || fail 21 \"$1: Is a directory; end it with / to copy into it\"\n"
    "[ -d \"${1%/*}/\" ] || fail 2 \"${1%/*}: No such file or directory; make it first, with srun mkdir\"\n"
    "part=${1%/*}/.sbcast.$SLURMD_NODENAME.$$\n"
    "trap 'rm -f \"$part\"' EXIT; trap 'exit 143' TERM; set -C\n"
    "cat >\"$part\" && [ $(wc -c <\"$part\") -eq \"$2\" ] && chmod \"$3\" \"$part\" &&\n"
    "{ [ -z \"$4\" ] || { touch -a -t \"$4\" \"$part\" && touch -m -t \"$5\" \"$part\"; }; } &&\n"
    "mv -f \"$part\" \"$1\" || fail 1 \"$1 was not written; check that there is room, and leave the source "
    "alone meanwhile\"\n";

/* Formats a time in UTC, as `touch -t` takes it. */
static const char *touch_time(struct arena *arena, time_t when)
{
    char text[32] = "";
    struct tm date;
    if (gmtime_r(&when, &date))
        strftime(text, sizeof text, "%Y%m%d%H%M.%S", &date);
    return arena_strdup(arena, text);
}

static int run_script(const struct attended_job *outer, const struct broadcast *broadcast, const char *script,
                      const struct stat *source, int input_fd)
{
    struct arena *arena = outer->cmd->arena;
    /* Each script gets a new connection. A connection carries one request at a time, and a step's last
     * request may never be answered. */
    AUTO_ATTENDED_JOB struct attended_job attended_job = { outer->cmd, outer->request, .interrupts = -1 };
    struct step_request request = { broadcast->job, "sbcast",
                                    .resources = { .tasks_per_node = 1, .nodelist = broadcast->nodes },
                                    .overlap = true, .internal = true };
    struct granted_step step;
    int status = attended_job_connect(&attended_job, NULL);
    if (status || (status = attended_job_make_step(&attended_job, &request, NULL, &step)))
        return status;

    const char *words[] = { "/bin/sh",
                            "-c",
                            script,
                            outer->cmd->name,
                            broadcast->destination,
                            arena_printf(arena, "%jd", (intmax_t)source->st_size),
                            arena_printf(arena, "%o", source->st_mode & ACCESSPERMS),
                            broadcast->keep_times ? touch_time(arena, source->st_atime) : "",
                            touch_time(arena, source->st_mtime) };
    const char *environment[] = { "TZ=UTC0", arena_printf(arena, "PATH=/usr/bin:/bin:%s",
                                                          text_or(getenv("PATH"), "/usr/local/bin")) };
    struct step_launch launch = { .words = { words, COUNT_OF(words), 0 },
                                  .context = { .environment = { environment, COUNT_OF(environment), 0 },
                                               .umask = 077 },
                                  .work_dir = "/",
                                  .input = input_fd < 0 ? INPUT_TO_NONE : INPUT_TO_ALL,
                                  .mpi = MPI_MODE_NONE };
    struct step_watch watch = { &attended_job,
                                step.ticket,
                                input_fd,
                                .out.fd = STDERR_FILENO,
                                .errors.fd = STDERR_FILENO,
                                .on_interrupt = INTERRUPT_STOPS,
                                .tasks_report_failures = true };
    return task_end_status(step_watch_launch(&watch, step.grant, &launch));
}

int broadcast_file(const struct attended_job *attended_job, const struct broadcast *broadcast)
{
    enum {
        EXIT_UNREADABLE = 255
    };
    AUTO_CLOSE int fd = open(broadcast->source, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat source;
    if (fd < 0 || fstat(fd, &source) < 0)
        return command_fail(attended_job->cmd, EXIT_UNREADABLE, "Can't open `%s`: %s", broadcast->source,
                            strerror(errno));
    if (!S_ISREG(source.st_mode))
        return command_fail(attended_job->cmd, EXIT_UNREADABLE,
                            "%s is not a plain file; pack a folder with tar first", broadcast->source);
    int status = broadcast->replace ? 0 : run_script(attended_job, broadcast, check_script, &source, -1);
    return status ? status : run_script(attended_job, broadcast, copy_script, &source, fd);
}
