/* parts.h: the pieces of rota-pmix, the PMIx server for one node of a step.
 *
 * The library calls upward from a thread of its own. The main thread reads from the relay, and a third
 * carries the ranks' connections. */
#pragma once

#include "base/error.h"
#include "wire/message.h"
#include "wire/pmi_messages.h"

#include <pmix.h>
#include <pmix_server.h>

/* main.c. Both are safe in any thread. */
void relay_send(enum message_kind kind, const struct pmi_note *note);
_Noreturn void fail(const char *format, ...) PRINTF_LIKE(1, 2);

/* setup.c: starts the library and registers the ranks. Returns the loopback port that it listens on. */
uint16_t server_start(const struct pmi_world *world, pmix_server_module_t *upcalls);

/* calls.c. The world must outlive the library. One that is `singleton` has no relay. */
pmix_server_module_t calls_start(const struct pmi_world *served, bool singleton);
void calls_on_note(enum message_kind kind, const struct pmi_note *note);

/* gather.c: answers every node of a partial fence once the last has sent its part. */
void gather_part(const struct pmi_world *world, const struct pmi_note *part);

/* proxy.c: joins each connection to `listener_fd` with one to the library's port, in a new thread. */
void proxy_start(int listener_fd, uint16_t port);
/* The same for one connection, in this thread, until it closes. */
void proxy_carry(int fd, uint16_t port);

/* singleton.c: returns only in a child, once for each connection to the listener, with that connection. */
int singleton_fork_for_caller(int listener_fd);

/* singleton_pmi.c: waits for the caller's first bytes, and leaves them to be read. */
bool singleton_speaks_pmi(int fd);
/* Until the caller hangs up. */
void singleton_serve_pmi(int fd, const struct pmi_world *world);
