#include "wire/headcount.h"

#include <sys/resource.h>
#include <unistd.h>

bool headcount_enter(struct map *counts, uint32_t uid, unsigned descriptors_each, struct error *err)
{
    size_t *count = map_get_id(counts, uid);
    struct rlimit files;
    if (count && uid != geteuid() && getrlimit(RLIMIT_NOFILE, &files) == 0 &&
        *count >= files.rlim_cur / 4 / descriptors_each)
        return error_set(err, ERR_BUSY,
                         "you have %zu commands connected, which is the most for one user; end some, or wait "
                         "for many jobs with one `rota wait`",
                         *count);
    if (!count)
        map_put_id(counts, uid, count = xcalloc(1, sizeof *count));
    ++*count;
    return true;
}

void headcount_leave(struct map *counts, uint32_t uid)
{
    size_t *count = map_get_id(counts, uid);
    if (--*count)
        return;
    free(count);
    map_put_id(counts, uid, NULL);
    if (!counts->count)
        map_free(counts, NULL);
}
