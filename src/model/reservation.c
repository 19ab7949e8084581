#include "model/reservation.h"

#include "base/text.h"

RECORD_TYPE(reservation, FIELD(reservation, name), FIELD(reservation, start_ms),
            FIELD(reservation, duration_s), FIELD(reservation, nodes), FIELD(reservation, partition),
            FIELD(reservation, uids), FIELD(reservation, accounts), FIELD(reservation, maintenance),
            FIELD(reservation, overlaps), FIELD(reservation, ignores_jobs), FIELD(reservation, nodes_named),
            FIELD(reservation, repeat_days), FIELD(reservation, node_count), FIELD(reservation, cpu_count));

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

int64_t reservation_next_start_ms(const struct reservation *reservation, int64_t now_ms)
{
    int64_t period_ms = INT64_C(24) * 3600 * 1000 * reservation->repeat_days;
    int64_t over_ms = now_ms - reservation_end_ms(reservation);
    return reservation->start_ms + (period_ms && over_ms >= 0 ? (over_ms / period_ms + 1) * period_ms : 0);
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
