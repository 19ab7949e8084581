/* The store's thread, as two events for each commit, and the failures of the disk under the real store. */
#include "world.h"

#include "controller/loop/worker.h"

enum {
    STALL_AFTER_S = 2
};

/* Only the store's worker ever gets work here, and one item at a time. */
struct worker {
    struct work_item *work;
};

static bool is_on_store_thread;

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*): the linker gives the product's function this name.
 */
bool __real_store_commit(struct store *store, const struct batch *batch, struct error *err);

/* A commit that is made while the controller starts, or by a restore, never fails. */
bool store_commit(struct store *store, const struct batch *batch, struct error *err)
{
    bool may_fail = is_on_store_thread && batch->writes.count && has_fault(FAULT_STORE);
    if (may_fail && !draw(40))
        world.store_fails_until_ms = world.now_ms + (draw(3) ? 1 : draw(INT64_C(2000) * LEASE_S));
    if (may_fail && world.now_ms < world.store_fails_until_ms) {
        trace("a commit fails");
        return error_set(err, ERR_STORE, "the disk is full");
    }
    if (!__real_store_commit(store, batch, err))
        rules_fail("%s", err->text);
    return true;
}

bool store_still_leads(const struct store *store)
{
    (void)store;
    return world.controller;
}

/* The real SQLite engine would wait far longer before it called a commit hung. */
bool store_check_wait(const struct store *store, uint32_t still_s, struct error *err)
{
    (void)store;
    return still_s < STALL_AFTER_S || error_set(err, ERR_STORE, "the disk hangs");
}

static int64_t delay_ms(int64_t usual_ms)
{
    return has_fault(FAULT_STALL) && !draw(100) ? draw(INT64_C(2000) * LEASE_S) : draw(usual_ms);
}

/* A crash shows the most when it comes right before or after a commit, so some crashes are aimed there. */
static bool crashes_now(void)
{
    if (!has_fault(FAULT_CONTROLLER) || draw(60))
        return false;
    controller_kill();
    after_ms(draw(1500), controller_start, NULL);
    return true;
}

static void finish_work(void *context)
{
    struct worker *worker = context;
    struct work_item *work = worker->work;
    worker->work = NULL;
    world.host = CONTROLLER_HOST;
    if (work)
        work->finish(work);
}

static void run_work(void *context)
{
    struct worker *worker = context;
    if (!worker->work || crashes_now())
        return;
    world.host = CONTROLLER_HOST;
    is_on_store_thread = true;
    worker->work->run(worker->work);
    is_on_store_thread = false;
    if (!crashes_now())
        after_ms(delay_ms(5), finish_work, worker);
}

struct worker *worker_new(struct event_base *base)
{
    (void)base;
    return arena_new(&world.arena, struct worker);
}

struct worker *worker_new_shared(struct event_base *base, size_t threads, size_t per_user)
{
    (void)threads, (void)per_user;
    return worker_new(base);
}

void worker_submit(struct worker *worker, struct work_item *work)
{
    if (worker->work)
        rules_fail("two commits are being written at once");
    worker->work = work;
    after_ms(delay_ms(30), run_work, worker);
}

size_t worker_backlog(const struct worker *worker)
{
    return worker->work != NULL;
}

/* The controller is being killed, so work that has not run never will. Its `finish` only frees it. */
void worker_free(struct worker *worker)
{
    finish_work(worker);
}
