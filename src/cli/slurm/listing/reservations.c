#include "cli/slurm/listing/reservations.h"

#include "base/duration.h"
#include "os/users.h"
#include "wire/policy_requests.h"

#include <string.h>

/* A reservation's times and state, as Slurm writes them. Slurm shows an endless reservation as lasting a
 * year. */
struct dates {
    const char *start, *end, *state;
    struct short_text duration;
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
    return (struct dates){ times[0], times[1],
                           reservation_is_active(reservation, now_ms) ? "ACTIVE" : "INACTIVE",
                           duration_padded_text(duration_s) };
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

static void print_record(const struct reservation *reservation, int64_t now_ms, struct view *view,
                         bool one_line)
{
    const char *gap = one_line ? " " : "\n   ";
    struct dates dates = dates_of(reservation, now_ms, view);
    string_vector users = { 0 }, groups = { 0 };
    vector_each (gid, &reservation->gids)
        arena_push(view->arena, &groups, group_name(view->arena, *gid));
    vector_each (uid, &reservation->uids)
        arena_push(view->arena, &users, view_user_name(view, *uid));
    printf("ReservationName=%s StartTime=%s EndTime=%s Duration=%s%s", reservation->name, dates.start,
           dates.end, dates.duration.text, gap);
    printf("Nodes=%s NodeCnt=%u CoreCnt=%u Features=(null) PartitionName=%s Flags=%s%sTRES=%s%s",
           reservation->nodes, reservation->node_count, reservation->cpu_count,
           text_or(reservation->partition, "(null)"), flags_of(reservation, view->arena), gap,
           resources_of(reservation, view->arena), gap);
    printf("Users=%s Groups=%s Accounts=%s Licenses=(null) State=%s BurstBuffer=(null) "
           "Watts=n/a%sMaxStartDelay=(null)\n%s",
           users.count ? text_join(view->arena, &users, ",") : "(null)",
           groups.count ? text_join(view->arena, &groups, ",") : "(null)",
           text_or(reservation->accounts, "(null)"), dates.state, gap, one_line ? "" : "\n");
}

bool reservations_show(struct client *client, struct view *view, const struct scontrol_view *how,
                       const char *name, struct error *err)
{
    const struct reservation_listing *listing =
        client_call(client, MSG_LIST_RESERVATIONS, NULL, MSG_RESERVATIONS, view->arena, err);
    bool found = false;
    if (!listing)
        return false;
    if (how->json)
        return error_set(err, ERR_UNSUPPORTED, "reservations are not shown as JSON; use --oneliner");
    vector_each (reservation, &listing->reservations) {
        if (name && !text_list_has(name, reservation->name))
            continue;
        print_record(reservation, listing->now_ms, view, how->one_line);
        found = true;
    }
    if (!found && !name)
        puts("No reservations in the system");
    return found || !name || error_set(err, ERR_INVALID, "Reservation %.60s not found", name);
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
