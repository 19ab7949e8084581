/* These tests check what a restarted agent concludes from the records that it finds in its spool. */
#include "unit.h"

#include "node/agent/runs.h"
#include "os/files.h"
#include "wire/agent_messages.h"

#include <event2/event.h>
#include <ftw.h>
#include <stdio.h>

#define BOOT "this boot"

struct fixture {
    struct arena arena;
    char dir[32];
    struct spool spool;
    struct event_base *base;
    struct runs *runs;
    VECTOR(struct run_exit *) exits;
    int drops;
};

static void on_run_exit(void *context, const struct run_exit *exit)
{
    struct fixture *f = context;
    arena_push(&f->arena, &f->exits, record_copy(&f->arena, &run_exit_type, exit));
}

static void on_dropped(void *context)
{
    ((struct fixture *)context)->drops++;
}

static void fixture_fill(struct fixture *f)
{
    struct error err;
    *f = (struct fixture){ .dir = "/tmp/rota-runs-XXXXXX", .base = event_base_new() };
    assert_non_null(mkdtemp(f->dir));
    f->spool = spool_locate(&f->arena, f->dir, "n1");
    assert_non_null(spool_prepare(&f->spool, &f->arena, &err));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void fixture_free(struct fixture *f)
{
    runs_close(f->runs);
    event_base_free(f->base);
    nftw(f->dir, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    arena_free(&f->arena);
}

#define FIXTURE(f)                          \
    CLEANUP(fixture_free) struct fixture f; \
    fixture_fill(&(f))

/* Returns a descriptor that holds the record's lock, as a live shepherd would. */
static int leave_record(struct fixture *f, const char *boot_id, const struct run_progress *progress)
{
    struct short_text name;
    struct error err;
    int fd = spool_record_create(&f->spool, &name, &err);
    assert_true(spool_record_lock(fd));
    assert_true(spool_write_assignment(fd, &(struct run_assignment){ { 7, 1 }, 3, boot_id, 0 }, &err));
    assert_true(!progress || spool_write_progress(fd, progress, &err));
    return fd;
}

static size_t run_count(struct fixture *f)
{
    return runs_list(f->runs, &f->arena).count;
}

static void start_agent(struct fixture *f)
{
    static const struct runs_handlers handlers = { on_run_exit, on_dropped };
    struct error err;
    runs_close(f->runs);
    f->runs = runs_open(f->base, &f->spool, BOOT, &handlers, f, &err);
    assert_non_null(f->runs);
}

static void start_after_death(struct fixture *f, const char *boot_id, const struct run_progress *progress)
{
    fd_close(&(int){ leave_record(f, boot_id, progress) });
    start_agent(f);
}

static void tell(struct fixture *f, enum message_kind kind, void *body)
{
    runs_handle(f->runs, &(struct message){ .kind = kind, .body = body });
}

TEST(an_exit_is_kept_until_it_is_acknowledged_even_over_a_reboot)
{
    FIXTURE(f);
    struct run_exit exit = { { 7, 1 }, 3, .outcome.exit_code = 42 };
    start_after_death(&f, "an earlier boot", &(struct run_progress){ .exit = &exit });
    start_agent(&f);
    runs_repeat_exits(f.runs);
    assert_int_equal(f.exits.count, 3);
    assert_int_equal(f.exits.items[2]->outcome.exit_code, 42);
    tell(&f, MSG_EXIT_ACK, &exit.run);
    start_agent(&f);
    assert_int_equal(run_count(&f), 0);
}

TEST(a_run_that_never_started_is_left_for_the_controller_to_launch_again)
{
    FIXTURE(f);
    start_after_death(&f, BOOT, NULL);
    assert_int_equal(run_count(&f), 0);
    assert_int_equal(f.exits.count, 0);
}

TEST(a_run_that_a_reboot_cut_short_is_not_blamed_on_the_job)
{
    FIXTURE(f);
    start_after_death(&f, "an earlier boot", &(struct run_progress){ 0 });
    assert_int_equal(run_count(&f), 0);
    assert_int_equal(f.exits.count, 0);
}

TEST(a_run_whose_shepherd_was_killed_fails)
{
    FIXTURE(f);
    start_after_death(&f, BOOT, &(struct run_progress){ 0 });
    assert_int_equal(f.exits.count, 1);
    assert_mentions(f.exits.items[0]->outcome.failure, "was killed");
}

TEST(a_run_that_may_yet_start_is_reported_until_its_shepherd_is_gone)
{
    FIXTURE(f);
    int shepherd = leave_record(&f, BOOT, NULL);
    start_agent(&f);
    tell(&f, MSG_LAUNCH, &(struct launch){ .desired.run = { 7, 1 } });
    assert_int_equal(spool_record_names(&f.spool, &f.arena).count, 1);
    assert_int_equal(run_count(&f), 1);
    fd_close(&shepherd);
    while (run_count(&f))
        event_base_loop(f.base, EVLOOP_ONCE);
    assert_int_equal(f.drops, 1);
}

TEST(a_stop_for_an_unknown_run_is_answered_unless_its_controller_is_outdated)
{
    FIXTURE(f);
    start_agent(&f);
    tell(&f, MSG_WELCOME, &(struct agent_welcome){ .epoch = 5 });
    tell(&f, MSG_LAUNCH, &(struct launch){ .desired = { .run = { 8, 1 }, .epoch = 4 } });
    tell(&f, MSG_DESIRED_STATE, &(struct desired_state){ .run = { 7, 1 }, .epoch = 4, .stop = STOP_CANCEL });
    tell(&f, MSG_DESIRED_STATE, &(struct desired_state){ .run = { 7, 1 }, .epoch = 5, .stop = STOP_REQUEUE });
    assert_int_equal(run_count(&f), 0);
    assert_int_equal(f.exits.count, 1);
    assert_int_equal(f.exits.items[0]->stop, STOP_REQUEUE);
}
