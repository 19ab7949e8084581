/* parts.h: the functions that the files of rota-pmix share. rota-pmix is the PMIx server for one node of a
 * step.
 *
 * The PMIx library calls its host from a thread of its own. The main thread reads from the relay, and a third
 * thread carries the ranks' connections. */
#pragma once

#include "base/error.h"
#include "wire/message.h"
#include "wire/pmi_messages.h"

#include <pmix.h>
#include <pmix_server.h>

/* In main.c. Both functions are safe in any thread. */
void relay_send(enum message_kind kind, const struct pmi_note *note);
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);

/* In setup.c. Starts the library and registers the ranks. Returns the loopback port that the library listens
 * on. */
uint16_t server_start(const struct pmi_world *world, pmix_server_module_t *upcalls);

/* In calls.c. The world must outlive the library. A `singleton` server has no relay. */
pmix_server_module_t calls_start(const struct pmi_world *served, bool singleton);
void calls_on_note(enum message_kind kind, const struct pmi_note *note);

/* In gather.c. Answers every node of a partial fence once the last node has sent its part. */
void gather_part(const struct pmi_world *world, const struct pmi_note *part);

/* In proxy.c. Starts a thread that joins each connection to `listener_fd` with a new connection to the
 * library's port. */
void proxy_start(int listener_fd, uint16_t port);
/* As proxy_start, but carries one connection, in the calling thread, until the connection closes. */
void proxy_carry(int fd, uint16_t port);

/* In singleton.c. Forks a child for each connection to the listener, and returns only in the child, with that
 * connection. */
int singleton_fork_for_caller(int listener_fd);

/* In singleton_pmi.c. Waits for the caller's first bytes, and leaves them unread. */
bool singleton_speaks_pmi(int fd);
/* Serves PMI-1 until the caller hangs up. */
void singleton_serve_pmi(int fd, const struct pmi_world *world);
