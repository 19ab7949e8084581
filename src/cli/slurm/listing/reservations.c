#include "cli/slurm/listing/reservations.h"

#include "base/duration.h"
#include "cli/slurm/listing/json.h"
#include "wire/policy_requests.h"

#include <string.h>

/* A reservation's times and state, as Slurm writes them. Slurm shows an endless reservation as lasting a
 * year. */
struct dates {
    const char *start, *end, *state;
    struct short_text duration;
    int64_t start_s, end_s;
};

static struct dates dates_of(const struct reservation *reservation, int64_t now_ms, struct view *view)
{
    int64_t duration_s =
        reservation->duration_s < DURATION_UNLIMITED ? reservation->duration_s : INT64_C(365) * 24 * 3600;
    int64_t start_ms =
        reservation->lead_s.set ? now_ms + 1000 * reservation->lead_s.value : reservation->start_ms;
    const char *times[2];
    for (int i = 0; i < 2; i++) {
        struct buffer *text = view_scratch(view);
        value_format(view, value_time(start_ms + 1000 * duration_s * i), text);
        times[i] = arena_strdup(view->arena, text->data);
    }
    return (struct dates){ times[0],
                           times[1],
                           reservation_is_active(reservation, now_ms) ? "ACTIVE" : "INACTIVE",
                           duration_padded_text(duration_s),
                           start_ms / 1000,
                           start_ms / 1000 + duration_s };
}

static const char *flags_of(const struct reservation *reservation, struct arena *arena)
{
    const char *const all[] = {
        reservation->maintenance ? "MAINT" : NULL,
        reservation->overlaps ? "OVERLAP" : NULL,
        reservation->ignores_jobs ? "IGNORE_JOBS" : NULL,
        reservation->repeat_days == 1 && reservation->days == ON_ALL_DAYS ? "DAILY" : NULL,
        reservation->days == ON_WEEKDAYS ? "WEEKDAY" : NULL,
        reservation->days == ON_WEEKENDS ? "WEEKEND" : NULL,
        reservation->repeat_days == 7 ? "WEEKLY" : NULL,
        reservation->nodes_named ? "SPEC_NODES" : NULL,
        reservation->replacement == REPLACE_NONE ? "STATIC" : NULL,
        reservation->lead_s.set ? "TIME_FLOAT" : NULL,
        reservation->replacement == REPLACE_USED ? "REPLACE" : NULL,
        reservation->replacement == REPLACE_DOWN ? "REPLACE_DOWN" : NULL,
    };
    string_vector flags = { 0 };
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (all[i])
            arena_push(arena, &flags, all[i]);
    }
    return text_join(arena, &flags, ",");
}

static const char *resources_of(const struct reservation *reservation, struct arena *arena)
{
    const char *text = arena_printf(arena, "cpu=%u", reservation->cpu_count);
    uint64_t gpus = 0;
    vector_each (part, &reservation->parts)
        gpus += part->gpus;
    if (gpus)
        text = arena_printf(arena, "%s,gres/gpu=%" PRIu64, text, gpus);
    return gpus && reservation->gpu_type
               ? arena_printf(arena, "%s,gres/gpu:%s=%" PRIu64, text, reservation->gpu_type, gpus)
               : text;
}

/* Returns NULL for no ids. */
static const char *names_of(const u32_vector *ids, struct view *view,
                            const char *(*name_of)(struct view *, uint32_t))
{
    string_vector names = { 0 };
    vector_each (id, ids)
        arena_push(view->arena, &names, name_of(view, *id));
    return names.count ? text_join(view->arena, &names, ",") : NULL;
}

static json_t *reservation_json(const struct reservation *reservation, struct view *view)
{
    struct dates dates = dates_of(reservation, view->now_ms, view);
    string_vector names = text_split(view->arena, flags_of(reservation, view->arena), ",");
    json_t *flags = json_array();
    vector_each (name, &names)
        json_array_append_new(flags, json_string(*name));
    json_t *object = json_pack(
        "{so so so so so sI sI so so so so so}", "name", json_from_text(reservation->name), "start_time",
        json_optional(maybe_of(dates.start_s)), "end_time", json_optional(maybe_of(dates.end_s)), "flags",
        flags, "node_list", json_from_text(reservation->nodes), "node_count",
        (json_int_t)reservation->node_count, "core_count", (json_int_t)reservation->cpu_count, "partition",
        json_from_text(reservation->partition), "tres",
        json_from_text(resources_of(reservation, view->arena)), "users",
        json_from_text(names_of(&reservation->uids, view, view_user_name)), "groups",
        json_from_text(names_of(&reservation->gids, view, view_group_name)), "accounts",
        json_from_text(reservation->accounts));
    json_t *unset =
        json_pack("{ss s[] ss ss si s{so} so}", "burst_buffer", "", "core_specializations", "features", "",
                  "licenses", "", "max_start_delay", 0, "purge_completed", "time",
                  json_optional((struct maybe){ 0 }), "watts", json_optional((struct maybe){ 0 }));
    json_object_update(object, unset);
    json_decref(unset);
    return object;
}

static void print_record(const struct reservation *reservation, int64_t now_ms, struct view *view,
                         bool one_line)
{
    const char *gap = one_line ? " " : "\n   ";
    struct dates dates = dates_of(reservation, now_ms, view);
    printf("ReservationName=%s StartTime=%s EndTime=%s Duration=%s%s", reservation->name, dates.start,
           dates.end, dates.duration.text, gap);
    printf("Nodes=%s NodeCnt=%u CoreCnt=%u Features=(null) PartitionName=%s Flags=%s%sTRES=%s%s",
           reservation->nodes, reservation->node_count, reservation->cpu_count,
           text_or(reservation->partition, "(null)"), flags_of(reservation, view->arena), gap,
           resources_of(reservation, view->arena), gap);
    printf("Users=%s Groups=%s Accounts=%s Licenses=(null) State=%s BurstBuffer=(null) "
           "Watts=n/a%sMaxStartDelay=(null)\n%s",
           text_or(names_of(&reservation->uids, view, view_user_name), "(null)"),
           text_or(names_of(&reservation->gids, view, view_group_name), "(null)"),
           text_or(reservation->accounts, "(null)"), dates.state, gap, one_line ? "" : "\n");
}

static bool print_json(struct client *client, struct view *view, const reservation_vector *reservations,
                       struct error *err)
{
    const struct status_reply *status =
        client_call(client, MSG_GET_STATUS, NULL, MSG_STATUS, view->arena, err);
    if (!status)
        return false;
    view->cluster_name = status->cluster_name;
    struct json_document document = { view };
    json_open(&document, "reservations", STAMPS_UPDATE);
    vector_each (reservation, reservations)
        json_add(&document, reservation_json(reservation, view));
    json_end(&document);
    return true;
}

bool reservations_show(struct client *client, struct view *view, const struct scontrol_view *how,
                       const char *name, struct error *err)
{
    const struct reservation_listing *listing =
        client_call(client, MSG_LIST_RESERVATIONS, NULL, MSG_RESERVATIONS, view->arena, err);
    if (!listing)
        return false;
    reservation_vector shown = { 0 };
    vector_each (reservation, &listing->reservations) {
        if (!name || text_list_has(name, reservation->name))
            arena_push(view->arena, &shown, *reservation);
    }
    if (name && !shown.count)
        return error_set(err, ERR_INVALID, "Reservation %.60s not found", name);
    view->now_ms = listing->now_ms;
    if (how->json)
        return print_json(client, view, &shown, err);
    vector_each (reservation, &shown)
        print_record(reservation, listing->now_ms, view, how->one_line);
    if (!shown.count)
        puts("No reservations in the system");
    return true;
}

bool reservations_list(struct client *client, struct view *view, bool header, struct error *err)
{
    const struct reservation_listing *listing =
        client_call(client, MSG_LIST_RESERVATIONS, NULL, MSG_RESERVATIONS, view->arena, err);
    int width = (int)strlen("RESV_NAME");
    if (!listing)
        return false;
    vector_each (reservation, &listing->reservations)
        width = MAX(width, (int)strlen(reservation->name));
    if (!listing->reservations.count)
        puts("No reservations in the system");
    else if (header)
        printf("%-*s  %8s  %19s  %19s  %11s  %s\n", width, "RESV_NAME", "STATE", "START_TIME", "END_TIME",
               "DURATION", "NODELIST");
    vector_each (reservation, &listing->reservations) {
        struct dates dates = dates_of(reservation, listing->now_ms, view);
        printf("%-*s  %8s  %19s  %19s  %11s  %s\n", width, reservation->name, dates.state, dates.start,
               dates.end, dates.duration.text, reservation->nodes);
    }
    return true;
}
