/* This file implements `scontrol create`, `update` and `delete` for reservations. */
#include "base/duration.h"
#include "cli/common/when.h"
#include "cli/slurm/listing/listing.h"
#include "cli/slurm/scontrol/verbs.h"
#include "wire/policy_requests.h"

struct reading {
    struct arena *arena;
    struct reservation *reservation;
    struct maybe end_ms;
    bool has_start;
};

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
        else if (text_equal_nocase(flag, "DAILY") || text_equal_nocase(flag, "WEEKLY"))
            reservation->repeat_days = !on ? 0 : text_equal_nocase(flag, "DAILY") ? 1 : 7;
        else if (!text_equal_nocase(flag, "STATIC_ALLOC") && !text_equal_nocase(flag, "PART_NODES"))
            return error_set(
                err, ERR_UNSUPPORTED,
                "the flag %.40s is not supported; use MAINT, OVERLAP, IGNORE_JOBS, DAILY or WEEKLY", flag);
    }
    return true;
}

static bool read_users(struct reading *reading, const struct term *term, struct error *err)
{
    u32_vector given = { 0 }, kept = { 0 };
    if (!listing_parse_users(reading->arena, term->value, &given, err))
        return false;
    vector_each (uid, &reading->reservation->uids) {
        if (term->sign && !u32s_contain(&given, *uid))
            arena_push(reading->arena, &kept, *uid);
    }
    for (size_t i = 0; term->sign != '-' && i < given.count; i++)
        arena_push(reading->arena, &kept, given.items[i]);
    reading->reservation->uids = kept;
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
    if (text_equal_nocase(term->key, "NodeCnt") || text_equal_nocase(term->key, "NodeCount")) {
        reservation->nodes = NULL;
        reservation->nodes_named = false;
        return number_parse_u32(term->value, &reservation->node_count) ||
               error_set(err, ERR_SYNTAX, "NodeCnt takes a number of nodes");
    }
    if (term_abbreviates(term->key, "Nodes", 4)) {
        reservation->nodes = text;
        reservation->nodes_named = true;
    } else if (term_abbreviates(term->key, "PartitionName", 1)) {
        reservation->partition = text;
    } else if (term_abbreviates(term->key, "ReservationName", 1) || text_equal_nocase(term->key, "Name")) {
        reservation->name = text;
    } else {
        return error_set(err, ERR_UNSUPPORTED,
                         "%.40s is not supported; a reservation takes whole nodes, and StartTime, Duration, "
                         "EndTime, Nodes, NodeCnt, PartitionName, Users, Accounts and Flags",
                         term->key);
    }
    return true;
}

static bool read_terms(struct reading *reading, const string_vector *words, struct error *err)
{
    vector_each (word, words) {
        struct term term = term_read(reading->arena, *word);
        if (!term.value && word == words->items && term_abbreviates(term.key, "reservations", 1))
            continue;
        if (!term.value)
            return error_set(err, ERR_SYNTAX, "Invalid input: %.80s; write KEY=VALUE", *word);
        if (!read_term(reading, &term, err))
            return false;
    }
    if (reading->end_ms.set)
        reading->reservation->duration_s = (reading->end_ms.value - reading->reservation->start_ms) / 1000;
    return true;
}

static bool names_reservation(const string_vector *words, struct arena *arena)
{
    vector_each (word, words) {
        if (term_abbreviates(term_read(arena, *word).key, "ReservationName", 3))
            return true;
    }
    return false;
}

static int refuse_other(const struct scontrol *control)
{
    return command_fail(control->cmd, 1,
                        "that is not supported for anything but a reservation: edit the configuration file, "
                        "then run `scontrol reconfigure`");
}

int reservations_create(const struct scontrol *control, const string_vector *words)
{
    struct reservation_command command = { RESERVATION_CREATE };
    struct reading reading = { control->cmd->arena, &command.reservation };
    struct error err;
    if (!names_reservation(words, reading.arena))
        return refuse_other(control);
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

int reservations_delete(const struct scontrol *control, const string_vector *words)
{
    string_vector parts = text_split(control->cmd->arena, text_join(control->cmd->arena, words, " "), " =");
    struct error err;
    if (parts.count != 2 || !term_abbreviates(parts.items[0], "ReservationName", 3))
        return refuse_other(control);
    struct reservation_command command = { RESERVATION_DELETE, { parts.items[1] } };
    return scontrol_call(control, MSG_RESERVATION_COMMAND, &command, MSG_RESERVATIONS, &err)
               ? 0
               : scontrol_fail(control, &err);
}
