/* rota-log-reader answers one log inquiry from its standard input, as the job's owner.
 *
 * The reader is a separate process because it must give up the agent's rights, and because a file server may
 * hang. */
#include "base/text.h"
#include "node/exec/owner.h"
#include "node/exec/streams.h"
#include "os/clock.h"
#include "os/inherited_fds.h"
#include "os/log.h"
#include "wire/blocking_link.h"
#include "wire/log_errors.h"
#include "wire/log_file.h"

#include <unistd.h>

enum {
    LIFE_S = 20,
    SEARCH_MS = 2000, /* No further search is begun after this long, so that the answer comes in time. */
};

static void search_files(const struct log_inquiry *inquiry, const char *user, struct arena *arena,
                         struct log_piece *piece)
{
    int64_t deadline_ms = clock_steady_ms() + SEARCH_MS;
    vector_each (search, &inquiry->request.searches) {
        struct job task = inquiry->job;
        task.id = search->job;
        task.task = search->task;
        struct output_errors errors = { 0 };
        struct stream_paths paths = streams_locate(arena, &task, user, piece->node);
        struct error_search run = { search->rank, search->has_succeeded, inquiry->script_folder };
        log_errors_read(text_or(inquiry->path, paths.err), search->start, run, arena, &errors);
        if (search->includes_output && !text_equal(paths.out, paths.err))
            log_errors_add_output(paths.out, run, arena, &errors);
        if (inquiry->request.searches.count > 1)
            errors.context.count = 0;
        arena_push(arena, &piece->errors, errors);
        if (clock_steady_ms() >= deadline_ms)
            return;
    }
}

static bool read_log(const struct log_inquiry *inquiry, struct arena *arena, struct log_piece *piece,
                     struct error *err)
{
    const struct job *job = &inquiry->job;
    if (!job->spec || !job->allocation || !job->allocation->node_allocs.count)
        return error_set(err, ERR_PROTOCOL, "the inquiry is about a job that has not run");
    CLEANUP(owner_free) struct owner owner = { 0 };
    owner_look_up(&owner, job->spec->uid);
    piece->node = job->allocation->node_allocs.items[0].node;
    struct stream_paths paths = streams_locate(arena, job, owner.name, piece->node);
    piece->path = text_or(inquiry->path, inquiry->request.stream == STREAM_ERR ? paths.err : paths.out);
    if (!owner_become(job->spec, &(struct job_context){ .groups = inquiry->groups }, err) ||
        !log_file_read(&inquiry->request, arena, piece, err))
        return false;
    search_files(inquiry, owner.name, arena, piece);
    return true;
}

int main(void)
{
    inherited_fds_close_from(STDERR_FILENO + 1);
    alarm(LIFE_S);
    AUTO_ARENA struct arena arena = { 0 };
    CLEANUP(blocking_link_close) struct blocking_link agent = { .fd = STDIN_FILENO };
    struct message message;
    struct error err;
    if (isatty(agent.fd) ||
        !blocking_link_receive(&agent, BLOCKING_LINK_NO_TIMEOUT, &arena, &message, &err) ||
        !message_expect(&message, MSG_LOG_INQUIRY, &err)) {
        log_error("rota-log-reader is for rota's agent to run; read a job's log with `rota logs`");
        return EXIT_FAILURE;
    }
    const struct log_inquiry *inquiry = message.body;
    struct log_piece piece = { 0 };
    struct inquiry_answer answer = { .id = inquiry->id };
    struct refusal refusal;
    if (read_log(inquiry, &arena, &piece, &err)) {
        answer.log = &piece;
    } else {
        refusal = (struct refusal){ err.code, err.text };
        answer.refusal = &refusal;
    }
    /* Nothing needs cleaning up. _exit also skips the exit handlers, since a process that has changed its
     * user may no longer inspect itself, as a leak checker would. */
    _exit(blocking_link_send(&agent, MSG_INQUIRY_ANSWER, &answer, &err) ? EXIT_SUCCESS : EXIT_FAILURE);
}
