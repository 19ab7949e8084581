/* keys.h: the cluster's secret, and the keys and digests that are derived from it.
 *
 * The keys of attempts and steps are derived rather than stored, so they outlast a restart at no cost. Every
 * result is in the arena that is passed. */
#pragma once

#include "controller/loop/state.h"

/* Reads the secret, or makes and stores one for a new cluster. This waits for the disk. */
bool keys_load(struct controller *controller, struct error *err);
/* A name for the cluster that reveals nothing of its secret. */
const char *keys_cluster_id(const struct controller *controller);
/* Reads that name for a standby. Returns NULL if the store has none yet, or cannot be read. */
const char *keys_find_cluster_id(struct store *store, struct arena *arena);
struct bytes keys_hash(struct bytes data, struct arena *arena); /* SHA-256 */
struct bytes keys_for_run(const struct controller *controller, const struct run_id *run, struct arena *arena);
struct bytes keys_for_ticket(struct bytes run_key, struct bytes ticket, struct arena *arena);
/* The same purpose always gives the same key, in one cluster. */
struct bytes keys_for_purpose(const struct controller *controller, const char *purpose, struct arena *arena);
