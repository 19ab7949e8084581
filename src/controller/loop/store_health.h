/* store_health.h: whether the store can be written.
 *
 * The store is failing from a failed commit until a probe succeeds, and during a stall. Meanwhile the core is
 * not told what nodes report, and starts nothing. Jobs that already run go on. */
#pragma once

#include "controller/loop/state.h"

void store_health_open(struct controller *controller);
void store_health_close(struct controller *controller);

/* Returns why the store is failing, or NULL if it can be written. */
const struct error *store_health_error(const struct controller *controller);
/* Returns false, with ERR_STORE, if the store is failing. */
bool store_health_check(const struct controller *controller, struct error *err);
/* NULL, or an error whose code is ERR_NONE, means that the store can be written. */
void store_health_set_error(struct controller *controller, const struct error *error);
void store_health_note_recovery(struct controller *controller);
/* Returns the time since the controller began to serve, or since its store last recovered. */
int64_t store_health_writable_for_ms(const struct controller *controller);
