/* topology.c: tests of reading topology.conf. */
#include "base/text.h"
#include "model/config/config.h"
#include "unit.h"

#include <errno.h>
#include <string.h>

struct files {
    const char *plugin, *topology;
};

static bool read_file(void *context, const char *path, struct buffer *out, struct error *err)
{
    const struct files *files = context;
    if (text_equal(path, "etc/slurm.conf")) {
        buffer_printf(out, "TopologyPlugin=topology/%s\n", files->plugin);
        return true;
    }
    errno = ENOENT;
    if (!files->topology || !text_equal(path, "etc/topology.conf"))
        return error_errno(err, "cannot open %s", path);
    buffer_add(out, files->topology);
    return true;
}

/* Expects the text among the switches, each written as "NAME LEVEL NODES;", or in the error or the warning.
 */
static void expect_read(const char *plugin, const char *topology, const char *expected)
{
    struct error err;
    struct config *config = config_load(
        "etc/slurm.conf",
        &(struct config_source){ read_file, .context = &(struct files){ plugin, topology } }, &err);
    AUTO_BUFFER struct buffer found = { 0 };
    if (config) {
        vector_each (each, &config->network.switches)
            buffer_printf(&found, "%s %u %s;", each->name, each->level, each->nodes);
        buffer_add(&found, text_join(&config->arena, &config->warnings, ";"));
    } else {
        buffer_add(&found, err.text);
    }
    config_free(config);
    if (!strstr(buffer_text(&found), expected))
        fail_msg("\"%s\" lacks \"%s\"", buffer_text(&found), expected);
}

TEST(a_topology_may_name_a_switch_before_it_declares_it)
{
    expect_read("tree",
                "switchname=top switches=mid,s2 # The core.\nSwitchName=mid Switches=s[0-1]\nSwitchName=s0 "
                "Nodes=n[1-2] LinkSpeed=100\n"
                "SwitchName=s1 Nodes=n[2-3]\nSwitchName=s2 Nodes=n10\n",
                "top 2 n[1-3,10];mid 1 n[1-3];s0 0 n[1-2];s1 0 n[2-3];s2 0 n10;");
}

TEST(a_topology_groups_neighbouring_blocks)
{
#define BLOCKS                                                                                       \
    "BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n[3-4]\nBlockName=b3 Nodes=n[5-6]\nBlockName=b4 " \
    "Nodes=n7\n"
    expect_read("block", BLOCKS, "b4 0 n7;b[1-2] 1 n[1-4];b[3-4] 1 n[5-7];b[1-4] 2 n[1-7];");
    expect_read("block", BLOCKS "BlockSizes=2,8", "b4 0 n7;b[1-4] 1 n[1-7];");
}

TEST(a_topology_with_a_mistake_is_refused_at_its_line)
{
    expect_read("tree", "\nSwitchName=a Switches=b", "etc/topology.conf:2: no SwitchName line declares b");
    expect_read("tree", "SwitchName=a Switches=b\nSwitchName=b Switches=a", "is below itself");
    expect_read("tree", "SwitchName=a Nodes=n1\nSwitchName=a Nodes=n2",
                "already declared at etc/topology.conf:1");
    expect_read("tree", "SwitchName=a", "needs either Nodes= or Switches=");
    expect_read("tree", "SwitchName=a Nodes=n1 Switches=b", "cannot have both");
    expect_read("tree", "BlockName=a Nodes=n1", "a line must start with SwitchName=");
    expect_read("tree", "SwitchName=a Nodes=n[1", "etc/topology.conf:1: ");
    expect_read("block", "BlockSizes=4,6", "a larger multiple");
}

TEST(a_topology_that_is_missing_or_of_another_kind_gives_a_warning)
{
    expect_read("tree", NULL, "etc/slurm.conf:1: TopologyPlugin has no effect: no topology.conf");
    expect_read("3d_torus", NULL, "rota knows topology/tree and topology/block");
}
