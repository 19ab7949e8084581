/* tls_link.h: links under TLS 1.3, on which each end checks the other's certificate against the cluster's
 * authority. A link that fails the check closes with ERR_PERMISSION.
 *
 * No date is checked here. A node's clock may be years off, so only the controller judges whether a
 * certificate has expired. */
#pragma once

#include "tls/credentials.h"
#include "wire/link.h"

struct tls;

/* Makes the settings for the controller's end. They also admit peers that show no certificate, so that those
 * peers can join. */
struct tls *tls_for_controller(const struct tls_credentials *own);
struct tls *tls_for_node(const struct tls_credentials *own);
/* Makes the settings for a machine that has only a join token. */
struct tls *tls_for_joining(struct bytes authority_digest);
/* Makes the settings for two ends that share a key of TLS_DIGEST_BYTES. Unlike the other settings, these must
 * outlive their links. */
struct tls *tls_for_step(bool accepts, struct bytes key);
void tls_free(struct tls *tls); /* Existing links keep working. Accepts NULL. */

/* Takes ownership of the connected socket. Messages that are sent wait until the other end has proved its
 * identity. */
struct link *tls_link_new(struct event_base *base, const struct tls *tls, int fd,
                          const struct link_handlers *handlers, void *context);
/* Whether the peer has shown a certificate of this cluster. The certificate may still have been revoked, or
 * have expired. */
bool tls_link_is_certified(const struct link *link);
/* Reads the peer's certificate. Call this only after a message has arrived. Returns false if the peer showed
 * no certificate. */
bool tls_link_peer(const struct link *link, struct arena *arena, struct subject *subject);
