/* guard.h: the checks that keep other web sites from acting through a user's browser. They do no I/O. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

/* Whether a Host header names this server. Another web site can point a name of its own at this server,
 * but cannot do so with a numeric address or with "localhost". The port is ignored, because a tunnel
 * changes it. */
bool guard_allows_host(const char *host, const string_vector *names);
/* Whether an Origin header comes from the server's own pages. */
bool guard_allows_origin(const char *origin, const char *host);
/* Returns the token in an Authorization header, or NULL. */
const char *guard_bearer_token(const char *authorization);
/* Whether the text has the form of a token. No other text may reach a worker that is still root. */
bool guard_is_token(const char *text);
