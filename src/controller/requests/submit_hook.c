#include "controller/requests/submit_hook.h"

#include "controller/loop/history_fetch.h"
#include "controller/loop/reply.h"
#include "controller/loop/worker.h"
#include "model/hook_edits.h"
#include "os/captured.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "os/program.h"
#include "os/spawn.h"
#include "os/users.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 8,
    THREADS_PER_USER = 4,
    MAX_OUTPUT_BYTES = 16 * 1024,
    /* A request that has queued for so many time limits is given up, so that a hung hook builds no backlog.
     */
    MAX_TIMEOUTS_QUEUED = 4,
};

struct hook_runs {
    struct worker *worker;
    struct map by_peer;
};

struct hook_run {
    struct work_item work;
    struct arena arena;
    struct controller *controller;
    uint64_t peer;
    const struct history_fetch_plan *plan;
    struct submit_request *request;
    const char *program, *dir;
    int64_t timeout_ms, queued_ms;
    bool accepted, refused; /* Neither, if the hook itself failed. */
    struct error err;
};

/* Nothing of the submitter's own environment reaches the hook. */
static const char *const *environment_of(struct hook_run *run)
{
    struct arena *arena = &run->arena;
    struct variables variables = { arena };
    variables_set(&variables, "PATH",
                  arena_printf(arena, "%s:/usr/local/bin:/usr/bin:/bin", program_commands_folder(arena)));
    variables_set(&variables, "ROTA_DIR", run->dir);
    variables_set(&variables, "ROTA_JOB_USER", user_name(arena, run->request->submission.spec.uid));
    hook_edits_describe(&run->request->submission, &variables);
    return variables_finish(&variables);
}

static bool start_program(struct hook_run *run, int in, int out, int errors, pid_t *pid)
{
    const char *words[] = { run->program, NULL };
    *pid = spawn(
        &(struct spawn){ words, environment_of(run), SPAWN_FDS(in, out, errors), .group = SPAWN_NEW_SESSION },
        &run->err);
    return *pid > 0 || error_errno(&run->err, "it cannot be started");
}

static bool await_exit(struct hook_run *run, pid_t pid, int out, int errors, int *status)
{
    if (!captured_await(pid, run->timeout_ms, (const int[]){ out, errors }, MAX_OUTPUT_BYTES, status)) {
        spawn_kill(pid, status);
        return error_set(&run->err, ERR_HOOK, "it did not answer within %" PRId64 " s",
                         run->timeout_ms / 1000);
    }
    return WIFEXITED(*status) ||
           error_set(&run->err, ERR_HOOK, "it was killed by signal %d", WTERMSIG(*status));
}

static void run_hook(struct work_item *work)
{
    struct hook_run *run = CONTAINER_OF(work, struct hook_run, work);
    const struct bytes script = run->request->script;
    AUTO_CLOSE int in = memfd_create("script", MFD_CLOEXEC), out = captured_open(), errors = captured_open();
    pid_t pid;
    int status = SIGKILL;
    if (clock_steady_ms() - run->queued_ms > MAX_TIMEOUTS_QUEUED * run->timeout_ms) {
        error_fill(&run->err, ERR_HOOK, "it is too slow for the submissions that wait");
    } else if (in < 0 || out < 0 || errors < 0 || !fd_write_all(in, script.data, script.size) ||
               lseek(in, 0, SEEK_SET) != 0) {
        error_fill_errno(&run->err, "its streams cannot be made");
    } else if (start_program(run, in, out, errors, &pid) && await_exit(run, pid, out, errors, &status)) {
        const char *answer = captured_read(&run->arena, out, MAX_OUTPUT_BYTES),
                   *complaint = captured_read(&run->arena, errors, MAX_OUTPUT_BYTES);
        run->refused = WEXITSTATUS(status) != 0;
        run->accepted =
            !run->refused && hook_edits_apply(&run->arena, answer, &run->request->submission, &run->err);
        if (run->refused)
            error_fill(&run->err, ERR_HOOK, "the site's submit hook refused the job: %.600s",
                       *complaint ? complaint
                       : *answer  ? answer
                                  : "it gave no reason; ask an operator");
    }
}

static void run_free(struct hook_run *run)
{
    map_put_id(&run->controller->hook_runs->by_peer, run->peer, NULL);
    arena_free(&run->arena);
    free(run);
}

static void finish(struct work_item *work)
{
    struct hook_run *run = CONTAINER_OF(work, struct hook_run, work);
    struct peer *peer = peers_find(run->controller, run->peer);
    if (!run->accepted && !run->refused) {
        error_prefix(&run->err,
                     "the job was not taken, since the site's submit hook %s failed; tell an operator",
                     run->program);
        run->err.code = ERR_HOOK;
        log_warning("%s", run->err.text);
    }
    if (peer && run->accepted)
        history_fetch_then(peer, run->plan, run->request);
    else if (peer)
        peer_refuse(peer, &run->err);
    run_free(run);
}

static struct hook_runs *ensure_runs(struct controller *controller)
{
    if (!controller->hook_runs) {
        controller->hook_runs = xcalloc(1, sizeof *controller->hook_runs);
        controller->hook_runs->worker = worker_new_shared(controller->base, THREADS, THREADS_PER_USER);
    }
    return controller->hook_runs;
}

/* The connection that a repeated request first came by may be dead without our knowing. */
static void drop_first_sending(const struct peer *peer, struct bytes key)
{
    struct controller *controller = peer->controller;
    map_each (entry, &controller->hook_runs->by_peer) {
        const struct hook_run *run = entry->value;
        struct bytes other = run->request->retry_key;
        struct peer *first = peers_find(controller, run->peer);
        if (first && run->work.uid == peer->caller.uid && key.size && other.size == key.size &&
            memcmp(other.data, key.data, key.size) == 0) {
            peer_close(first);
            return;
        }
    }
}

void submit_hook_then(struct peer *peer, const struct history_fetch_plan *plan,
                      const struct submit_request *request)
{
    struct controller *controller = peer->controller;
    const struct policy_config *policy = &core_config(controller->core)->policy;
    /* A request for another user that is not root's is about to be refused anyway. */
    if (!policy->submit_hook || (request->for_other_user && peer->caller.uid != 0)) {
        history_fetch_then(peer, plan, request);
        return;
    }
    struct hook_runs *runs = ensure_runs(controller);
    if (request->repeated)
        drop_first_sending(peer, request->retry_key);
    struct hook_run *run = xmalloc(sizeof *run);
    *run = (struct hook_run){ { .run = run_hook, .finish = finish, .uid = peer->caller.uid },
                              .controller = controller,
                              .peer = peer->id,
                              .plan = plan,
                              .dir = controller->dir,
                              .timeout_ms = INT64_C(1000) * policy->submit_hook_timeout_s,
                              .queued_ms = clock_steady_ms() };
    run->program = arena_strdup(&run->arena, policy->submit_hook);
    run->request = record_copy(&run->arena, &submit_request_type, request);
    if (!request->for_other_user) {
        run->request->submission.spec.uid = peer->caller.uid;
        run->request->submission.spec.gid = peer->caller.gid;
    }
    map_put_id(&runs->by_peer, peer->id, run);
    worker_submit(runs->worker, &run->work);
}

void submit_hook_forget_peer(struct peer *peer)
{
    struct hook_runs *runs = peer->controller->hook_runs;
    struct hook_run *run = runs ? map_get_id(&runs->by_peer, peer->id) : NULL;
    if (run && worker_cancel(runs->worker, &run->work))
        run_free(run);
}

void submit_hook_close(struct controller *controller)
{
    if (!controller->hook_runs)
        return;
    worker_free(controller->hook_runs->worker);
    map_free(&controller->hook_runs->by_peer, NULL);
    free(controller->hook_runs);
    controller->hook_runs = NULL;
}
