#include "core/explain/waiting.h"

#include "core/explain/format.h"
#include "core/explain/thresholds.h"

static void explain_user_hold(struct findings *findings, const struct job *job)
{
    struct short_text name = format_job(job);
    switch (job->hold_cause) {
    case HOLD_CAUSE_NONE:
        findings_add(findings, "held", WEIGHT_ATTENTION,
                     "It is held, and will not start until it is released.");
        findings_advise(findings, "Release it with `scontrol release %s`.", name.text);
        break;
    case HOLD_CAUSE_NODES_LOST:
        findings_add(
            findings, "held", WEIGHT_ATTENTION,
            "It is held because it has lost a node without notice %s, and may be what brings them down.",
            format_count(job->nodes_lost, "time").text);
        findings_advise(findings,
                        "Ask an operator what those nodes logged. To try again: `scontrol release %s`.",
                        name.text);
        break;
    case HOLD_CAUSE_PROLOG:
        findings_add(findings, "held", WEIGHT_ATTENTION,
                     "It is held because the site's Prolog failed for %s, and might fail on every node.",
                     job->array_id ? "its array" : "it");
        findings_advise(findings, "`sinfo -R` shows the failure. Once that is mended: `scontrol release %s`.",
                        name.text);
        break;
    case HOLD_CAUSE_RESTORE:
        findings_add(findings, "held", WEIGHT_ATTENTION,
                     "It is held because the cluster was restored from a backup, and its fate is unknown: it "
                     "may have run since then.");
        findings_advise(findings,
                        "Look at its output. If it has run, `scancel %s`; if not, `scontrol release %s`.",
                        name.text, name.text);
        break;
    }
}

static void explain_hold(struct findings *findings, const struct job *job)
{
    struct short_text name = format_job(job);
    switch (job->hold) {
    case HOLD_NONE:
        break;
    case HOLD_USER:
        explain_user_hold(findings, job);
        break;
    case HOLD_ADMIN:
        findings_add(findings, "held", WEIGHT_ATTENTION,
                     "An operator has held it, and only an operator can release it.");
        findings_advise(findings, "Ask one to run `scontrol release %s`.", name.text);
        break;
    case HOLD_AFTER_EXIT:
        findings_add(findings, "held", WEIGHT_ATTENTION,
                     "It is held because of the way its last attempt ended.");
        findings_advise(findings, "Mend the cause, then run it again with `scontrol release %s`.", name.text);
        break;
    }
}

void waiting_explain_holds(struct findings *findings, const struct job *job, int64_t now_ms)
{
    explain_hold(findings, job);
    int64_t early_ms = maybe_or(job->spec->begin_ms, 0) - now_ms;
    if (early_ms <= 0)
        return;
    findings_add(findings, "begin_time", WEIGHT_NOTE, "It was asked not to start for another %s.",
                 format_span(early_ms).text);
    findings_advise(findings, "To let it start now: `scontrol update JobId=%s StartTime=now`.",
                    format_job(job).text);
}

static void explain_breach(struct findings *findings, const struct breach *breach)
{
    bool too_small = breach->quota.scope == SCOPE_MINIMUM, is_budget = quota_is_budget(&breach->quota);
    bool too_large = !too_small && breach->asked > breach_max(breach);
    findings_add(findings, "limit", too_small || too_large || is_budget ? WEIGHT_ATTENTION : WEIGHT_NOTE,
                 "It would %s a limit: %s.", too_small ? "fall short of" : "exceed",
                 breach_text(findings->arena, breach));
    if (too_small)
        findings_advise(findings, "Ask for more, or use another QOS.");
    else if (too_large || is_budget)
        findings_advise(findings, "Ask for less%s, or ask an operator to raise the limit.",
                        measure_is_minutes(breach->quota.measure) ? " time" : "");
    else if (breach->quota.scope == SCOPE_RUNNING)
        findings_advise(findings, "It can start as the running jobs near their time limits, and sooner with "
                                  "a shorter limit of its own.");
    else
        findings_advise(findings, "It can start once other jobs under that limit have ended.");
}

static void explain_limits(struct findings *findings, const struct waiting_facts *facts)
{
    const struct job *job = facts->job;
    if (job->throttle && facts->running_siblings >= job->throttle) {
        findings_add(findings, "limit", WEIGHT_NOTE, "Its array may run %s at once, and is running %u.",
                     format_count(job->throttle, "task").text, facts->running_siblings);
        findings_advise(findings, "To run more: `scontrol update JobId=%" PRIu64 " ArrayTaskThrottle=%u`.",
                        job->array_id, 2 * job->throttle);
    }
    if (facts->refusal) {
        findings_add(findings, "limit", WEIGHT_ATTENTION, "It would be refused if it were submitted now: %s.",
                     facts->refusal);
        findings_advise(findings,
                        "It starts once that is mended. `scontrol update JobId=%s` can give it another "
                        "Account=, QOS=, Partition= or ReservationName=.",
                        format_job(job).text);
    }
    if (job->reason == REASON_STORE_LIMIT) {
        findings_add(findings, "limit", WEIGHT_ATTENTION,
                     "It was requeued, and its owner's jobs have added their limit for a day to the store "
                     "(MaxStoredBytesPerUser).");
        findings_advise(findings, "It starts when enough of the allowance has come back. Requeue less often, "
                                  "or ask an operator to raise the limit.");
    }
    vector_each (breach, &facts->breaches)
        explain_breach(findings, breach);
}

static void explain_own_reservation(struct findings *findings, const struct waiting_facts *facts)
{
    const struct job *job = facts->job;
    const char *name = text_or(job->spec->reservation, "");
    if (job->reason == REASON_RESERVATION_GONE)
        findings_add(findings, "reservation", WEIGHT_ATTENTION,
                     "Its reservation, %s, has ended or was deleted.", name);
    else if (facts->reservation && facts->reservation->start_ms > facts->now_ms)
        findings_add(findings, "reservation", WEIGHT_NOTE, "Its reservation, %s, begins in %s.", name,
                     format_span(facts->reservation->start_ms - facts->now_ms).text);
    else
        findings_add(findings, "reservation", WEIGHT_NOTE, "Its reservation, %s, has not begun.", name);
    findings_advise(findings, "To run it outside: `scontrol update JobId=%s ReservationName=`.",
                    format_job(job).text);
}

static void explain_others_reservation(struct findings *findings, const struct waiting_facts *facts)
{
    const struct reservation *reservation = facts->reservation;
    findings_add(findings, "reservation", WEIGHT_NOTE, "It would run into %s.",
                 facts->job->reason == REASON_MAINTENANCE ? "maintenance"
                                                          : "a reservation that is not its own");
    if (!reservation)
        return;
    int64_t lead_ms =
        reservation->lead_s.set ? 1000 * reservation->lead_s.value : reservation->start_ms - facts->now_ms;
    if (lead_ms <= 0) {
        findings_say(findings, "Reservation %s has %s now.", reservation->name, reservation->nodes);
        return;
    }
    if (reservation->lead_s.set)
        findings_say(findings,
                     "Reservation %s always stays %s ahead on %s, so a job this long never starts there.",
                     reservation->name, format_span(lead_ms).text, reservation->nodes);
    else
        findings_say(findings, "Reservation %s takes %s in %s.", reservation->name, reservation->nodes,
                     format_span(lead_ms).text);
    if (!facts->changes.count && lead_ms < 1000 * facts->job->time_limit_s)
        findings_advise(findings, "With a time limit of under %s it could end before then.",
                        format_span(lead_ms).text);
}

static void explain_reservations(struct findings *findings, const struct waiting_facts *facts)
{
    enum job_reason reason = facts->job->reason;
    if (reason == REASON_RESERVATION || reason == REASON_RESERVATION_GONE)
        explain_own_reservation(findings, facts);
    else if (reason == REASON_NODES_RESERVED || reason == REASON_MAINTENANCE)
        explain_others_reservation(findings, facts);
}

static void explain_closing_nodes(struct findings *findings, const struct job *job)
{
    if (job->reason != REASON_NODES_CLOSING)
        return;
    findings_add(findings, "node_unavailable", WEIGHT_ATTENTION,
                 "The nodes that could run it will be gone before its time limit is up.");
    findings_advise(findings, "Give it a shorter --time, or a --time-min to which that may be cut.");
}

static const char *name_jobs(struct arena *arena, const job_vector *some, size_t total)
{
    if (!some->count)
        return arena_printf(arena, "%zu job%s of other users", total, text_plural(total));
    string_vector names = { 0 };
    vector_each (job, some)
        arena_push(arena, &names, arena_strdup(arena, format_job(job).text));
    if (total > some->count)
        arena_push(arena, &names, arena_printf(arena, "%zu more", total - some->count));
    return arena_printf(arena, "job%s %s", text_plural(total), format_list(arena, &names, "and"));
}

static void explain_licenses(struct findings *findings, const struct waiting_facts *facts)
{
    vector_each (license, &facts->licenses) {
        findings_add(findings, "resources", WEIGHT_NOTE,
                     "It needs %" PRIu64 " of the licence %s, and %" PRIu64 " of %" PRIu64 " %s free.",
                     license->wanted, license->name, license->free, license->total,
                     license->free == 1 ? "is" : "are");
        if (license->holder_count)
            findings_say(findings, "It is in use by %s.",
                         name_jobs(findings->arena, &license->holders, license->holder_count));
    }
}

static const char *describe_amounts(struct arena *arena, uint64_t cpus, uint64_t memory_bytes, uint64_t gpus,
                                    bool as_shares)
{
    string_vector parts = { 0 };
    if (cpus)
        arena_push(arena, &parts, arena_strdup(arena, format_count(cpus, "CPU").text));
    if (memory_bytes)
        arena_push(arena, &parts, arena_printf(arena, "%s of memory", format_size(memory_bytes).text));
    if (gpus)
        arena_push(
            arena, &parts,
            arena_printf(arena, "%s%s", as_shares ? "a share of " : "", format_count(gpus, "GPU").text));
    return parts.count ? format_list(arena, &parts, "and") : "resources";
}

static const char *describe_need(struct arena *arena, const struct capacity_facts *capacity)
{
    if (capacity->whole_nodes)
        return arena_strdup(arena, format_count(capacity->nodes_wanted, "whole node").text);
    const char *amounts = describe_amounts(arena, capacity->cpus, capacity->memory_bytes,
                                           capacity->shares_gpu ? 1 : capacity->gpus, capacity->shares_gpu);
    return capacity->nodes_wanted > 1
               ? arena_printf(arena, "%s on each of %u nodes", amounts, capacity->nodes_wanted)
               : arena_printf(arena, "%s on one node", amounts);
}

static const char *describe_obstacle(struct arena *arena, enum obstacle obstacle, const struct ruled_out *out)
{
    static const char *const labels[OBSTACLE_COUNT] = {
        [OBSTACLE_NODE_LIST] = "left out by --nodelist or --exclude",
        [OBSTACLE_FEATURES] = "without the features asked for",
        [OBSTACLE_TOO_SMALL] = "too small even when idle",
        [OBSTACLE_DOWN] = "down",
        [OBSTACLE_DRAINED] = "drained",
        [OBSTACLE_SILENT] = "not responding",
        [OBSTACLE_ABSENT] = "in a pool, and not up",
        [OBSTACLE_RESERVED] = "reserved",
        [OBSTACLE_OCCUPIED] = "partly in use",
        [OBSTACLE_CPUS] = "short of CPUs",
        [OBSTACLE_MEMORY] = "short of memory",
        [OBSTACLE_GPUS] = "short of GPUs",
        [OBSTACLE_GPU_SHARE] = "without a GPU that has room for its share",
        [OBSTACLE_GRES] = "short of its --gres",
    };
    if (out->note)
        return arena_printf(arena, "%s (%s)", labels[obstacle], out->note);
    if (obstacle < OBSTACLE_CPUS || obstacle > OBSTACLE_GPUS)
        return labels[obstacle];
    if (!out->max_free)
        return arena_printf(arena, "%s (none free)", labels[obstacle]);
    struct short_text max = obstacle == OBSTACLE_MEMORY ? format_size(out->max_free)
                                                        : short_text_printf("%" PRIu64, out->max_free);
    return arena_printf(arena, "%s (%s%s free)", labels[obstacle], out->nodes.count > 1 ? "at most " : "",
                        max.text);
}

static void list_obstacles(struct findings *findings, const struct capacity_facts *capacity)
{
    for (enum obstacle obstacle = 0; obstacle < OBSTACLE_COUNT; obstacle++) {
        const struct ruled_out *out = &capacity->ruled_out[obstacle];
        if (out->nodes.count)
            findings_detail(findings, "%zu of %s %s %s: %s", out->nodes.count,
                            format_count(capacity->node_count, "node").text,
                            out->nodes.count == 1 ? "is" : "are",
                            describe_obstacle(findings->arena, obstacle, out),
                            format_nodes(findings->arena, &out->nodes));
    }
}

static void name_blockers(struct findings *findings, const struct capacity_facts *capacity)
{
    struct arena *arena = findings->arena;
    job_vector named = { 0 };
    for (size_t i = 0; i < MIN(capacity->blockers.count, MAX_LISTED); i++) {
        const struct blocker *blocker = &capacity->blockers.items[i];
        arena_push(arena, &named, *blocker->job);
        findings_detail(findings, "Job %s holds %s on %s, %s%s", format_job(blocker->job).text,
                        describe_amounts(arena, blocker->cpus, blocker->memory_bytes, blocker->gpus,
                                         blocker->shares_gpus),
                        format_nodes(arena, &blocker->nodes),
                        blocker->ends_in_ms.set ? "for at most another " : "with no time limit",
                        blocker->ends_in_ms.set ? format_span(blocker->ends_in_ms.value).text : "");
    }
    size_t total = capacity->blockers.count + capacity->private_blocker_count;
    if (total)
        findings_say(findings, "In the way %s %s.", total == 1 ? "is" : "are",
                     name_jobs(arena, &named, total));
}

static void explain_outage(struct findings *findings, const struct capacity_facts *capacity)
{
    string_vector nodes = { 0 };
    for (enum obstacle obstacle = OBSTACLE_DOWN; obstacle <= OBSTACLE_SILENT; obstacle++) {
        vector_each (node, &capacity->ruled_out[obstacle].nodes)
            arena_push(findings->arena, &nodes, *node);
    }
    if (!nodes.count && capacity->closed_gpus.count)
        return; /* Only GPUs are out of service, and they have a finding of their own. */
    const char *names = format_nodes(findings->arena, &nodes);
    findings_add(findings, "node_unavailable", WEIGHT_ATTENTION,
                 "It needs %s, which partition %s cannot give while %s %s out of service.",
                 describe_need(findings->arena, capacity), capacity->partition,
                 nodes.count ? names : "its nodes", nodes.count == 1 ? "is" : "are");
    list_obstacles(findings, capacity);
    findings_advise(findings, "Ask an operator when %s will be back; `sinfo -R` gives the reasons.",
                    nodes.count == 1 ? "it" : "they");
}

static void explain_shortage(struct findings *findings, const struct capacity_facts *capacity)
{
    if (capacity->unsatisfiable) {
        findings_add(findings, "resources", WEIGHT_ATTENTION, "It no longer fits partition %s: %s.",
                     capacity->partition, capacity->unsatisfiable);
        findings_advise(
            findings, "Ask for less with `scontrol update`, or leave it until there are nodes that fit it.");
        return;
    }
    if (capacity->state == PARTITION_DOWN || capacity->state == PARTITION_INACTIVE) {
        findings_add(findings, "node_unavailable", WEIGHT_ATTENTION,
                     "Partition %s is %s, and starts no jobs.", capacity->partition,
                     capacity->state == PARTITION_DOWN ? "down" : "inactive");
        findings_advise(findings, "Ask an operator when it will be up.");
    }
    if (!capacity->fits_when_idle && capacity->ruled_out[OBSTACLE_ABSENT].nodes.count) {
        findings_add(findings, "node_unavailable", WEIGHT_NOTE,
                     "It needs %s, which partition %s can give only with nodes from a pool.",
                     describe_need(findings->arena, capacity), capacity->partition);
        list_obstacles(findings, capacity);
    } else if (!capacity->fits_when_idle) {
        explain_outage(findings, capacity);
    } else if (!capacity->fits_now) {
        findings_add(findings, "resources", WEIGHT_NOTE,
                     "It needs %s, and partition %s does not have that free.",
                     describe_need(findings->arena, capacity), capacity->partition);
        list_obstacles(findings, capacity);
        name_blockers(findings, capacity);
    }
}

static void explain_switches(struct findings *findings, const struct job *job,
                             const struct capacity_facts *capacity)
{
    if (!capacity->max_switches)
        return;
    findings_add(findings, "resources", WEIGHT_NOTE,
                 "Partition %s has enough free nodes, but not under the %u leaf switch%s that its --switches "
                 "allows. It waits for closer nodes for at most another %s.",
                 capacity->partition, capacity->max_switches, capacity->max_switches == 1 ? "" : "es",
                 format_span(capacity->switch_wait_left_ms).text);
    findings_advise(findings, "To take any nodes: `scontrol update JobId=%s Switches=0`.",
                    format_job(job).text);
}

static void explain_jobs_ahead(struct findings *findings, const struct capacity_facts *capacity)
{
    if (!capacity->ahead_count)
        return;
    findings_add(findings, "priority", WEIGHT_NOTE, "Ahead of it in the line for partition %s %s %s.",
                 capacity->partition, capacity->ahead_count == 1 ? "is" : "are",
                 name_jobs(findings->arena, &capacity->ahead, capacity->ahead_count));
    if (capacity->fits_now && !capacity->max_switches)
        findings_say(findings, "What it needs is free, but is being kept for %s.",
                     capacity->ahead_count == 1 ? "that job" : "them");
}

void waiting_explain_queue(struct findings *findings, const struct waiting_facts *facts)
{
    size_t before = findings->list.count;
    explain_limits(findings, facts);
    explain_reservations(findings, facts);
    explain_closing_nodes(findings, facts->job);
    explain_licenses(findings, facts);
    vector_each (capacity, &facts->capacities) {
        if (!capacity->fits_now)
            closed_gpus_explain(findings, &capacity->closed_gpus);
        explain_shortage(findings, capacity);
        explain_switches(findings, facts->job, capacity);
        explain_jobs_ahead(findings, capacity);
    }
    pool_state_explain(findings, &facts->pools);
    size_t preempting = facts->preempting.count + facts->private_preempting_count;
    if (preempting)
        findings_add(findings, "resources", WEIGHT_NOTE, "It will start when %s %s made way for it.",
                     name_jobs(findings->arena, &facts->preempting, preempting),
                     preempting == 1 ? "has" : "have");
    if (findings->list.count == before)
        return;
    if (facts->expected_start_ms.set && facts->expected_start_ms.value > facts->now_ms)
        findings_say(findings, "It is expected to start in about %s.",
                     format_span(facts->expected_start_ms.value - facts->now_ms).text);
    for (size_t i = 0; i < MIN(facts->changes.count, MAX_CHANGES); i++)
        findings_advise(findings, "%s %s.", i ? "Or" : "It would start now",
                        suggestion_describe(findings->arena, facts->job, &facts->changes.items[i]));
}
