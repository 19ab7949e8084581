#include "model/reservation.h"

#include "base/hostlist.h"
#include "base/text.h"

#define DAY_MS (INT64_C(24) * 3600 * 1000)

RECORD_TYPE(reserved_part, FIELD(reserved_part, node), FIELD(reserved_part, cpus),
            FIELD(reserved_part, gpus));

RECORD_TYPE(reservation, FIELD(reservation, name), FIELD(reservation, start_ms),
            FIELD(reservation, duration_s), FIELD(reservation, nodes), FIELD(reservation, partition),
            FIELD(reservation, uids), FIELD(reservation, accounts), FIELD(reservation, maintenance),
            FIELD(reservation, overlaps), FIELD(reservation, ignores_jobs), FIELD(reservation, nodes_named),
            FIELD(reservation, repeat_days), FIELD(reservation, node_count), FIELD(reservation, cpu_count),
            FIELD(reservation, gids), FIELD(reservation, days), FIELD(reservation, utc_offset_s),
            FIELD(reservation, lead_s), FIELD(reservation, replacement), FIELD(reservation, wanted_cores),
            FIELD(reservation, wanted_gpus), FIELD(reservation, gpu_type),
            FIELD_VECTOR_OF(reservation, parts, reserved_part));

RECORD_TYPE(reservation_command, FIELD(reservation_command, verb),
            FIELD_IN_PLACE(reservation_command, reservation, reservation));

int64_t reservation_end_ms(const struct reservation *reservation)
{
    return reservation->start_ms + 1000 * reservation->duration_s;
}

bool reservation_is_active(const struct reservation *reservation, int64_t now_ms)
{
    return reservation->start_ms <= now_ms && now_ms < reservation_end_ms(reservation);
}

static bool is_on_its_day(const struct reservation *reservation, int64_t start_ms)
{
    /* The first day of 1970 was a Thursday, so this counts from Monday. */
    int64_t weekday = ((start_ms + 1000 * reservation->utc_offset_s) / DAY_MS + 3) % 7;
    return reservation->days == ON_ALL_DAYS || (weekday >= 5) == (reservation->days == ON_WEEKENDS);
}

int64_t reservation_next_start_ms(const struct reservation *reservation, int64_t now_ms)
{
    int64_t period_ms = DAY_MS * reservation->repeat_days;
    int64_t over_ms = now_ms - reservation_end_ms(reservation);
    if (!period_ms || over_ms < 0)
        return reservation->start_ms;
    int64_t start_ms = reservation->start_ms + (over_ms / period_ms + 1) * period_ms;
    while (!is_on_its_day(reservation, start_ms))
        start_ms += DAY_MS;
    return start_ms;
}

bool reservation_meets(const struct reservation *reservation, int64_t from_ms, int64_t until_ms)
{
    int64_t start_ms = reservation_next_start_ms(reservation, from_ms);
    return start_ms < until_ms && from_ms < start_ms + 1000 * reservation->duration_s;
}

bool reservation_admits(const struct reservation *reservation, uint32_t uid, const char *account)
{
    bool named = !reservation->uids.count || u32s_contain(&reservation->uids, uid);
    return named && (!reservation->accounts || (account && text_list_has(reservation->accounts, account)));
}

static int compare_with_part(const void *node, const void *part)
{
    return hostlist_compare(node, ((const struct reserved_part *)part)->node);
}

const struct reserved_part *reservation_part_of(const struct reservation *reservation, const char *node)
{
    return reservation->parts.count ? bsearch(node, reservation->parts.items, reservation->parts.count,
                                              sizeof(struct reserved_part), compare_with_part)
                                    : NULL;
}
