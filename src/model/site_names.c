#include "model/site_names.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

void site_names_add_node(struct arena *arena, struct site_names *names, const char *features,
                         const gres_vector *gres)
{
    names->declares |= features && *features;
    vector_each (one, gres) {
        names->declares |= !text_list_has("gpu,shard,mps", one->name);
        if (gres_is_gpu(one) && one->type && !strings_contain(&names->gpu_types, one->type))
            arena_push(arena, &names->gpu_types, one->type);
    }
}

const char *site_names_describe_gpus(struct arena *arena, const struct site_names *names)
{
    if (!names->gpu_types.count)
        return "no node has GPUs of a named type";
    return arena_printf(arena, "the GPU types here are %s", text_join(arena, &names->gpu_types, ", "));
}

/* NVIDIA's models have names such as k80, v100 and h200. */
static bool is_gpu_model(const char *name)
{
    size_t digits = *name ? strspn(name + 1, "0123456789") : 0;
    return (digits == 2 || digits == 3) && !name[1 + digits] && name[digits] == '0' &&
           strchr("ahklpv", tolower((unsigned char)*name));
}

bool site_name_suggests_gpu(const char *name)
{
    static const char *const words[] = { "gpu", "cuda", "coproc", "tesla", "nvidia" };
    bool suggests = is_gpu_model(name) || text_list_has("shard,mps", name);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        suggests |= strcasestr(name, words[i]) != NULL;
    return suggests && !text_after_nocase(name, "no");
}

const char *site_name_label_warning(struct arena *arena, const char *request)
{
    const char *caution = site_name_suggests_gpu(strrchr(request, ' ') + 1)
                              ? ", so it neither gives nor chooses GPUs"
                          : strstr(request, "nodes=")  ? ", so it gives no more nodes"
                          : strcasestr(request, "mem") ? ", so it gives no memory"
                                                       : "";
    return arena_printf(arena, "%.80s is only a label on this cluster%s; ResourceAlias can give it a meaning",
                        request, caution);
}
