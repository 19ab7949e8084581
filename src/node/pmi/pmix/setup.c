/* This file starts the PMIx library, and describes the step's nodes and ranks to it. */
#include "node/pmi/pmix/parts.h"

#include "base/text.h"
#include "node/pmi/address.h"
#include "node/pmi/mapping.h"

#include <unistd.h>

/* These vectors are never freed, because the process makes only two small ones. */
typedef VECTOR(pmix_info_t) info_vector;

static void check(pmix_status_t status, const char *function)
{
    if (status != PMIX_SUCCESS && status != PMIX_OPERATION_SUCCEEDED)
        fail("%s gave %s", function, PMIx_Error_string(status));
}

static void add(info_vector *infos, const char *key, const void *value, pmix_data_type_t type)
{
    vector_push(infos, { 0 });
    pmix_info_t *info = &infos->items[infos->count - 1];
    PMIX_INFO_LOAD(info, key, value, type);
}

static void add_u32(info_vector *infos, const char *key, size_t number)
{
    add(infos, key, &(uint32_t){ (uint32_t)number }, PMIX_UINT32);
}

static void start_library(const struct pmi_world *world, pmix_server_module_t *upcalls)
{
    setenv("PMIX_MCA_gds", PMIX_STORE_NAME, 1);
    /* A rank that appears as root in a container cannot use the native check, which only compares the user id
     * that the rank claims. accept.c is what keeps other users out. */
    setenv("PMIX_MCA_psec", world->has_container ? "native,none" : "native", 1);
    static info_vector infos;
    add(&infos, PMIX_SERVER_NSPACE, PMIX_SERVER_NAME, PMIX_STRING);
    add(&infos, PMIX_SERVER_RANK, &world->node, PMIX_PROC_RANK);
    add(&infos, PMIX_HOSTNAME, world->nodes.items[world->node], PMIX_STRING);
    add(&infos, PMIX_SERVER_TMPDIR, world->scratch, PMIX_STRING);
    add(&infos, PMIX_SYSTEM_TMPDIR, world->scratch, PMIX_STRING);
    check(PMIx_server_init(upcalls, infos.items, infos.count), "PMIx_server_init");
}

/* From the two maps, the library works out each rank's node and the rank's index on that node. */
static void add_maps(info_vector *infos, const struct pmi_world *world, struct arena *arena)
{
    AUTO_FREE char *nodes = NULL, *ranks = NULL;
    check(PMIx_generate_regex(text_join(arena, &world->nodes, ","), &nodes), "PMIx_generate_regex");
    check(PMIx_generate_ppn(pmi_mapping_by_node(arena, &world->node_of_rank, world->nodes.count), &ranks),
          "PMIx_generate_ppn");
    add(infos, PMIX_NODE_MAP, nodes, PMIX_REGEX);
    add(infos, PMIX_PROC_MAP, ranks, PMIX_REGEX);
}

static void register_world(const struct pmi_world *world, const u32_vector *ranks, struct arena *arena)
{
    size_t size = world->node_of_rank.count;
    static info_vector infos;
    add(&infos, PMIX_JOBID, world->name, PMIX_STRING);
    add_u32(&infos, PMIX_UNIV_SIZE, size);
    add_u32(&infos, PMIX_JOB_SIZE, size);
    add_u32(&infos, PMIX_MAX_PROCS, size);
    add_u32(&infos, PMIX_JOB_NUM_APPS, 1);
    add_u32(&infos, PMIX_APPNUM, 0);
    add_u32(&infos, PMIX_NUM_NODES, world->nodes.count);
    add_maps(&infos, world, arena);

    add_u32(&infos, PMIX_LOCAL_SIZE, ranks->count);
    add_u32(&infos, PMIX_NODE_SIZE, ranks->count);
    add(&infos, PMIX_LOCAL_PEERS, pmi_mapping_list(arena, ranks), PMIX_STRING);
    add(&infos, PMIX_TMPDIR, world->scratch, PMIX_STRING);
    add(&infos, PMIX_NSDIR, world->scratch, PMIX_STRING);
    add(&infos, PMIX_TDIR_RMCLEAN, &(bool){ true }, PMIX_BOOL);

    pmix_nspace_t name;
    PMIX_LOAD_NSPACE(name, world->name);
    check(PMIx_server_register_nspace(name, (int)ranks->count, infos.items, infos.count, NULL, NULL),
          "PMIx_server_register_nspace");
}

/* The library reveals its port only in the variables that it would give a rank. */
static uint16_t find_port(const pmix_proc_t *any_rank)
{
    char **variables = NULL;
    uint32_t port = 0;
    check(PMIx_server_setup_fork(any_rank, &variables), "PMIx_server_setup_fork");
    for (char **entry = variables; entry && *entry; entry++) {
        if (!port && text_after(*entry, "PMIX_SERVER_URI") && strstr(*entry, ";tcp4://127.0.0.1:"))
            number_parse_u32(strrchr(*entry, ':') + 1, &port);
        free(*entry);
    }
    free(variables);
    if (!port)
        fail("the library does not listen on 127.0.0.1; remove any PMIx setting that moves it");
    return (uint16_t)port;
}

uint16_t server_start(const struct pmi_world *world, pmix_server_module_t *upcalls)
{
    AUTO_ARENA struct arena arena = { 0 };
    u32_vector ranks = pmi_mapping_ranks_on(&arena, &world->node_of_rank, world->node);
    start_library(world, upcalls);
    register_world(world, &ranks, &arena);
    pmix_proc_t process;
    PMIX_LOAD_PROCID(&process, world->name, 0);
    vector_each (rank, &ranks) {
        process.rank = *rank;
        check(PMIx_server_register_client(&process, geteuid(), getegid(), NULL, NULL, NULL),
              "PMIx_server_register_client");
    }
    return find_port(&process);
}
