/* rota nest --resubmit: asks the outer scheduler for another allocation like this one, to resume the nest. */
#include "cli/rota/nest/internal.h"

#include "base/text.h"
#include "cli/common/shell_word.h"
#include "os/captured.h"
#include "os/files.h"
#include "os/program.h"

#include <string.h>

enum {
    TIMEOUT_MS = 60 * 1000,
    MAX_ANSWER_BYTES = 1000,
};

/* These describe the present job, or would override the options of the next. */
#define NOT_FOR_NEXT_JOB "SLURM_,SBATCH_,SRUN_,SALLOC_,CUDA_VISIBLE_DEVICES=,GPU_DEVICE_ORDINAL=,TMPDIR="

bool nest_has_work_left(const struct nest *nest)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct error ignored;
    struct job_listing listing;
    struct time_left left = nest_time_left(nest);
    AUTO_CLIENT struct client *client = client_open_now(nest->request.dir, &ignored);
    if (!client || !client_list_jobs(client, &(struct job_query){ 0 }, &arena, &listing, &ignored))
        return false;
    vector_each (job, &listing.jobs) {
        if (time_left_needs_more(&left, job))
            return true;
    }
    return false;
}

/* The script passes on no --listen but a loopback address, since any other names this host. */
static const char *script_text(const struct nest *nest)
{
    struct arena *arena = nest->arena;
    const struct nest_request *request = &nest->request;
    string_vector words = WORDS(arena_printf(arena, "%s/rota", program_commands_folder(arena)), "nest",
                                arena_printf(arena, "--dir=%s", request->dir),
                                arena_printf(arena, "--resubmit=%u", nest->resubmits - 1));
    if (request->grace)
        arena_push(arena, &words, arena_printf(arena, "--grace=%s", request->grace));
    if (request->idle_time)
        arena_push(arena, &words, arena_printf(arena, "--idle-time=%s", request->idle_time));
    if (text_equal(request->listen, "localhost") || (request->listen && text_after(request->listen, "127.")))
        arena_push(arena, &words, arena_printf(arena, "--listen=%s", request->listen));
    vector_each (word, &words)
        *word = shell_word(arena, *word);
    return arena_printf(arena, "#!/bin/sh\nexec %s\n", text_join(arena, &words, " "));
}

const char *nest_resubmit(const struct nest *nest, struct error *err)
{
    struct arena *arena = nest->arena;
    const char *path = arena_printf(arena, "%s/resume.sh", nest->request.dir), *script = script_text(nest);
    if (!file_replace(path, (struct bytes){ script, strlen(script) }, 0700, err))
        return NULL;
    string_vector words = { nest->next_request.items, nest->next_request.count };
    string_vector environment = children_environment(arena, NOT_FOR_NEXT_JOB);
    arena_push(arena, &words, path);
    if (getenv("SLURM_CONF"))
        arena_push(arena, &environment, arena_printf(arena, "SLURM_CONF=%s", getenv("SLURM_CONF")));
    AUTO_CLOSE int fd = captured_open();
    pid_t pid = children_start(words, environment, &(struct child_streams){ -1, fd }, err);
    if (!pid)
        return NULL;
    int status = children_await_end(&pid, TIMEOUT_MS);
    const char *answer = captured_read(arena, fd, MAX_ANSWER_BYTES);
    if (status)
        error_fill(err, ERR_SYSTEM, "%s", answer);
    return status ? NULL : answer;
}
