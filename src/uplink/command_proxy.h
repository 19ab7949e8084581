/* command_proxy.h: the socket at which commands reach a controller that is on another host.
 *
 * Each command gets a connection of its own to the controller, which opens with who the kernel says it is. */
#pragma once

#include "uplink/uplink.h"
#include "wire/requests.h"

#define COMMAND_PROXY_TIMEOUT_S OUTAGE_TIMEOUT_S

struct command_proxy;

struct command_proxy_handlers {
    /* Answers a request that is for this daemon itself, on `command`. False leaves it to the controller. */
    bool (*answer)(void *context, struct link *command, uint32_t uid, const struct message *request);
    /* Says, as ERR_NO_CLUSTER, why a request has waited in vain. */
    void (*explain_timeout)(void *context, struct error *why);
};

/* Takes the listening socket. It borrows the uplink, which may be NULL. A request waits so long for that. */
struct command_proxy *command_proxy_open(struct event_base *base, int fd, const struct uplink *uplink,
                                         int timeout_s, const struct command_proxy_handlers *handlers,
                                         void *context);
/* The uplink is back, so the requests that wait for it can go. */
void command_proxy_resume(struct command_proxy *proxy);
/* The controller has said that the cluster is going down, so requests do not wait for it. Accepts NULL. */
void command_proxy_note_cluster_down(struct command_proxy *proxy);
/* The controller has gone silent. Commands that wait on it are cut off, so that they ask again. */
void command_proxy_cut_off(struct command_proxy *proxy);
void command_proxy_close(
    struct command_proxy *proxy); /* Waiting requests are told to ask again. Accepts NULL. */
