/* This target fuzzes the parser of gres.conf. */
#include "fuzz.h"
#include "model/config/config.h"

static bool read_file(void *content, const char *path, struct buffer *out, UNUSED struct error *err)
{
    if (text_equal(path, "/etc/rota.conf"))
        buffer_add(out, "NodeName=g[1-2] Gres=gpu:a100:2\n");
    else if (text_equal(path, "/etc/gres.conf"))
        buffer_append(out, ((struct bytes *)content)->data, ((struct bytes *)content)->size);
    return true;
}

static void match_files(UNUSED void *content, struct arena *arena, const char *pattern, string_vector *paths)
{
    arena_push(arena, paths, arena_strdup(arena, pattern));
}

FUZZ(gres_conf, "AutoDetect=nvml\nName=gpu Type=a100 File=/dev/nvidia[0-1] Cores=0-7 Count=2\n",
     "NodeName=g[1-3] Name=gpu File=/dev/nvidia0,/dev/nvidia2 Links=-1,2\nName=shard Count=8\n")
{
    struct config_source source = { read_file, match_files, NULL, &(struct bytes){ text, size } };
    struct config *config = config_load("/etc/rota.conf", &source, err);
    if (config)
        assert(config->nodes.count == 2);
    config_free(config);
}
