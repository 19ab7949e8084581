/* This target fuzzes the parser of topology.conf, as a tree and as blocks. */
#include "fuzz.h"
#include "model/config/config.h"

struct files {
    const char *main;
    struct bytes topology;
};

static bool read_file(void *context, const char *path, struct buffer *out, UNUSED struct error *err)
{
    const struct files *files = context;
    if (text_equal(path, "slurm.conf"))
        buffer_add(out, files->main);
    else if (text_equal(path, "topology.conf"))
        buffer_append(out, files->topology.data, files->topology.size);
    return true;
}

static void match_nothing(UNUSED void *context, UNUSED struct arena *arena, UNUSED const char *pattern,
                          UNUSED string_vector *paths)
{
}

static void load(struct files files, struct error *err)
{
    struct config *config = config_load(
        "slurm.conf", &(struct config_source){ read_file, match_nothing, .context = &files }, err);
    for (size_t i = 0; config && i < config->network.switches.count; i++)
        assert(config->network.switches.items[i].name && config->network.switches.items[i].nodes);
    config_free(config);
}

FUZZ(topology, "SwitchName=a Nodes=n[1-4] LinkSpeed=2\nSwitchName=b Nodes=m1\nSwitchName=top Switches=a,b\n",
     "BlockName=a Nodes=n[1-4]\nBlockName=b Nodes=n[5-8]\nBlockName=c\nBlockSizes=4,8\n")
{
    load((struct files){ "TopologyPlugin=topology/tree", { text, size } }, err);
    load((struct files){ "TopologyPlugin=topology/block", { text, size } }, err);
}
