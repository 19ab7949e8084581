#include "cluster/nest_dir.h"

#include <unistd.h>

bool nest_dir_is_nest(const char *dir)
{
    AUTO_ARENA struct arena arena = { 0 };
    return access(arena_printf(&arena, "%s/" NEST_CONFIG_NAME, dir), F_OK) == 0;
}

const char *nest_dir_advice(struct arena *arena, const char *dir)
{
    return arena_printf(arena,
                        "%s holds a nest, whose jobs run only inside an allocation; to resume it, run "
                        "`rota nest --dir %s` in one",
                        dir, dir);
}
