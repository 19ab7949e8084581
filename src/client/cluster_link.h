/* cluster_link.h: a command's way to one cluster, which can be dialled again after the daemons have changed.
 */
#pragma once

#include "wire/blocking_link.h"

struct cluster_link {
    struct blocking_link link; /* Its descriptor is negative while there is no connection. */
    char *dir;
    int folder_fd;      /* Held open, so that a new folder at the same path cannot have the same inode. */
    bool may_use_proxy; /* It may go through the agent, as cluster/leader_mark.h describes. */
    bool is_proxied;
};

/* How a dial went. All but the first come with an error. */
enum dial_result {
    DIAL_CONNECTED,
    DIAL_AWAY,    /* The socket is there, so its daemon has died or is restarting. */
    DIAL_DOWN,    /* The cluster was taken down. */
    DIAL_GONE,    /* It never existed, or its folder has been removed since cluster_link_open. */
    DIAL_REFUSED, /* It is not this user's to use. */
};

/* Only takes note of the folder. */
struct cluster_link cluster_link_open(const char *dir, bool may_use_proxy);
/* To the same cluster, and not yet dialled. */
struct cluster_link cluster_link_copy(const struct cluster_link *link);
/* Hangs up first. Never waits. */
enum dial_result cluster_link_dial(struct cluster_link *link, struct error *err);
/* Whether it leads to a controller that hangs, and that another has replaced. */
bool cluster_link_is_superseded(const struct cluster_link *link);
/* How often to ask that while waiting. BLOCKING_LINK_NO_TIMEOUT where it cannot happen. */
int cluster_link_check_interval_ms(const struct cluster_link *link);
void cluster_link_close(struct cluster_link *link);

/* Fills in that the daemon at the other end of the open connection is hung, and how to restart that daemon.
 */
void cluster_link_explain_silence(const struct cluster_link *link, struct error *err);

/* Fills in that no cluster runs in any of `dirs`, and how to start one. `named` is the user's --dir, or NULL.
 */
void cluster_link_explain_absence(const string_vector *dirs, const char *named, struct error *err);
