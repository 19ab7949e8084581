/* This file implements `scontrol create`, `update` and `delete` for reservations. */
#include "base/duration.h"
#include "cli/common/when.h"
#include "cli/slurm/listing/listing.h"
#include "cli/slurm/scontrol/verbs.h"
#include "os/clock.h"
#include "os/users.h"
#include "wire/policy_requests.h"

#include <time.h>

struct reading {
    struct arena *arena;
    struct reservation *reservation;
    struct maybe end_ms;
    bool has_start, has_nodes, has_node_count, has_amounts;
    bool floats;
    int64_t now_ms;
};

static bool read_repeat(struct reservation *reservation, const char *flag, bool on)
{
    static const struct {
        const char *name;
        uint32_t repeat_days;
        enum reservation_days days;
    } repeats[] = {
        { "DAILY", 1, ON_ALL_DAYS },
        { "WEEKLY", 7, ON_ALL_DAYS },
        { "WEEKDAY", 1, ON_WEEKDAYS },
        { "WEEKEND", 1, ON_WEEKENDS },
    };
    for (size_t i = 0; i < COUNT_OF(repeats); i++) {
        if (text_equal_nocase(flag, repeats[i].name)) {
            reservation->repeat_days = on ? repeats[i].repeat_days : 0;
            reservation->days = on ? repeats[i].days : ON_ALL_DAYS;
            return true;
        }
    }
    return false;
}

static bool read_flags(struct reading *reading, const struct term *term, struct error *err)
{
    struct reservation *reservation = reading->reservation;
    string_vector flags = text_split(reading->arena, term->value, ",");
    vector_each (each, &flags) {
        bool on = term->sign != '-' && **each != '-';
        const char *flag = *each + (**each == '-' || **each == '+');
        if (term_abbreviates(flag, "MAINTENANCE", 3))
            reservation->maintenance = on;
        else if (term_abbreviates(flag, "OVERLAP", 1))
            reservation->overlaps = on;
        else if (term_abbreviates(flag, "IGNORE_JOBS", 1))
            reservation->ignores_jobs = on;
        else if (term_abbreviates(flag, "TIME_FLOAT", 1))
            reading->floats = on;
        else if (term_abbreviates(flag, "REPLACE", 1))
            reservation->replacement = on ? REPLACE_USED : REPLACE_BY_DEFAULT;
        else if (term_abbreviates(flag, "REPLACE_DOWN", 8))
            reservation->replacement = on ? REPLACE_DOWN : REPLACE_BY_DEFAULT;
        else if (term_abbreviates(flag, "STATIC_ALLOC", 1))
            reservation->replacement = on ? REPLACE_NONE : REPLACE_BY_DEFAULT;
        else if (!read_repeat(reservation, flag, on) && !text_equal_nocase(flag, "PART_NODES"))
            return error_set(err, ERR_UNSUPPORTED,
                             "the flag %.40s is not supported; use MAINT, OVERLAP, IGNORE_JOBS, DAILY, "
                             "WEEKLY, WEEKDAY, WEEKEND, TIME_FLOAT, REPLACE, REPLACE_DOWN or STATIC_ALLOC",
                             flag);
    }
    return true;
}

static void change_ids(struct arena *arena, u32_vector *ids, const struct term *term, const u32_vector *given)
{
    u32_vector kept = { 0 };
    vector_each (id, ids) {
        if (term->sign && !u32s_contain(given, *id))
            arena_push(arena, &kept, *id);
    }
    for (size_t i = 0; term->sign != '-' && i < given->count; i++)
        arena_push(arena, &kept, given->items[i]);
    *ids = kept;
}

static bool read_users(struct reading *reading, const struct term *term, struct error *err)
{
    u32_vector given = { 0 };
    if (!listing_parse_users(reading->arena, term->value, &given, err))
        return false;
    change_ids(reading->arena, &reading->reservation->uids, term, &given);
    return true;
}

static bool read_groups(struct reading *reading, const struct term *term, struct error *err)
{
    u32_vector given = { 0 };
    string_vector names = text_split(reading->arena, term->value, ",");
    vector_each (name, &names) {
        uint32_t gid;
        if (!group_find(*name, &gid))
            return error_set(err, ERR_INVALID, "Invalid group id: %.60s; `getent group` lists the groups",
                             *name);
        arena_push(reading->arena, &given, gid);
    }
    change_ids(reading->arena, &reading->reservation->gids, term, &given);
    return true;
}

static bool read_count(const char *text, const char *what, uint32_t *count, struct error *err)
{
    return number_parse_u32(text, count) ||
           error_set(err, ERR_SYNTAX, "\"%.40s\" is not a number of %s", text, what);
}

static bool read_node_count(struct reading *reading, const char *text, struct error *err)
{
    reading->has_node_count = true;
    return read_count(text, "nodes", &reading->reservation->node_count, err);
}

static bool read_cores(struct reading *reading, const char *text, struct error *err)
{
    string_vector counts = text_split(reading->arena, text, ",");
    reading->has_amounts = true;
    reading->reservation->wanted_cores = (u32_vector){ 0 };
    vector_each (count, &counts) {
        uint32_t cores;
        if (!read_count(*count, "cores", &cores, err))
            return false;
        arena_push(reading->arena, &reading->reservation->wanted_cores, cores);
    }
    return true;
}

static bool read_resource(struct reading *reading, const char *text, struct error *err)
{
    struct term term = term_read(reading->arena, text);
    const char *type = text_after_nocase(term.key, "gres/gpu:"), *count = text_or(term.value, "");
    if (text_equal_nocase(term.key, "cpu"))
        return read_cores(reading, count, err);
    if (text_equal_nocase(term.key, "node"))
        return read_node_count(reading, count, err);
    if (!type && !text_equal_nocase(term.key, "gres/gpu"))
        return error_set(
            err, ERR_UNSUPPORTED,
            "TRES type '%.40s' not supported with reservations; use cpu, node, gres/gpu or gres/gpu:TYPE",
            term.key);
    reading->has_amounts = true;
    reading->reservation->gpu_type = type;
    return read_count(count, "GPUs", &reading->reservation->wanted_gpus, err);
}

static bool read_resources(struct reading *reading, const char *text, struct error *err)
{
    string_vector resources = text_split(reading->arena, text, ",");
    vector_each (resource, &resources) {
        if (!read_resource(reading, *resource, err))
            return false;
    }
    return true;
}

static bool read_duration(struct reservation *reservation, const struct term *term, struct error *err)
{
    int64_t seconds = 0;
    bool read = duration_parse(term->value, &seconds, err);
    reservation->duration_s =
        !term->sign ? seconds : reservation->duration_s + (term->sign == '+' ? seconds : -seconds);
    return read;
}

static bool read_term(struct reading *reading, const struct term *term, struct error *err)
{
    struct reservation *reservation = reading->reservation;
    const char *text = *term->value ? term->value : NULL;
    if (term_abbreviates(term->key, "Flags", 2))
        return read_flags(reading, term, err);
    if (term_abbreviates(term->key, "Users", 1))
        return read_users(reading, term, err);
    if (term_abbreviates(term->key, "Groups", 1))
        return read_groups(reading, term, err);
    if (term_abbreviates(term->key, "Duration", 1))
        return read_duration(reservation, term, err);
    if (term_abbreviates(term->key, "Accounts", 1)) {
        reservation->accounts = term_change_list(reading->arena, reservation->accounts, term);
        return true;
    }
    if (term->sign)
        return error_set(err, ERR_SYNTAX, "%.40s takes no %c=; give the whole new value", term->key,
                         term->sign);
    if (term_abbreviates(term->key, "StartTime", 1)) {
        reading->has_start = true;
        return when_parse(term->value, false, &reservation->start_ms, err);
    }
    if (term_abbreviates(term->key, "EndTime", 1)) {
        reading->end_ms.set = true;
        return when_parse(term->value, false, &reading->end_ms.value, err);
    }
    if (text_equal_nocase(term->key, "NodeCnt") || text_equal_nocase(term->key, "NodeCount"))
        return read_node_count(reading, term->value, err);
    if (term_abbreviates(term->key, "CoreCnt", 5) || term_abbreviates(term->key, "CoreCount", 5) ||
        text_equal_nocase(term->key, "CPUCnt"))
        return read_cores(reading, term->value, err);
    if (text_equal_nocase(term->key, "TRES"))
        return read_resources(reading, term->value, err);
    if (term_abbreviates(term->key, "Nodes", 4)) {
        reservation->nodes = text;
        reservation->nodes_named = reading->has_nodes = true;
    } else if (term_abbreviates(term->key, "PartitionName", 1)) {
        reservation->partition = text;
    } else if (term_abbreviates(term->key, "ReservationName", 1) || text_equal_nocase(term->key, "Name")) {
        reservation->name = text;
    } else {
        return error_set(
            err, ERR_UNSUPPORTED,
            "%.40s is not supported; a reservation takes StartTime, Duration, "
            "EndTime, Nodes, NodeCnt, CoreCnt, TRES, PartitionName, Users, Groups, Accounts and Flags",
            term->key);
    }
    return true;
}

/* A new size makes the controller pick the nodes again, unless they are named. */
static void settle_size(const struct reading *reading)
{
    struct reservation *reservation = reading->reservation;
    if (reading->has_nodes || reading->has_node_count || reading->has_amounts)
        reservation->parts.count = 0;
    if (reading->has_nodes ||
        !(reading->has_node_count || (reading->has_amounts && !reservation->nodes_named)))
        return;
    reservation->nodes = NULL;
    reservation->nodes_named = false;
    reservation->node_count = reading->has_node_count ? reservation->node_count : 0;
}

static void settle_times(const struct reading *reading)
{
    struct reservation *reservation = reading->reservation;
    if (reading->end_ms.set)
        reservation->duration_s = (reading->end_ms.value - reservation->start_ms) / 1000;
    if (!reading->floats)
        reservation->lead_s = (struct maybe){ 0 };
    else if (reading->has_start || !reservation->lead_s.set)
        reservation->lead_s = maybe_of(MAX(reservation->start_ms / 1000 - reading->now_ms / 1000, 0));
    struct tm start = { 0 };
    localtime_r(&(time_t){ reservation->start_ms / 1000 }, &start);
    reservation->utc_offset_s = start.tm_gmtoff;
}

static bool read_terms(struct reading *reading, const string_vector *words, struct error *err)
{
    reading->now_ms = clock_wall_ms();
    reading->floats = reading->reservation->lead_s.set;
    vector_each (word, words) {
        struct term term = term_read(reading->arena, *word);
        if (!term.value && word == words->items && term_abbreviates(term.key, "reservations", 1))
            continue;
        if (!term.value)
            return error_set(err, ERR_SYNTAX, "Invalid input: %.80s; write KEY=VALUE", *word);
        if (!read_term(reading, &term, err))
            return false;
    }
    settle_size(reading);
    settle_times(reading);
    return true;
}

int reservations_create(const struct scontrol *control, const string_vector *words)
{
    struct reservation_command command = { RESERVATION_CREATE };
    struct reading reading = { control->cmd->arena, &command.reservation };
    struct error err;
    if (!read_terms(&reading, words, &err))
        return scontrol_fail(control, &err);
    if (!reading.has_start || !command.reservation.duration_s)
        return command_fail(control->cmd, 1,
                            "A start time and an end time or duration must be given, as in StartTime=now "
                            "Duration=60.  No reservation created.");
    const struct reservation_listing *made =
        scontrol_call(control, MSG_RESERVATION_COMMAND, &command, MSG_RESERVATIONS, &err);
    if (!made)
        return scontrol_fail(control, &err);
    vector_each (reservation, &made->reservations)
        printf("Reservation created: %s\n", reservation->name);
    return 0;
}

int reservations_update(const struct scontrol *control, const assignment_vector *assignments)
{
    struct reservation_command command = { RESERVATION_UPDATE };
    struct reading reading = { control->cmd->arena, &command.reservation };
    struct error err;
    string_vector words = { 0 };
    const struct reservation_listing *listing =
        scontrol_call(control, MSG_LIST_RESERVATIONS, NULL, MSG_RESERVATIONS, &err);
    if (!listing)
        return scontrol_fail(control, &err);
    vector_each (item, assignments) {
        arena_push(reading.arena, &words,
                   arena_printf(reading.arena, "%s=%s", item->key, text_or(item->value, "")));
        vector_each (present, &listing->reservations) {
            if (term_abbreviates(item->key, "ReservationName", 3) && text_equal(item->value, present->name))
                command.reservation = *present;
        }
    }
    if (!read_terms(&reading, &words, &err) ||
        !scontrol_call(control, MSG_RESERVATION_COMMAND, &command, MSG_RESERVATIONS, &err))
        return scontrol_fail(control, &err);
    puts("Reservation updated.");
    return 0;
}

int reservations_delete(const struct scontrol *control, const char *name)
{
    struct error err;
    struct reservation_command command = { RESERVATION_DELETE, { name } };
    return scontrol_call(control, MSG_RESERVATION_COMMAND, &command, MSG_RESERVATIONS, &err)
               ? 0
               : scontrol_fail(control, &err);
}
