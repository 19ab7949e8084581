/* guard.h: what keeps other sites from acting through a user's browser. No I/O. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

/* Whether a Host header names this server. Another site can point a name of its own here, but neither a
 * number nor "localhost". The port plays no part, since a tunnel changes it. */
bool guard_allows_host(const char *host, const string_vector *names);
/* Whether an Origin header is that of the server's own pages. */
bool guard_allows_origin(const char *origin, const char *host);
/* The token in an Authorization header, or NULL. */
const char *guard_bearer_token(const char *authorization);
/* Whether it has a token's form. Nothing else may reach a worker that is still root. */
bool guard_is_token(const char *text);
