#include "core/lifecycle/reservations.h"

#include "base/hostlist.h"
#include "core/accounting.h"
#include "core/lifecycle/tables.h"
#include "core/policy/membership.h"

#include <string.h>

enum {
    DAY_S = 24 * 3600
};

static void note_change(struct core *core)
{
    core->inventory.stale = core->plan_due = core->access_rules_changed = true;
    core->policy->reservation_edge_ms = maybe_of(0);
}

void reservations_put(struct core *core, const struct reservation *reservation)
{
    struct reserved *reserved = inventory_find_reservation(&core->inventory, reservation->name);
    struct reservation *clone = record_clone(&reservation_type, reservation);
    if (reserved) {
        free(reserved->record);
        reserved->record = clone;
    } else {
        vector_push(&core->inventory.reservations, (struct reserved){ clone });
    }
    note_change(core);
}

static void drop(struct core *core, struct reserved *reserved)
{
    tables_save_entry(core, &reservation_type, reserved->record->name, NULL);
    free(reserved->record);
    *reserved = core->inventory.reservations.items[--core->inventory.reservations.count];
    note_change(core);
}

void reservations_advance(struct core *core)
{
    struct maybe edge_ms = { 0 };
    for (size_t i = core->inventory.reservations.count; i-- > 0;) {
        struct reserved *reserved = &core->inventory.reservations.items[i];
        struct reservation *record = reserved->record;
        record->start_ms = reservation_next_start_ms(record, core->now_ms);
        if (reservation_end_ms(record) <= core->now_ms)
            drop(core, reserved);
        else
            edge_ms =
                maybe_min(edge_ms, maybe_of(record->start_ms > core->now_ms ? record->start_ms
                                                                            : reservation_end_ms(record)));
    }
    core->policy->reservation_edge_ms = edge_ms;
    core->plan_due = true;
}

static bool refuse_unknown(const char *name, struct error *err)
{
    return error_set(err, ERR_RESERVATION,
                     "there is no reservation \"%.60s\"; `scontrol show reservations` lists them",
                     text_or(name, ""));
}

bool reservations_admit(struct core *core, struct job_spec *spec, struct arena *arena, struct error *err)
{
    if (!spec->reservation)
        return true;
    const struct reserved *reserved = inventory_find_reservation(&core->inventory, spec->reservation);
    if (!reserved)
        return refuse_unknown(spec->reservation, err);
    const char *account = membership_holds(&core->policy->ledger, spec) ? spec->account : NULL;
    if (!reservation_admits(reserved->record, spec->uid, account))
        return error_set(
            err, ERR_RESERVATION_ACCESS,
            "reservation %s is for other users or accounts; `scontrol show reservations` names them",
            spec->reservation);
    if (!spec->partition)
        spec->partition = arena_strdup(arena, reserved->record->partition);
    return true;
}

static bool check_terms(const struct core *core, const struct reservation *wanted, struct error *err)
{
    if (!wanted->uids.count && !wanted->accounts)
        return error_set(err, ERR_INVALID, "a reservation is for somebody; give Users= or Accounts=");
    if (wanted->start_ms < 0 || wanted->start_ms >= NEVER_MS || wanted->duration_s <= 0 ||
        wanted->duration_s > DURATION_UNLIMITED)
        return error_set(err, ERR_INVALID, "a reservation must end after it starts; check its times");
    if (!wanted->repeat_days && reservation_end_ms(wanted) <= core->now_ms)
        return error_set(err, ERR_INVALID, "the reservation would be over already; check its times");
    if (wanted->repeat_days &&
        (wanted->repeat_days > 366 || wanted->duration_s > (int64_t)wanted->repeat_days * DAY_S))
        return error_set(err, ERR_INVALID,
                         "the reservation would come again before it has ended; shorten it");
    if (wanted->partition && !inventory_find_partition(&core->inventory, wanted->partition))
        return error_set(err, ERR_NO_PARTITION, "there is no partition \"%.60s\"; `sinfo` lists them",
                         wanted->partition);
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector accounts =
        text_split(&scratch, core->policy->ledger.account_count ? wanted->accounts : NULL, ",");
    vector_each (account, &accounts) {
        if (!ledger_find_association(&core->policy->ledger, *account, (struct maybe){ 0 }))
            return error_set(err, ERR_ACCOUNT,
                             "there is no account \"%.60s\"; `sacctmgr show account` lists them", *account);
    }
    return true;
}

/* Returns whether two reservations overlap in time. Repeats are daily or weekly, so if the two ever overlap,
 * they do so within a week of the later start. */
static bool meet(const struct reservation *one, const struct reservation *other)
{
    if (!other->repeat_days)
        return reservation_meets(one, other->start_ms, reservation_end_ms(other));
    struct reservation once = *other;
    once.start_ms = reservation_next_start_ms(other, one->start_ms);
    once.repeat_days = 0;
    for (int repeat = 0; repeat < 8; repeat++, once.start_ms += INT64_C(1000) * DAY_S * other->repeat_days) {
        if (meet(one, &once))
            return true;
    }
    return false;
}

static bool check_free(const struct core *core, const struct reservation *wanted, const struct host *host,
                       struct error *err)
{
    vector_each (other, &core->inventory.reservations) {
        bool may_share = wanted->maintenance || wanted->overlaps || other->record->maintenance ||
                         other->record->overlaps || text_equal(other->record->name, wanted->name);
        if (!may_share && host_set_has(other->hosts, host) && meet(wanted, other->record))
            return error_set(
                err, ERR_NODES_BUSY,
                "node %s is in reservation %s at that time; choose other nodes, or add Flags=OVERLAP",
                host_name(host), other->record->name);
    }
    list_each (link, &host->node_uses) {
        const struct node_use *use = CONTAINER_OF(link, struct node_use, link);
        bool is_its_own = wanted->name && text_equal(use->running->job->spec->reservation, wanted->name);
        if (!wanted->ignores_jobs && !is_its_own && use->until_ms > MAX(wanted->start_ms, core->now_ms))
            return error_set(err, ERR_NODES_BUSY,
                             "job %" PRIu64
                             " may still run on %s at that time; start later, or add Flags=IGNORE_JOBS",
                             use->job, host_name(host));
    }
    return true;
}

static bool take_named(const struct core *core, const struct reservation *wanted, struct arena *arena,
                       host_vector *hosts, struct error *err)
{
    const struct inventory *inventory = &core->inventory;
    bool all = !wanted->nodes || text_equal_nocase(wanted->nodes, "ALL");
    string_vector names = { 0 };
    if (!all && !hostlist_expand(arena, wanted->nodes, &names, err))
        return false;
    vector_each (name, &names) {
        const struct host *host = inventory_find_host(inventory, *name);
        if (!host)
            return error_set(err, ERR_NO_NODE, "there is no node \"%.80s\"; `sinfo -N` lists them", *name);
        if (host->stored->owner.set)
            return error_set(err, ERR_NO_NODE,
                             "node %s is a user's own, so it cannot be reserved; leave it out, or drain it",
                             *name);
    }
    const host_set *set = all && wanted->partition
                              ? inventory_find_partition(inventory, wanted->partition)->set
                              : inventory_set_of(inventory, arena, wanted->nodes);
    host_set_each (host, inventory, set) {
        if (host->stored->owner.set)
            continue;
        if (!check_free(core, wanted, host, err))
            return false;
        arena_push(arena, hosts, host);
    }
    return hosts->count || error_set(err, ERR_INVALID, "a reservation needs nodes; give Nodes= or NodeCnt=");
}

/* Picks `node_count` nodes. Idle nodes are taken before busy nodes that will be free in time. */
static bool pick(const struct core *core, struct reservation *wanted, struct arena *arena, host_vector *hosts,
                 struct error *err)
{
    const struct live_partition *partition = inventory_find_partition(&core->inventory, wanted->partition);
    if (!partition)
        return error_set(err, ERR_NO_PARTITION,
                         "there is no default partition to pick nodes from; give PartitionName=");
    wanted->partition = arena_strdup(arena, partition->settings.name);
    for (int busy = 0; busy <= 1; busy++) {
        vector_each (host, &partition->members) {
            if (hosts->count < wanted->node_count && ((*host)->node_uses.first != NULL) == busy &&
                host_is_usable(*host) && !(*host)->stored->owner.set && check_free(core, wanted, *host, err))
                arena_push(arena, hosts, *host);
        }
    }
    return hosts->count == wanted->node_count ||
           error_set(err, ERR_NODES_BUSY,
                     "only %zu of partition %s's nodes will be free at that time; ask for fewer, start "
                     "later, or add Flags=IGNORE_JOBS",
                     hosts->count, wanted->partition);
}

static void set_nodes(struct reservation *reservation, const host_vector *hosts, struct arena *arena)
{
    string_vector names = { 0 };
    AUTO_BUFFER struct buffer nodes = { 0 };
    reservation->node_count = (uint32_t)hosts->count;
    reservation->cpu_count = 0;
    vector_each (host, hosts) {
        arena_push(arena, &names, host_name(*host));
        reservation->cpu_count += (*host)->hardware->cpus;
    }
    hostlist_sort_unique(&names);
    hostlist_fold(&names, &nodes);
    reservation->nodes = arena_strdup(arena, buffer_text(&nodes));
}

static bool settle_nodes(const struct core *core, struct reservation *wanted, struct arena *arena,
                         struct error *err)
{
    host_vector hosts = { 0 };
    if (!(wanted->nodes || !wanted->node_count ? take_named(core, wanted, arena, &hosts, err)
                                               : pick(core, wanted, arena, &hosts, err)))
        return false;
    set_nodes(wanted, &hosts, arena);
    return true;
}

static const char *unused_name(const struct core *core, const char *stem, struct arena *arena)
{
    for (unsigned number = 1;; number++) {
        const char *name = arena_printf(arena, "%.50s_%u", stem, number);
        if (!inventory_find_reservation(&core->inventory, name))
            return name;
    }
}

static bool check_unused(const struct core *core, const char *name, struct error *err)
{
    list_each (link, planner_running_jobs(core->planner)) {
        const struct job *job = CONTAINER_OF(link, struct running_job, link)->job;
        if (text_equal(job->spec->reservation, name))
            return error_set(err, ERR_BUSY, "job %" PRIu64 " runs in reservation %s; cancel it first",
                             job->id, name);
    }
    return true;
}

bool core_change_reservation(struct core *core, int64_t now_ms, const struct caller *caller,
                             const struct reservation_command *command, struct arena *arena,
                             struct reservation *made, struct error *err)
{
    tables_begin_event(core, now_ms);
    inventory_lay_out(&core->inventory);
    *made = command->reservation;
    struct reserved *present = inventory_find_reservation(&core->inventory, made->name);
    if (!caller_check_operator(caller, "change reservations", err))
        return false;
    if (command->verb != RESERVATION_CREATE && !present)
        return refuse_unknown(made->name, err);
    if (command->verb == RESERVATION_CREATE && present)
        return error_set(err, ERR_RESERVATION,
                         "there is a reservation %s already; update it, or choose another name", made->name);
    if (command->verb == RESERVATION_DELETE) {
        if (!check_unused(core, made->name, err))
            return false;
        drop(core, present);
        return true;
    }
    if (!made->name || made->name[0] == '\0')
        made->name = unused_name(core, "resv", arena);
    if (!policy_name_check("a reservation", made->name, err) || !check_terms(core, made, err) ||
        !settle_nodes(core, made, arena, err))
        return false;
    tables_save_entry(core, &reservation_type, made->name, made);
    reservations_put(core, made);
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    const struct reservation *left = a, *right = b;
    return left->start_ms != right->start_ms ? COMPARE(left->start_ms, right->start_ms)
                                             : strcmp(left->name, right->name);
}

/* A stored reservation may name a user's own node, if an earlier release made it or the user joined the node
 * later. Such a node counts only for its owner, so listings leave it out. */
static struct reservation view_of(const struct core *core, struct reservation reservation,
                                  struct arena *arena)
{
    string_vector names = { 0 };
    host_vector site_hosts = { 0 };
    bool has_user_node = false;
    hostlist_expand(arena, text_or(reservation.nodes, ""), &names, &(struct error){ 0 });
    vector_each (name, &names) {
        struct host *host = inventory_find_host(&core->inventory, *name);
        if (host && host->stored->owner.set)
            has_user_node = true;
        else if (host)
            arena_push(arena, &site_hosts, host);
    }
    if (has_user_node)
        set_nodes(&reservation, &site_hosts, arena);
    return reservation;
}

reservation_vector core_list_reservations(const struct core *core, struct arena *arena)
{
    reservation_vector reservations = { 0 };
    vector_each (reserved, &core->inventory.reservations)
        arena_push(arena, &reservations, view_of(core, *reserved->record, arena));
    vector_sort(&reservations, compare_starts);
    return reservations;
}
