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
    /* A submission that has queued for this many times the hook's timeout is refused, so that a hung hook
     * builds no backlog. */
    MAX_TIMEOUTS_QUEUED = 4,
};

struct submit_hook {
    struct worker *worker;
    struct map by_peer;
};

struct hook_call {
    struct work_item work;
    struct arena arena;
    struct controller *controller;
    uint64_t peer;
    const struct history_fetch_plan *plan;
    struct submit_request *request;
    const char *program, *dir;
    int64_t timeout_ms, queued_ms;
    bool accepted, refused; /* Both are false if the hook itself failed. */
    struct error err;
};

/* Nothing of the submitter's own environment reaches the hook. */
static const char *const *environment_of(struct hook_call *call)
{
    struct arena *arena = &call->arena;
    struct variables variables = { arena };
    variables_set(&variables, "PATH",
                  arena_printf(arena, "%s:/usr/local/bin:/usr/bin:/bin", program_commands_folder(arena)));
    variables_set(&variables, "ROTA_DIR", call->dir);
    variables_set(&variables, "ROTA_JOB_USER", user_name(arena, call->request->submission.spec.uid));
    hook_edits_describe(&call->request->submission, &variables);
    return variables_finish(&variables);
}

static bool start_program(struct hook_call *call, int in, int out, int errors, pid_t *pid)
{
    const char *words[] = { call->program, NULL };
    *pid = spawn(&(struct spawn){ words, environment_of(call), SPAWN_FDS(in, out, errors),
                                  .group = SPAWN_NEW_SESSION },
                 &call->err);
    return *pid > 0 || error_errno(&call->err, "it cannot be started");
}

static bool await_exit(struct hook_call *call, pid_t pid, int out, int errors, int *status)
{
    if (!captured_await(pid, call->timeout_ms, (const int[]){ out, errors }, MAX_OUTPUT_BYTES, status)) {
        spawn_kill(pid, status);
        return error_set(&call->err, ERR_HOOK, "it did not answer within %" PRId64 " s",
                         call->timeout_ms / 1000);
    }
    return WIFEXITED(*status) ||
           error_set(&call->err, ERR_HOOK, "it was killed by signal %d", WTERMSIG(*status));
}

static void run_hook(struct work_item *work)
{
    struct hook_call *call = CONTAINER_OF(work, struct hook_call, work);
    const struct bytes script = call->request->script;
    AUTO_CLOSE int in = memfd_create("script", MFD_CLOEXEC), out = captured_open(), errors = captured_open();
    pid_t pid;
    int status = SIGKILL;
    if (clock_steady_ms() - call->queued_ms > MAX_TIMEOUTS_QUEUED * call->timeout_ms) {
        error_fill(&call->err, ERR_HOOK, "it is too slow for the submissions that wait");
    } else if (in < 0 || out < 0 || errors < 0 || !fd_write_all(in, script.data, script.size) ||
               lseek(in, 0, SEEK_SET) != 0) {
        error_fill_errno(&call->err, "its streams cannot be made");
    } else if (start_program(call, in, out, errors, &pid) && await_exit(call, pid, out, errors, &status)) {
        const char *answer = captured_read(&call->arena, out, MAX_OUTPUT_BYTES),
                   *complaint = captured_read(&call->arena, errors, MAX_OUTPUT_BYTES);
        call->refused = WEXITSTATUS(status) != 0;
        call->accepted =
            !call->refused && hook_edits_apply(&call->arena, answer, &call->request->submission, &call->err);
        if (call->refused)
            error_fill(&call->err, ERR_HOOK, "the site's submit hook refused the job: %.600s",
                       *complaint ? complaint
                       : *answer  ? answer
                                  : "it gave no reason; ask an operator");
    }
}

static void call_free(struct hook_call *call)
{
    map_put_id(&call->controller->submit_hook->by_peer, call->peer, NULL);
    arena_free(&call->arena);
    free(call);
}

static void finish(struct work_item *work)
{
    struct hook_call *call = CONTAINER_OF(work, struct hook_call, work);
    struct peer *peer = peers_find(call->controller, call->peer);
    if (!call->accepted && !call->refused) {
        error_prefix(&call->err,
                     "the job was not taken, since the site's submit hook %s failed; tell an operator",
                     call->program);
        call->err.code = ERR_HOOK;
        log_warning("%s", call->err.text);
    }
    if (peer && call->accepted)
        history_fetch_then(peer, call->plan, call->request);
    else if (peer)
        peer_refuse(peer, &call->err);
    call_free(call);
}

static struct submit_hook *ensure_state(struct controller *controller)
{
    if (!controller->submit_hook) {
        controller->submit_hook = xcalloc(1, sizeof *controller->submit_hook);
        controller->submit_hook->worker = worker_new_shared(controller->base, THREADS, THREADS_PER_USER);
    }
    return controller->submit_hook;
}

/* Closes the peer on which a repeated submission first came. That connection may be dead without the
 * controller knowing. */
static void drop_first_sending(const struct peer *peer, struct bytes key)
{
    struct controller *controller = peer->controller;
    map_each (entry, &controller->submit_hook->by_peer) {
        const struct hook_call *call = entry->value;
        struct bytes other = call->request->retry_key;
        struct peer *first = peers_find(controller, call->peer);
        if (first && call->work.uid == peer->caller.uid && key.size && other.size == key.size &&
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
    /* Only root may submit for another user. Anyone else's request to do so is about to be refused, so it
     * skips the hook. */
    if (!policy->submit_hook || (request->for_other_user && peer->caller.uid != 0)) {
        history_fetch_then(peer, plan, request);
        return;
    }
    struct submit_hook *hook = ensure_state(controller);
    if (request->repeated)
        drop_first_sending(peer, request->retry_key);
    struct hook_call *call = xmalloc(sizeof *call);
    *call = (struct hook_call){ { .run = run_hook, .finish = finish, .uid = peer->caller.uid },
                                .controller = controller,
                                .peer = peer->id,
                                .plan = plan,
                                .dir = controller->dir,
                                .timeout_ms = INT64_C(1000) * policy->submit_hook_timeout_s,
                                .queued_ms = clock_steady_ms() };
    call->program = arena_strdup(&call->arena, policy->submit_hook);
    call->request = record_copy(&call->arena, &submit_request_type, request);
    if (!request->for_other_user) {
        call->request->submission.spec.uid = peer->caller.uid;
        call->request->submission.spec.gid = peer->caller.gid;
    }
    map_put_id(&hook->by_peer, peer->id, call);
    worker_submit(hook->worker, &call->work);
}

void submit_hook_forget_peer(struct peer *peer)
{
    struct submit_hook *hook = peer->controller->submit_hook;
    struct hook_call *call = hook ? map_get_id(&hook->by_peer, peer->id) : NULL;
    if (call && worker_cancel(hook->worker, &call->work))
        call_free(call);
}

void submit_hook_close(struct controller *controller)
{
    if (!controller->submit_hook)
        return;
    worker_free(controller->submit_hook->worker);
    map_free(&controller->submit_hook->by_peer, NULL);
    free(controller->submit_hook);
    controller->submit_hook = NULL;
}
