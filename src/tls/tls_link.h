/* tls_link.h: links under TLS 1.3, on which each end checks the other against the cluster's authority.
 *
 * No date is checked here. A node's clock may be years off, so expiry is for the controller alone to judge.
 * A link that fails those checks closes with ERR_PERMISSION. */
#pragma once

#include "tls/credentials.h"
#include "wire/link.h"

struct tls;

/* The controller's end. It also lets in peers that show no certificate, so that they can join. */
struct tls *tls_for_controller(const struct tls_credentials *own);
struct tls *tls_for_node(const struct tls_credentials *own);
/* For a machine that has only a token. */
struct tls *tls_for_joining(struct bytes authority_digest);
/* Between two that share a key of TLS_DIGEST_BYTES. Unlike the others, it must outlive its links. */
struct tls *tls_for_step(bool accepts, struct bytes key);
void tls_free(struct tls *tls); /* Its links go on. Accepts NULL. */

/* Takes the connected socket. What is sent waits until the other end has proved itself. */
struct link *tls_link_new(struct event_base *base, const struct tls *tls, int fd,
                          const struct link_handlers *handlers, void *context);
/* Whether the peer has shown a certificate of this cluster. It may still be revoked or expired. */
bool tls_link_is_certified(const struct link *link);
/* Call it once a message has come. False if the peer showed no certificate. */
bool tls_link_peer(const struct link *link, struct arena *arena, struct subject *subject);
