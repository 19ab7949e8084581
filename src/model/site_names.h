/* site_names.h: the rules for names of features and resources that a script brings from another site. A
 * cluster that declares none of its own takes such a name as a label, which has no effect. */
#pragma once

#include "model/gres.h"

/* What a cluster's nodes have, gathered one node at a time. */
struct site_names {
    bool declares; /* Some node has a feature, or a resource other than GPUs and their parts. */
    string_vector gpu_types;
};

void site_names_add_node(struct arena *arena, struct site_names *names, const char *features,
                         const gres_vector *gres);
/* Returns a clause for a refusal, such as "the GPU types here are a100, h100". */
const char *site_names_describe_gpus(struct arena *arena, const struct site_names *names);

/* Whether the name looks like a site's way to ask for GPUs, as "coproc_v100" does. To take it as a label
 * would start the job without them. */
bool site_name_suggests_gpu(const char *name);
/* Returns the warning that a request is a label. The request is a few words, such as "-l tmpfs=10G". */
const char *site_name_label_warning(struct arena *arena, const char *request);
