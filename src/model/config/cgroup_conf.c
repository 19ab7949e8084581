/* cgroup_conf.c: reads Slurm's cgroup.conf. rota always confines jobs, so the file can only agree or differ.
 */
#include "model/config/loader.h"

static const struct key rows[] = {
    { "ConstrainCores", .ignored = "a job is always kept to its cores", .native_values = "yes,true,1",
      .cure = "set LendIdleCPUs=YES on a partition to let jobs use idle ones" },
    { "ConstrainRAMSpace,ConstrainSwapSpace",
      .ignored = "a job is always kept to its memory, and cannot swap beyond it",
      .native_values = "yes,true,1", .cure = "have jobs ask for all that they use, or for none" },
    { "ConstrainDevices", .ignored = "a job can open only its own GPUs", .native_values = "yes,true,1",
      .cure = "have jobs ask for their GPUs" },
    { "AllowedRAMSpace,MaxRAMPercent", .ignored = "a job may use exactly the memory that it asks for",
      .native_values = "100,100.0", .cure = "keep memory from jobs with MemSpecLimit" },
    { "AllowedSwapSpace", .ignored = "a job cannot swap beyond its memory", .native_values = "0,0.0",
      .cure = "have jobs ask for all that they use" },
    { "CgroupAutomount,CgroupMountpoint,CgroupPlugin,CgroupReleaseAgentDir,CgroupSlice,IgnoreSystemd,"
      "IgnoreSystemdOnFailure,"
      "SystemdTimeout,EnableControllers,EnableExtraControllers,TaskAffinity,AllowedDevicesFile,"
      "SignalChildrenProcesses,"
      "MinRAMSpace,MaxSwapPercent,MemorySwappiness,ConstrainKmemSpace,AllowedKmemSpace,MaxKmemPercent,"
      "MinKmemSpace",
      .ignored = "the agent sets up its cgroups by itself" },
};
static const struct key_table keys = { "cgroup.conf", rows, COUNT_OF(rows) };

static bool read_line(struct loader *loader, const setting_vector *settings, struct error *err)
{
    vector_each (setting, settings) {
        if (!key_apply(&keys, (struct assignment){ loader->arena, loader, loader->config }, setting, err))
            return false;
    }
    return true;
}

bool cgroup_conf_finish(struct loader *loader, struct error *err)
{
    return loader_read_beside(loader, "cgroup.conf", read_line, err);
}
