/* Tests of the order in which jobs start: the bound on overtaking, backlogs, and the order of backfill. */
#include "core/fixture.h"
#include "model/account.h"
#include "seeded.h"

#include <string.h>

#define HOUR_S INT64_C(3600)
#define DAY_S (24 * HOUR_S)
#define MINUTES(count) .spec.time_limit_s = { true, 60 * (count) }
#define CPUS(count) .spec.resources.tasks = (count)
#define USER(number) .spec.uid = (number)
#define NODE(cpus) "NodeName=n1 CPUs=" #cpus " RealMemory=4000\n"

/* A play runs jobs of known lengths, and records when each starts. The ids count from 1. */
struct played {
    uint32_t uid, cpus;
    int64_t run_s, limit_s;
    int64_t arrival_s;
    struct maybe start_s;
    bool has_ended;
};

struct play {
    struct fixture *f;
    int64_t now_s;
    VECTOR(struct played) jobs;
};

#define PLAY(name, config) CLEANUP(play_free) struct play name = { fixture_new(config) }

static void play_free(struct play *play)
{
    fixture_free(&play->f);
    vector_free(&play->jobs);
}

static void note_starts(struct play *play)
{
    for (const char *at = take_effects(play->f); (at = strstr(at, "launch ")); at++)
        play->jobs.items[strtoull(at + strlen("launch "), NULL, 10) - 1].start_s = maybe_of(play->now_s);
}

/* Returns the job's index. */
static size_t arrive(struct play *play, struct played job)
{
    job.arrival_s = play->now_s;
    job.limit_s = MAX(job.limit_s, job.run_s);
    vector_push(&play->jobs, job);
    assert_int_equal(
        submit(play->f, USER(job.uid), CPUS(job.cpus), .spec.time_limit_s = maybe_of(job.limit_s)),
        play->jobs.count);
    note_starts(play);
    return play->jobs.count - 1;
}

static void play_for(struct play *play, int64_t seconds)
{
    for (int64_t until_s = play->now_s + seconds;;) {
        struct played *ending = NULL;
        int64_t next_s = until_s;
        vector_each (job, &play->jobs) {
            if (job->start_s.set && !job->has_ended && job->start_s.value + job->run_s <= next_s) {
                ending = job;
                next_s = job->start_s.value + job->run_s;
            }
        }
        pass_seconds(play->f, next_s - play->now_s);
        play->now_s = next_s;
        note_starts(play);
        if (!ending)
            return;
        ending->has_ended = true;
        finish(play->f, (uint64_t)(ending - play->jobs.items) + 1, 0);
        note_starts(play);
    }
}

static size_t waiting_of(const struct play *play, uint32_t uid)
{
    size_t count = 0;
    vector_each (job, &play->jobs)
        count += job->uid == uid && !job->start_s.set;
    return count;
}

/* This is the manual's bound. A job's turn has come once it has waited a day, and no job that arrived up to
 * 60 hours after it is left to start before it. From then on, it waits only for jobs that are already
 * running. */
static void expect_bounded_overtaking(const struct play *play, const struct played *job,
                                      int64_t longest_limit_s)
{
    int64_t turn_s = job->arrival_s + DAY_S;
    vector_each (other, &play->jobs) {
        if (other != job && other->arrival_s <= job->arrival_s + 60 * HOUR_S &&
            other->start_s.value <= job->start_s.value)
            turn_s = MAX(turn_s, other->start_s.value);
    }
    assert_true(job->start_s.value <= turn_s + longest_limit_s);
}

TEST(no_job_is_overtaken_beyond_the_bound_even_under_overload)
{
    enum {
        USERS = 40,
        LONGEST_S = 6 * HOUR_S
    };
    int64_t longest_wait_s = 0;
    for (uint64_t first_seed = 1; first_seed <= 6; first_seed++) {
        PLAY(play, NODE(16));
        uint64_t seed = first_seed;
        /* The odd seeds offer about twice as much work as the node can do. */
        for (int i = 0; i < 400; i++) {
            uint32_t uid = 1 + seeded_below(&seed, USERS), limit_s = uid % 3 ? LONGEST_S : LONGEST_S / 6;
            if (waiting_of(&play, uid) < 16)
                arrive(&play, (struct played){ uid, 1 + seeded_below(&seed, uid % 4 ? 6 : 16),
                                               60 + seeded_below(&seed, limit_s - 60), limit_s });
            play_for(&play, seeded_below(&seed, first_seed % 2 ? 2100 : 5400));
        }
        play_for(&play, 100 * DAY_S);
        vector_each (job, &play.jobs) {
            assert_true(job->has_ended);
            expect_bounded_overtaking(&play, job, LONGEST_S);
            longest_wait_s = MAX(longest_wait_s, job->start_s.value - job->arrival_s);
        }
    }
    assert_true(longest_wait_s > 3 * DAY_S);
}

TEST(an_endless_stream_of_short_jobs_cannot_starve_a_long_wide_one)
{
    PLAY(play, NODE(16));
    arrive(&play, (struct played){ 1, 16, 10 * HOUR_S });
    play_for(&play, 10 * HOUR_S);
    arrive(&play, (struct played){ 2, 8, HOUR_S });
    size_t wide = arrive(&play, (struct played){ 1, 16, 10 * HOUR_S });
    for (uint32_t i = 0; i < 4 * 48; i++) {
        arrive(&play, (struct played){ 2 + i % 20, 5, HOUR_S });
        play_for(&play, HOUR_S / 4);
    }
    assert_true(play.jobs.items[wide].start_s.set);
}

TEST(a_backlog_keeps_its_place_in_a_crowded_queue)
{
    PLAY(play, NODE(4));
    size_t last = 0;
    for (uint32_t i = 0; i < 72; i++)
        arrive(&play, (struct played){ 100 + i, 4, HOUR_S });
    for (int i = 0; i < 24; i++)
        last = arrive(&play, (struct played){ 1, 4, HOUR_S });
    for (uint32_t i = 0; i < 9 * 24; i++) {
        arrive(&play, (struct played){ 200 + i, 4, HOUR_S });
        play_for(&play, HOUR_S);
    }
    /* The backlog waits for three days of earlier work, half a day for fair share, and three times its own
     * day. */
    assert_in_range(maybe_or(play.jobs.items[last].start_s, INT64_MAX), 3 * DAY_S, 13 * DAY_S / 2);
}

TEST(a_newcomer_starts_soon_beside_any_number_of_old_backlogs)
{
    for (uint32_t floods = 1; floods <= 8; floods *= 2) {
        for (uint32_t cpus = 1; cpus <= 8; cpus *= 8) {
            PLAY(play, NODE(8));
            for (uint32_t i = 0; i < 500; i++)
                arrive(&play, (struct played){ 1 + i % floods, 2, 2 * HOUR_S });
            play_for(&play, 5 * DAY_S + 600);
            size_t newcomer = arrive(&play, (struct played){ 99, cpus, HOUR_S });
            play_for(&play, 4 * HOUR_S);
            assert_true(play.jobs.items[newcomer].start_s.set);
            /* The user's next job has a prediction, and so a delay for its size. */
            play_for(&play, 4 * HOUR_S);
            newcomer = arrive(&play, (struct played){ 99, cpus, HOUR_S });
            play_for(&play, 4 * HOUR_S);
            assert_true(play.jobs.items[newcomer].start_s.set);
        }
    }
}

/* User 1 gets 90 shares, and user 2 gets 10. */
static void share_90_to_10(struct play *play)
{
    struct association accounts[] = { { "large", .parent = ROOT_ACCOUNT, .shares = 90 },
                                      { "small", .parent = ROOT_ACCOUNT, .shares = 10 },
                                      { "large", maybe_of(1), .shares = 1, .is_default = true },
                                      { "small", maybe_of(2), .shares = 1, .is_default = true } };
    for (size_t i = 0; i < COUNT_OF(accounts); i++)
        core_load_entry(play->f->core, &(struct entry){ &association_type, "", &accounts[i] });
}

/* Returns user 1's percentage of the work that users 1 and 2 started after the first days, in which the large
 * account makes up for the small one's early start. */
static int64_t percent_of_first_user(const struct play *play)
{
    int64_t used_s[2] = { 0 };
    vector_each (job, &play->jobs) {
        if (job->uid <= 2 && maybe_or(job->start_s, 0) >= 3 * DAY_S)
            used_s[job->uid - 1] += job->run_s * job->cpus;
    }
    return 100 * used_s[0] / MAX(used_s[0] + used_s[1], 1);
}

TEST(shares_of_90_and_10_divide_an_overloaded_cluster_so)
{
    /* The small account's jobs are older and shorter, and they arrive as fast as the large account's. */
    PLAY(play, NODE(20));
    share_90_to_10(&play);
    for (int turn = 0; turn < 48; turn++) {
        for (int i = 0; i < 30; i++)
            arrive(&play, (struct played){ 2, 2, 2 * HOUR_S });
        for (int i = 0; turn >= 2 && i < 15; i++)
            arrive(&play, (struct played){ 1, 2, 4 * HOUR_S });
        play_for(&play, 4 * HOUR_S);
    }
    assert_in_range(percent_of_first_user(&play), 88, 92);
}

/* Keeps a backlog of each of the two jobs for a week. The run times vary. */
static void play_two_backlogs(struct play *play, struct played large, struct played small)
{
    uint64_t seed = 1;
    large.uid = 1;
    small.uid = 2;
    share_90_to_10(play);
    for (int turn = 0; turn < 7 * 24 * 2; turn++) {
        for (int i = 0; i < 2; i++) {
            for (size_t count = waiting_of(play, i ? 1 : 2); count < 40; count++) {
                struct played job = i ? large : small;
                job.limit_s = MAX(job.limit_s, job.run_s);
                job.run_s -= seeded_below(&seed, (uint32_t)job.run_s / 2);
                arrive(play, job);
            }
        }
        play_for(play, HOUR_S / 2);
    }
}

TEST(shares_hold_against_narrow_jobs_with_long_limits)
{
    PLAY(play, NODE(20));
    play_two_backlogs(&play, (struct played){ .cpus = 2, .run_s = 2 * HOUR_S },
                      (struct played){ .cpus = 1, .run_s = 2 * HOUR_S, .limit_s = DAY_S });
    assert_in_range(percent_of_first_user(&play), 86, 93);
}

TEST(shares_hold_while_a_third_user_has_the_slot)
{
    for (int64_t run_s = HOUR_S; run_s <= 8 * HOUR_S; run_s *= 8) {
        PLAY(play, NODE(21));
        arrive(&play, (struct played){ 3, 1, 100 * DAY_S });
        arrive(&play, (struct played){ 4, 21, 60 });
        play_two_backlogs(&play, (struct played){ .cpus = 10, .run_s = 4 * HOUR_S },
                          (struct played){ .cpus = 1, .run_s = run_s });
        assert_in_range(percent_of_first_user(&play), 86, 93);
    }
}

TEST(a_backlog_that_fills_its_few_nodes_does_not_delay_a_newcomer)
{
    for (uint32_t floods = 1; floods <= 2; floods++) {
        FIXTURE(f, NODE(64) "NodeName=n2 CPUs=2 RealMemory=4000 Features=rare");
        submit(f, CPUS(64), MINUTES(60000));
        uint64_t first = submit(f, USER(1), .spec.resources.constraint = "rare", MINUTES(300)), last = first;
        for (uint32_t i = 1; i < 100; i++)
            last = submit(f, USER(1 + i % floods), .spec.resources.constraint = "rare", MINUTES(300));
        uint64_t newcomer = 0;
        for (int turn = 0; turn <= 25; turn++) {
            pass_seconds(f, 4 * HOUR_S);
            if (turn == 25)
                newcomer = submit(f, USER(9), .spec.resources.constraint = "rare", MINUTES(300));
            for (uint64_t id = last; id >= first; id--) {
                if (job_of(f, id)->state == JOB_RUNNING)
                    finish(f, id, 0);
            }
        }
        expect_state(f, newcomer, JOB_RUNNING);
    }
}

/* Runs one job, so that the user's next is predicted to take as long. */
static void teach(struct play *play, uint32_t uid, int64_t run_s)
{
    arrive(play, (struct played){ uid, 1, run_s });
    play_for(play, run_s);
}

TEST(a_gap_goes_to_the_shortest_job_unless_it_is_less_urgent)
{
    for (int32_t nice = 0; nice <= 1; nice++) {
        PLAY(play, NODE(20) "FairShareDelay=0");
        struct fixture *f = play.f;
        teach(&play, 1, 600);
        teach(&play, 2, 300);
        submit(f, CPUS(19), MINUTES(6000));
        uint64_t gap = submit(f, MINUTES(6000));
        submit(f, CPUS(20), MINUTES(10));
        uint64_t older = submit(f, USER(1), MINUTES(60));
        pass_seconds(f, DAY_S);
        uint64_t shorter = submit(f, USER(2), MINUTES(60), .spec.nice = nice);
        finish(f, gap, 0);
        expect_state(f, nice ? older : shorter, JOB_RUNNING);
    }
}

TEST(a_large_job_gets_a_slot_only_when_its_delay_has_passed)
{
    PLAY(play, NODE(4));
    struct fixture *f = play.f;
    teach(&play, 1, 120);
    submit(f, MINUTES(6000));
    uint64_t large = submit(f, USER(1), CPUS(4), MINUTES(10));
    /* The second minute of its run delays the job by 210 minutes. */
    assert_int_equal(job_of(f, large)->estimate->size, 1440 - 210);
    pass_seconds(f, 209 * 60);
    expect_state(f, submit(f, MINUTES(7000)), JOB_RUNNING);
    pass_seconds(f, 60);
    expect_waiting(f, submit(f, MINUTES(8000)), REASON_PRIORITY);
}

TEST(a_wide_job_takes_the_nodes_that_another_leaves_empty)
{
    PLAY(play, NODE(4) "FairShareDelay=0");
    struct fixture *f = play.f;
    teach(&play, 1, 120);
    uint64_t running = submit(f, CPUS(4), MINUTES(600));
    uint64_t narrow = submit(f, USER(2), MINUTES(600)), wide = submit(f, USER(1), CPUS(4), MINUTES(10));
    pass_seconds(f, 4 * HOUR_S);
    finish(f, running, 0);
    expect_state(f, wide, JOB_RUNNING);
    expect_state(f, narrow, JOB_PENDING);
}

TEST(a_job_that_waits_for_a_gpu_leaves_a_slot_to_one_that_waits_for_cpus)
{
    FIXTURE(f, "NodeName=n1 CPUs=4 RealMemory=4000\nNodeName=g1 CPUs=1 RealMemory=4000 Gres=gpu:1");
    submit(f, .spec.resources.gpus = 1, MINUTES(600));
    submit(f, .spec.resources.gpus = 1, MINUTES(600));
    submit(f, CPUS(2), MINUTES(60));
    submit(f, CPUS(4), MINUTES(10));
    expect_waiting(f, submit(f, MINUTES(90)), REASON_PRIORITY);
}

TEST(a_job_that_waits_for_one_model_of_gpu_leaves_a_slot_for_the_others)
{
    FIXTURE(f, "NodeName=a CPUs=4 RealMemory=4000 Gres=gpu:a100:1\n"
               "NodeName=h CPUs=4 RealMemory=4000 Gres=gpu:h100:4");
    submit(f, .spec.resources.gpus = 1, .spec.resources.gpu_type = "a100", MINUTES(600));
    submit(f, .spec.resources.gpus = 1, .spec.resources.gpu_type = "a100", MINUTES(600));
    submit(f, .spec.resources.gpus = 2, MINUTES(60));
    submit(f, .spec.resources.gpus_per_node = 4, MINUTES(10));
    expect_waiting(f, submit(f, .spec.resources.gpus = 1, MINUTES(90)), REASON_PRIORITY);
    expect_state(f, submit(f, .spec.resources.gpus = 1, MINUTES(30)), JOB_RUNNING);
}
