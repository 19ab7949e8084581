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

TEST(shares_of_90_and_10_divide_an_overloaded_cluster_so)
{
    /* The small account's jobs are older and shorter, and they arrive as fast as the large account's. */
    PLAY(play, NODE(20));
    struct association accounts[] = { { "large", .parent = ROOT_ACCOUNT, .shares = 90 },
                                      { "small", .parent = ROOT_ACCOUNT, .shares = 10 },
                                      { "large", maybe_of(1), .shares = 1, .is_default = true },
                                      { "small", maybe_of(2), .shares = 1, .is_default = true } };
    for (size_t i = 0; i < COUNT_OF(accounts); i++)
        core_load_entry(play.f->core, &(struct entry){ &association_type, "", &accounts[i] });
    for (int turn = 0; turn < 48; turn++) {
        for (int i = 0; i < 30; i++)
            arrive(&play, (struct played){ 2, 2, 2 * HOUR_S });
        for (int i = 0; turn >= 2 && i < 15; i++)
            arrive(&play, (struct played){ 1, 2, 4 * HOUR_S });
        play_for(&play, 4 * HOUR_S);
    }
    /* In the first days, the large account makes up for the small one's early start. */
    int64_t used_s[3] = { 0 };
    vector_each (job, &play.jobs)
        used_s[job->uid] += maybe_or(job->start_s, 0) >= 3 * DAY_S ? job->run_s : 0;
    assert_in_range(100 * used_s[1] / (used_s[1] + used_s[2]), 88, 92);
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
