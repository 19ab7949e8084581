/* cluster_link.h: a command's connection to one cluster, which can be dialled again after the daemons have
 * restarted or changed roles. */
#pragma once

#include "wire/blocking_link.h"

struct cluster_link {
    struct blocking_link link; /* The descriptor is negative while there is no connection. */
    char *dir;
    /* The folder is held open, so that a new folder at the same path cannot have the same inode. */
    int folder_fd;
    bool may_use_proxy; /* The link may go through this host's agent, as cluster/leader_mark.h describes. */
    bool is_proxied;
};

/* The result of a dial. Every result but the first comes with an error. */
enum dial_result {
    DIAL_CONNECTED,
    DIAL_AWAY,    /* The socket exists, so its daemon has died or is restarting. */
    DIAL_DOWN,    /* The cluster was taken down. */
    DIAL_GONE,    /* The cluster never existed, or its folder has been removed since cluster_link_open. */
    DIAL_REFUSED, /* This user may not use the cluster. */
};

/* Takes note of the folder, and does not connect yet. */
struct cluster_link cluster_link_open(const char *dir, bool may_use_proxy);
/* Returns a new link to the same cluster. The new link is not connected yet. */
struct cluster_link cluster_link_copy(const struct cluster_link *link);
/* Closes any connection that the link has, and makes a new one. Blocks only to dial another host. */
enum dial_result cluster_link_dial(struct cluster_link *link, struct error *err);
/* Whether the link leads to a hung controller that another controller has replaced. */
bool cluster_link_is_superseded(const struct cluster_link *link);
/* Returns how often a waiting caller should call cluster_link_is_superseded, or BLOCKING_LINK_NO_TIMEOUT
 * if no other controller can take over. */
int cluster_link_check_interval_ms(const struct cluster_link *link);
void cluster_link_close(struct cluster_link *link);

/* Fills `err` to say that the daemon at the other end of the open connection is hung, and how to restart
 * that daemon. */
void cluster_link_explain_silence(const struct cluster_link *link, struct error *err);

/* Fills `err` to say that no cluster runs in any of `dirs`, and how to start one. `named` is the user's
 * --dir, or NULL. */
void cluster_link_explain_absence(const string_vector *dirs, const char *named, struct error *err);
