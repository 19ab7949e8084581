/* What a node says of its hardware decides how much memory the controller allocates, so that has limits. */
#include "controller/nodes/hello_check.h"

#include "controller/loop/keys.h"
#include "controller/nodes/members.h"
#include "controller/nodes/remote_peer.h"
#include "model/limits.h"

#include <unistd.h>

enum {
    MAX_CPUS = 65536,
    MAX_GRES_KINDS = 256,
    MAX_MACHINE_BYTES = 12 * 1024,
    MAX_REPORTED_GPUS = 256,
    MAX_GPU_REPORT_BYTES = 48 * 1024,
};

static bool check_hardware(const struct hardware *hardware, struct error *err)
{
    bool named = true, few_gpus = true;
    vector_each (gres, &hardware->gres) {
        named &= gres->name != NULL;
        few_gpus &= !gres->name || !gres_is_gpu(gres) || gres->count <= LIMIT_GPUS_PER_NODE;
    }
    if (!named || hardware->gres.count > MAX_GRES_KINDS || hardware->cpus > MAX_CPUS)
        return error_set(err, ERR_TOO_LARGE, "a node can have at most %d CPUs and %d named kinds of resource",
                         MAX_CPUS, MAX_GRES_KINDS);
    return (few_gpus && gres_count(&hardware->gres, "gpu", NULL) <= LIMIT_GPUS_PER_NODE) ||
           error_set(err, ERR_TOO_LARGE, "a node can have at most %d GPUs", LIMIT_GPUS_PER_NODE);
}

bool hello_check_gpus(const struct gpu_report *report, struct error *err)
{
    if (report->gpus.count > MAX_REPORTED_GPUS ||
        record_size(&gpu_report_type, report) > MAX_GPU_REPORT_BYTES)
        return error_set(err, ERR_TOO_LARGE, "a node may report %d GPUs, in %d bytes", MAX_REPORTED_GPUS,
                         MAX_GPU_REPORT_BYTES);
    vector_each (gpu, &report->gpus) {
        if (maybe_or(gpu_find(&report->gpus, gpu->uuid), -1) != gpu - report->gpus.items || gpu->jobs.count)
            return error_set(err, ERR_INVALID,
                             "each of a node's GPUs must have a UUID of its own; check its driver");
    }
    return true;
}

static bool check_machine(const struct machine *machine, struct error *err)
{
    AUTO_BUFFER struct buffer whole = { 0 };
    struct machine without_gpus = *machine;
    without_gpus.gpu_report = (struct gpu_report){ 0 };
    record_fingerprint(&machine_type, &without_gpus, &whole);
    if (whole.size > MAX_MACHINE_BYTES)
        return error_set(err, ERR_TOO_LARGE, "a node's description may take %d bytes; give it fewer features",
                         MAX_MACHINE_BYTES);
    return node_features_check(text_or(machine->features, ""), err) &&
           check_hardware(&machine->hardware, err) && hello_check_gpus(&machine->gpu_report, err);
}

bool hello_check(const struct peer *peer, const struct agent_hello *hello, struct error *err)
{
    if (!node_name_check(text_or(hello->node, ""), err))
        return false;
    if (peer->remote && !peer->remote->is_controller_host && !text_equal(hello->node, peer->remote->member))
        return error_set(err, ERR_PERMISSION, "the certificate is for node %s, not %s", peer->remote->member,
                         hello->node);
    if (!peer->remote && peer->caller.uid != geteuid())
        return error_set(err, ERR_PERMISSION, "an agent must run as user %u, like its controller", geteuid());
    if (!peer_is_from_member(peer) && members_find(peer->controller, hello->node))
        return error_set(err, ERR_BUSY, "another host has joined as %s; `rota remove` that one first",
                         hello->node);
    if (hello->cluster_id && !text_equal(hello->cluster_id, keys_cluster_id(peer->controller)))
        return error_set(err, ERR_OTHER_CLUSTER,
                         "node %s has jobs of another cluster, and must end them first", hello->node);
    if ((hello->capabilities & ESSENTIAL_CAPABILITIES) != ESSENTIAL_CAPABILITIES ||
        !hello->machine.incarnation)
        return error_set(err, ERR_UNSUPPORTED,
                         "this agent is too unlike the controller; run rota " ROTA_VERSION);
    return check_machine(&hello->machine, err);
}
