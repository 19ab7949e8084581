/* desk.h: the socket at which commands on a joined node reach the cluster.
 *
 * Each command gets a connection of its own to the controller, which opens with who the kernel says it is. */
#pragma once

#include "node/liaison/membership.h"

struct desk;

/* Answers a request that is for the agent itself, on `command`. False leaves it to the controller. */
typedef bool desk_handler(void *context, struct link *command, uint32_t uid, const struct message *request);

/* It borrows the membership and the uplink. */
struct desk *desk_open(struct event_base *base, const struct membership *membership,
                       const struct uplink *uplink, desk_handler *handler, void *context, struct error *err);
/* The uplink is back, so the requests that wait for it can go. */
void desk_resume(struct desk *desk);
/* The controller has gone silent. Commands that wait on it are cut off, so that they ask again. */
void desk_cut_off(struct desk *desk);
void desk_close(struct desk *desk); /* Accepts NULL. */
