#include "controller/requests/submit_hook.h"

#include "controller/loop/history_fetch.h"
#include "controller/loop/reply.h"
#include "controller/loop/worker.h"
#include "core/site_scripts.h"
#include "model/hook_edits.h"
#include "model/limits.h"
#include "os/captured.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/log.h"
#include "os/program.h"
#include "os/spawn.h"
#include "os/users.h"
#include "wire/lua_messages.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 8,
    THREADS_PER_USER = 4,
    MAX_UPDATED_JOBS = 1000,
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
    struct job_command *update; /* If this is set, `request` is empty. */
    /* Either may be NULL. The script goes first, and is NULL once it has accepted. */
    const char *lua_script, *program;
    struct lua_call lua;
    /* The loop reads the key here, because the script replaces `request` on another thread. */
    struct bytes retry_key;
    const char *dir;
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

/* `outputs` become the program's descriptors 1, 2 and 3. */
static bool run_program(struct hook_call *call, const char *const *words, struct bytes input,
                        const int outputs[3], int *status)
{
    AUTO_CLOSE int in = memfd_create("input", MFD_CLOEXEC);
    if (in < 0 || outputs[0] < 0 || outputs[1] < 0 || !fd_write_all(in, input.data, input.size) ||
        lseek(in, 0, SEEK_SET) != 0)
        return error_errno(&call->err, "its streams cannot be made");
    pid_t pid =
        spawn(&(struct spawn){ words, environment_of(call), SPAWN_FDS(in, outputs[0], outputs[1], outputs[2]),
                               .group = SPAWN_NEW_SESSION },
              &call->err);
    return pid > 0 ? await_exit(call, pid, outputs[0], outputs[1], status)
                   : error_errno(&call->err, "it cannot be started");
}

static bool refuse(struct hook_call *call, const char *reason)
{
    call->refused = true;
    return error_set(&call->err, ERR_HOOK, "the site's submit hook refused the %s: %.600s",
                     call->update ? "change" : "job", reason);
}

static bool ask_program(struct hook_call *call)
{
    AUTO_CLOSE int out = captured_open(), errors = captured_open();
    int status = SIGKILL;
    if (!run_program(call, (const char *[]){ call->program, NULL }, call->request->script,
                     (int[]){ out, errors, SPAWN_DEV_NULL }, &status))
        return false;
    const char *answer = captured_read(&call->arena, out, MAX_OUTPUT_BYTES),
               *complaint = captured_read(&call->arena, errors, MAX_OUTPUT_BYTES);
    if (WEXITSTATUS(status))
        return refuse(call, *complaint ? complaint : *answer ? answer : "it gave no reason; ask an operator");
    return hook_edits_apply(&call->arena, answer, &call->request->submission, &call->err);
}

static bool take_lua_answer(struct hook_call *call, int fd)
{
    AUTO_BUFFER struct buffer encoded = { 0 };
    lseek(fd, 0, SEEK_SET);
    if (!fd_read_all(fd, "its answer", LIMIT_MESSAGE_BYTES, &encoded, &call->err))
        return false;
    const struct lua_answer *answer =
        codec_decode(&lua_answer_codec, buffer_bytes(&encoded), &call->arena, NULL);
    if (answer && answer->refusal)
        return refuse(call, answer->refusal);
    if (!answer || (call->update ? !answer->changes : !answer->request))
        return error_set(&call->err, ERR_HOOK, "%s",
                         text_or(answer ? answer->failure : NULL, "it ended without an answer"));
    if (call->update)
        call->update->changes = answer->changes;
    else
        call->request = answer->request;
    return true;
}

static bool ask_lua_script(struct hook_call *call)
{
    const char *words[] = { program_helper_path(&call->arena, LUA_HOOK_PROGRAM), call->lua_script, NULL };
    if (!spawn_is_executable(words[0]))
        return error_set(&call->err, ERR_HOOK, "this rota was built without Lua");
    AUTO_BUFFER struct buffer input = { 0 };
    AUTO_CLOSE int out = captured_open(), answer = captured_open();
    int status = SIGKILL;
    codec_encode(&lua_call_codec, &call->lua, &input);
    bool has_run = run_program(call, words, buffer_bytes(&input), (int[]){ out, out, answer }, &status);
    string_vector lines = text_split(&call->arena, captured_read(&call->arena, out, MAX_OUTPUT_BYTES), "\n");
    vector_each (line, &lines)
        log_info("job_submit.lua: %s", *line);
    if (!has_run || !take_lua_answer(call, answer))
        return false;
    call->lua_script = NULL;
    return true;
}

static bool ask_hooks(struct hook_call *call)
{
    return (!call->lua_script || ask_lua_script(call)) && (!call->program || ask_program(call));
}

/* The hooks see each part of a heterogeneous job as a submission of its own. */
static bool ask_about_parts(struct hook_call *call)
{
    struct submit_request whole = *call->request;
    const char *lua_script = call->lua_script;
    if (whole.later_parts.count >= LIMIT_HET_PARTS)
        return refuse(call, "it has too many parts");
    for (size_t i = 0; i <= whole.later_parts.count; i++) {
        struct submit_request *one = arena_copy(&call->arena, &whole, sizeof whole);
        one->later_parts = (submission_vector){ 0 };
        if (i) {
            one->submission = whole.later_parts.items[i - 1];
            one->submission.spec.uid = whole.submission.spec.uid;
            one->submission.spec.gid = whole.submission.spec.gid;
            one->submission.spec.kind = whole.submission.spec.kind;
        }
        call->lua.request = call->request = one;
        call->lua.het_offset = maybe_of((int64_t)i);
        call->lua_script = lua_script;
        if (!ask_hooks(call))
            return false;
        if (i) {
            whole.later_parts.items[i - 1] = call->request->submission;
        } else {
            call->request->later_parts = whole.later_parts;
            whole = *call->request;
        }
    }
    *call->request = whole;
    return true;
}

static void run_hook(struct work_item *work)
{
    struct hook_call *call = CONTAINER_OF(work, struct hook_call, work);
    if (clock_steady_ms() - call->queued_ms > MAX_TIMEOUTS_QUEUED * call->timeout_ms)
        error_fill(&call->err, ERR_HOOK, "it is too slow for the submissions that wait");
    else
        call->accepted = call->request->later_parts.count ? ask_about_parts(call) : ask_hooks(call);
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
                     "the job was not %s, since the site's submit hook %s failed; tell an operator",
                     call->update ? "changed" : "taken", text_or(call->lua_script, call->program));
        call->err.code = ERR_HOOK;
        log_warning("%s", call->err.text);
    }
    if (peer && call->accepted)
        history_fetch_then(peer, call->plan, call->update ? (const void *)call->update : call->request);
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
        struct bytes other = call->retry_key;
        struct peer *first = peers_find(controller, call->peer);
        if (first && call->work.uid == peer->caller.uid && key.size && other.size == key.size &&
            memcmp(other.data, key.data, key.size) == 0) {
            peer_close(first);
            return;
        }
    }
}

/* `about` holds the update, if there is one. */
static void prepare_lua_call(struct hook_call *call, const struct caller *caller, const struct job_spec *spec,
                             struct lua_call about)
{
    const struct core *core = call->controller->core;
    struct submitter_view view = core_view_submitter(core, caller, spec, &call->arena);
    about.partitions = view.partitions;
    about.default_account = view.default_account;
    about.default_qos = view.default_qos;
    about.cluster_name = core_config(core)->cluster_name;
    call->lua = *(struct lua_call *)record_copy(&call->arena, lua_call_codec.type, &about);
    call->lua.request = call->request;
    call->lua_script = arena_strdup(&call->arena, core_config(core)->lua_hook);
}

static struct hook_call *call_new(const struct peer *peer, const struct history_fetch_plan *plan,
                                  const struct submit_request *request)
{
    struct controller *controller = peer->controller;
    struct hook_call *call = xmalloc(sizeof *call);
    *call = (struct hook_call){ { .run = run_hook, .finish = finish, .uid = peer->caller.uid },
                                .controller = controller,
                                .peer = peer->id,
                                .plan = plan,
                                .dir = controller->dir,
                                .timeout_ms = INT64_C(1000) *
                                              core_config(controller->core)->policy.submit_hook_timeout_s,
                                .queued_ms = clock_steady_ms() };
    call->request = record_copy(&call->arena, &submit_request_type, request);
    call->retry_key = call->request->retry_key;
    map_put_id(&ensure_state(controller)->by_peer, peer->id, call);
    return call;
}

void submit_hook_then(struct peer *peer, const struct history_fetch_plan *plan,
                      const struct submit_request *request)
{
    const struct config *config = core_config(peer->controller->core);
    /* Only root may submit for another user. Anyone else's request to do so is about to be refused, so it
     * skips the hook. */
    if (!(config->policy.submit_hook || config->lua_hook) ||
        (request->for_other_user && peer->caller.uid != 0)) {
        history_fetch_then(peer, plan, request);
        return;
    }
    struct submit_hook *hook = ensure_state(peer->controller);
    if (request->repeated)
        drop_first_sending(peer, request->retry_key);
    struct hook_call *call = call_new(peer, plan, request);
    struct job_spec *spec = &call->request->submission.spec;
    call->program = arena_strdup(&call->arena, config->policy.submit_hook);
    if (!request->for_other_user) {
        spec->uid = peer->caller.uid;
        spec->gid = peer->caller.gid;
    }
    if (config->lua_hook)
        prepare_lua_call(call, &peer->caller, spec, (struct lua_call){ 0 });
    worker_submit(hook->worker, &call->work);
}

/* The first live task of an array stands for all of the tasks that one reference names. */
static job_vector find_named_jobs(struct core *core, const struct job_filter *filter, struct arena *arena)
{
    job_vector jobs = { 0 };
    vector_each (ref, &filter->jobs) {
        struct job_filter one = { .jobs = { ref, 1 } };
        job_vector found = { 0 };
        for (uint64_t after = 0; core_list_jobs(core, &one, &after, 1, arena, &found) && !found.count;)
            continue;
        if (found.count)
            arena_push(arena, &jobs, found.items[0]);
    }
    return jobs;
}

void submit_hook_command_then(struct peer *peer, const struct history_fetch_plan *plan,
                              const struct job_command *command)
{
    struct core *core = peer->controller->core;
    if (!core_config(core)->lua_hook || command->verb != VERB_UPDATE || !command->changes) {
        history_fetch_then(peer, plan, command);
        return;
    }
    /* A job that is missing now could appear before the change is made, and escape the script. */
    AUTO_ARENA struct arena arena = { 0 };
    size_t named = command->filter.jobs.count;
    bool is_checkable = named && named <= MAX_UPDATED_JOBS;
    job_vector jobs = is_checkable ? find_named_jobs(core, &command->filter, &arena) : (job_vector){ 0 };
    if (is_checkable && !jobs.count) {
        /* Without its changes, the command can only say why each job is missing. */
        struct job_command unchanging = *command;
        unchanging.changes = NULL;
        history_fetch_then(peer, plan, &unchanging);
        return;
    }
    if (!is_checkable || jobs.count < named) {
        struct error err;
        error_fill(&err, ERR_HOOK,
                   "the site's job_submit.lua checks each change, so name only jobs that wait or run, by "
                   "their ids, and no more than %d",
                   MAX_UPDATED_JOBS);
        peer_refuse(peer, &err);
        return;
    }
    struct hook_call *call = call_new(peer, plan, &(struct submit_request){ 0 });
    struct job_changes changes = *command->changes;
    call->update = record_copy(&call->arena, &job_command_type, command);
    prepare_lua_call(
        call, &peer->caller, &(struct job_spec){ .uid = peer->caller.uid },
        (struct lua_call){
            .changes = &changes, .jobs = jobs, .caller_uid = peer->caller.uid, .now_ms = clock_wall_ms() });
    worker_submit(peer->controller->submit_hook->worker, &call->work);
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
