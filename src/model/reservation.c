#include "model/reservation.h"

RECORD_TYPE(reservation, FIELD(reservation, name), FIELD(reservation, start_ms),
            FIELD(reservation, duration_s), FIELD(reservation, nodes), FIELD(reservation, partition),
            FIELD(reservation, uids), FIELD(reservation, accounts), FIELD(reservation, maintenance),
            FIELD(reservation, overlaps), FIELD(reservation, ignores_jobs), FIELD(reservation, nodes_named),
            FIELD(reservation, repeat_days), FIELD(reservation, node_count), FIELD(reservation, cpu_count));

RECORD_TYPE(reservation_order, FIELD(reservation_order, verb),
            FIELD_IN_PLACE(reservation_order, reservation, reservation));

int64_t reservation_end_ms(const struct reservation *reservation)
{
    return reservation->start_ms + 1000 * reservation->duration_s;
}

bool reservation_is_active(const struct reservation *reservation, int64_t now_ms)
{
    return reservation->start_ms <= now_ms && now_ms < reservation_end_ms(reservation);
}
