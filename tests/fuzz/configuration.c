/* This target fuzzes the parser of the configuration file. */
#include "fuzz.h"
#include "model/config/config.h"

/* Every file has the same content, so an Include is always a loop. The files beside the main one are empty,
 * because they have syntaxes of their own. */
static bool read_file(void *content, const char *path, struct buffer *out, UNUSED struct error *err)
{
    if (text_list_has("/etc/gres.conf,/etc/cgroup.conf,/etc/topology.conf", path))
        return true;
    buffer_append(out, ((struct bytes *)content)->data, ((struct bytes *)content)->size);
    return true;
}

static void match_files(UNUSED void *content, struct arena *arena, const char *pattern, string_vector *paths)
{
    arena_push(arena, paths, arena_strdup(arena, pattern));
}

static bool find_group(UNUSED void *content, const char *name, uint32_t *gid)
{
    *gid = 50;
    return text_equal(name, "ml");
}

FUZZ(configuration,
     "ClusterName=lab # note\nDefMemPerCPU=2000\nLicenses=a:2\nRequeueExit=1-3\nInclude *.conf\n",
     "NodeName=DEFAULT Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=128000\n"
     "NodeName=g[1-2] NodeHostname=h[1-2] Gres=gpu:a100:4 Features=big Weight=10 State=DRAIN Reason=\"a b\"\n"
     "NodeSet=s Feature=big\nPartitionName=p Nodes=s Default=YES \\\n MaxTime=2-00:00:00 AllowGroups=ml\n",
     "PreemptType=preempt/qos\nPreemptMode=REQUEUE\nPriorityDecayHalfLife=7-0\nSchedulerParameters=a=1,b\n")
{
    struct config_source source = { read_file, match_files, find_group, &(struct bytes){ text, size } };
    struct config *config = config_load("/etc/rota.conf", &source, err);
    if (config)
        assert(config->partitions.count && config_describe(arena, config).count);
    config_free(config);
}
