/* command_proxy.h: the local socket through which commands reach a controller on another host.
 *
 * Each command gets a connection of its own to the controller. The proxy starts that connection by sending
 * the command's user and groups, as the kernel reports them. */
#pragma once

#include "uplink/uplink.h"
#include "wire/requests.h"

#define COMMAND_PROXY_TIMEOUT_S OUTAGE_TIMEOUT_S

struct command_proxy;

struct command_proxy_handlers {
    /* Answers, on `command`, a request that is meant for this daemon itself. Returns false to leave the
     * request to the controller. */
    bool (*answer)(void *context, struct link *command, uint32_t uid, const struct message *request);
    /* Fills `why` with ERR_NO_CLUSTER and the reason why a request could not be passed on in time. */
    void (*explain_timeout)(void *context, struct error *why);
};

/* Takes ownership of the listening socket. The proxy borrows the uplink, which may be NULL. A request waits
 * up to `timeout_s` for the uplink to reach a controller. */
struct command_proxy *command_proxy_open(struct event_base *base, int fd, const struct uplink *uplink,
                                         int timeout_s, const struct command_proxy_handlers *handlers,
                                         void *context);
/* Call this when the uplink has reconnected. It passes on the requests that were waiting. */
void command_proxy_resume(struct command_proxy *proxy);
/* Call this when the controller has said that the cluster is going down. Requests are then refused without
 * waiting for the controller. Accepts NULL. */
void command_proxy_note_cluster_down(struct command_proxy *proxy);
/* Call this when the controller has gone silent. Commands that wait for its reply are disconnected, so that
 * they ask again. */
void command_proxy_cut_off(struct command_proxy *proxy);
/* Tells the commands whose requests are still waiting to ask again. Accepts NULL. */
void command_proxy_close(struct command_proxy *proxy);
