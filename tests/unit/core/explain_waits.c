/* explain_waits.c: tests of the wording for each reason to wait, from facts that are given in a table. */
#include "explain_case.h"

#define MINUTE_MS INT64_C(60000)
#define ONE(type, ...)                               \
    {                                                \
        .items = (type[]){ __VA_ARGS__ }, .count = 1 \
    }
#define CAPACITY(...) \
    .capacities =     \
        ONE(struct capacity_facts, { "p", .node_count = 2, .nodes_wanted = 1, .cpus = 4, __VA_ARGS__ })

static const struct job other = { .id = 7 };
static const struct reservation upgrade = { "upgrade", 30 * MINUTE_MS, .nodes = "n[1-2]" };

static const struct {
    const char *name;
    struct job job;
    struct waiting_facts facts;
    const char *codes, *says[MAX_PHRASES];
} cases[] = {
    { "nothing in the way", .facts = { CAPACITY(.fits_when_idle = true, .fits_now = true) }, .codes = "" },
    { "held", { .hold = HOLD_USER }, .codes = "held", .says = { "`scontrol release 12`" } },
    { "each condition is counted",
      .facts = { CAPACITY(.fits_when_idle = true, .ruled_out[OBSTACLE_CPUS] = { ONE(const char *, "n1"), 2 },
                          .ruled_out[OBSTACLE_DRAINED] = { ONE(const char *, "n2"), .note = "fan" },
                          .blockers = ONE(struct blocker, { &other, ONE(const char *, "n1"), 2,
                                                            .ends_in_ms = { true, MINUTE_MS } })),
                 .changes = ONE(struct suggestion, { SUGGEST_CPUS_PER_TASK, 4, 2 }) },
      .codes = "resources",
      .says = { "1 of 2 nodes is short of CPUs (2 free): n1", "drained (fan): n2",
                "Job 7 holds 2 CPUs on n1, for at most another 1 min",
                "`scontrol update JobId=12 CPUsPerTask=2`" } },
    { "behind another",
      .facts = { CAPACITY(.fits_when_idle = true, .fits_now = true, .ahead_count = 1,
                          .ahead = ONE(struct job, { .id = 7 })),
                 .changes = ONE(struct suggestion, { SUGGEST_TIME, 3600, 1200 }),
                 .expected_start_ms = { true, 20 * MINUTE_MS } },
      .codes = "priority", .says = { "kept for that job", "in about 20 min", "TimeLimit=00:20:00" } },
    { "nodes out of service",
      .facts = { CAPACITY(.ruled_out[OBSTACLE_DOWN].nodes = ONE(const char *, "n1")) },
      .codes = "node_unavailable", .says = { "n1 is out of service" } },
    { "an array's throttle",
      { .array_id = 12, .throttle = 2 },
      { .running_siblings = 2 },
      "limit",
      { "ArrayTaskThrottle=4" } },
    { "a quota",
      .facts.breaches = ONE(struct breach, { { SCOPE_GROUP, MEASURE_CPUS, 8 }, false, "lab", false, 6, 4 }),
      .codes = "limit", .says = { "lab", "once other jobs" } },
    { "a licence", .facts.licenses = ONE(struct license_facts, { "matlab", 2, 1, 3 }), .codes = "resources",
      .says = { "2 of the licence matlab, and 1 of 3 is free" } },
    { "its own reservation",
      { .reason = REASON_RESERVATION },
      { .reservation = &upgrade },
      "reservation",
      { "begins in 30 min" } },
    { "maintenance",
      { .reason = REASON_MAINTENANCE, .time_limit_s = 3600 },
      { .reservation = &upgrade },
      "reservation",
      { "upgrade takes n[1-2] in 30 min", "time limit of under 30 min" } },
    { "nodes that close",
      { .reason = REASON_NODES_CLOSING },
      .codes = "node_unavailable",
      .says = { "--time-min" } },
    { "preemption", .facts.preempting = ONE(struct job, { .id = 7 }), .codes = "resources",
      .says = { "job 7 has made way" } },
};

TEST(every_reason_for_a_wait_is_given)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ARENA struct arena arena = { 0 };
        struct job_spec spec = { .reservation = "upgrade" };
        struct job job = cases[i].job;
        struct waiting_facts waiting = cases[i].facts;
        job.id = 12;
        job.spec = &spec;
        waiting.job = &job;
        finding_vector findings = explain_job(&arena, &(struct job_facts){ &job, .waiting = &waiting });
        expect_findings(cases[i].name, &findings, cases[i].codes, cases[i].says);
    }
}
