/* This file stands in for the PostgreSQL engine in a build without libpq. */
#include "store/engines/engine.h"

struct engine *postgres_open(const char *url, struct error *err)
{
    (void)url;
    error_fill(err, ERR_UNSUPPORTED,
               "StateDatabase is set, but this rota was built without PostgreSQL; remove the key, or install "
               "libpq-dev and build with -DROTA_POSTGRES=ON");
    return NULL;
}
