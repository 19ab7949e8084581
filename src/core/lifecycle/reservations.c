#include "core/lifecycle/reservations.h"

#include "core/accounting.h"
#include "core/lifecycle/reserved_nodes.h"
#include "core/lifecycle/tables.h"
#include "core/policy/membership.h"

#include <string.h>

enum {
    DAY_S = 24 * 3600,
    FLOAT_STEP_MS = 10 * 1000, /* How often a floating start is moved. */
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

static void float_start(struct reservation *reservation, int64_t now_ms)
{
    if (reservation->lead_s.set)
        reservation->start_ms = now_ms + 1000 * reservation->lead_s.value;
}

static int64_t next_edge_ms(const struct reservation *reservation, int64_t now_ms)
{
    int64_t edge_ms =
        reservation->start_ms > now_ms ? reservation->start_ms : reservation_end_ms(reservation);
    return reservation->lead_s.set ? MIN(edge_ms, now_ms + FLOAT_STEP_MS) : edge_ms;
}

void reservations_advance(struct core *core)
{
    struct maybe edge_ms = { 0 };
    for (size_t i = core->inventory.reservations.count; i-- > 0;) {
        struct reserved *reserved = &core->inventory.reservations.items[i];
        struct reservation *record = reserved->record;
        float_start(record, core->now_ms);
        record->start_ms = reservation_next_start_ms(record, core->now_ms);
        if (reservation_end_ms(record) <= core->now_ms)
            drop(core, reserved);
        else
            edge_ms = maybe_min(edge_ms, maybe_of(next_edge_ms(record, core->now_ms)));
    }
    core->policy->reservation_edge_ms = edge_ms;
    core->plan_due = true;
}

static void store(struct core *core, const struct reservation *reservation)
{
    tables_save_entry(core, &reservation_type, reservation->name, reservation);
    reservations_put(core, reservation);
}

void reservations_replace_nodes(struct core *core)
{
    vector_each (reserved, &core->inventory.reservations) {
        AUTO_ARENA struct arena arena = { 0 };
        struct reservation changed;
        inventory_lay_out(&core->inventory);
        if (reserved_nodes_replace(core, reserved, &arena, &changed))
            store(core, &changed);
    }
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
    const struct caller owner = { spec->uid, UINT32_MAX, spec->required_groups };
    if (reserved->record->lead_s.set)
        return error_set(err, ERR_RESERVATION_ACCESS,
                         "reservation %s has Flags=TIME_FLOAT, so it never begins; submit without it",
                         spec->reservation);
    if (!reservation_admits(reserved->record, spec->uid, account) ||
        (reserved->record->gids.count && !caller_find_group(&owner, &reserved->record->gids).set))
        return error_set(
            err, ERR_RESERVATION_ACCESS,
            "reservation %s is for other users, groups or accounts; `scontrol show reservations` names them",
            spec->reservation);
    if (!spec->partition)
        spec->partition = arena_strdup(arena, reserved->record->partition);
    return true;
}

static bool check_flags(const struct reservation *wanted, struct error *err)
{
    if (wanted->days > ON_WEEKENDS || wanted->replacement > REPLACE_USED ||
        llabs(wanted->utc_offset_s / DAY_S) > 0 || (wanted->days != ON_ALL_DAYS && wanted->repeat_days != 1))
        return error_set(err, ERR_UNSUPPORTED,
                         "the controller does not know those flags; use its release's commands");
    if (wanted->lead_s.set &&
        (wanted->repeat_days || wanted->lead_s.value < 0 || wanted->lead_s.value >= DURATION_UNLIMITED))
        return error_set(
            err, ERR_INVALID,
            "a floating reservation cannot repeat, and needs a start such as StartTime=now+60minutes");
    if (wanted->replacement >= REPLACE_DOWN && (wanted->nodes_named || wanted->maintenance))
        return error_set(err, ERR_INVALID,
                         "REPLACE and REPLACE_DOWN go with neither Nodes= nor MAINT; give NodeCnt=");
    return !wanted->maintenance || (!wanted->wanted_cores.count && !wanted->wanted_gpus) ||
           error_set(err, ERR_INVALID, "maintenance takes whole nodes; give Nodes= or NodeCnt= alone");
}

static bool check_terms(const struct core *core, const struct reservation *wanted, struct error *err)
{
    if (!wanted->uids.count && !wanted->gids.count && !wanted->accounts)
        return error_set(err, ERR_INVALID,
                         "a reservation is for somebody; give Users=, Groups= or Accounts=");
    if (wanted->uids.count && wanted->gids.count)
        return error_set(err, ERR_INVALID,
                         "Users and Groups are mutually exclusive; give only one of the two");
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
    if (!policy_name_check("a reservation", made->name, err) || !check_flags(made, err))
        return false;
    float_start(made, core->now_ms);
    if (!check_terms(core, made, err) || !reserved_nodes_choose(core, made, arena, err))
        return false;
    store(core, made);
    return true;
}

static int compare_starts(const void *a, const void *b)
{
    const struct reservation *left = a, *right = b;
    return left->start_ms != right->start_ms ? COMPARE(left->start_ms, right->start_ms)
                                             : strcmp(left->name, right->name);
}

reservation_vector core_list_reservations(const struct core *core, struct arena *arena)
{
    reservation_vector reservations = { 0 };
    vector_each (reserved, &core->inventory.reservations) {
        struct reservation view = *reserved->record;
        reserved_nodes_hide_users(core, &view, arena);
        arena_push(arena, &reservations, view);
    }
    vector_sort(&reservations, compare_starts);
    return reservations;
}
