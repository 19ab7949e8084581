/* The PMIx calls that Open MPI does not make by default: a fence of only some ranks, and a fetch on demand.
 */
#include <pmix.h>
#include <stdio.h>

static void check(pmix_status_t status, const char *what)
{
    if (status != PMIX_SUCCESS) {
        fprintf(stderr, "%s: %s\n", what, PMIx_Error_string(status));
        exit(1);
    }
}

static const pmix_value_t *get(pmix_proc_t process, pmix_rank_t rank, const char *key)
{
    pmix_value_t *value;
    process.rank = rank;
    check(PMIx_Get(&process, key, NULL, 0, &value), key);
    return value;
}

int main(void)
{
    pmix_proc_t me;
    check(PMIx_Init(&me, NULL, 0), "init");
    uint32_t size = get(me, PMIX_RANK_WILDCARD, PMIX_JOB_SIZE)->data.uint32;
    check(PMIx_Put(PMIX_GLOBAL, "square", &(pmix_value_t){ PMIX_UINT32, .data.uint32 = me.rank * me.rank }),
          "put");
    check(PMIx_Commit(), "commit");

    uint32_t next = (me.rank + 1) % size, opposite = (me.rank + size / 2) % size;
    pmix_proc_t pair[] = { me, me };
    pair[0].rank = me.rank < opposite ? me.rank : opposite;
    pair[1].rank = me.rank < opposite ? opposite : me.rank;
    pmix_info_t collect;
    check(PMIx_Info_load(&collect, PMIX_COLLECT_DATA, &(bool){ true }, PMIX_BOOL), "load");
    check(PMIx_Fence(pair, 2, &collect, 1), "fence of a pair");

    printf("rank=%u size=%u opposite=%u next=%u on=%s\n", me.rank, size,
           get(me, opposite, "square")->data.uint32, get(me, next, "square")->data.uint32,
           get(me, next, PMIX_HOSTNAME)->data.string);
    check(PMIx_Fence(NULL, 0, NULL, 0), "fence");
    check(PMIx_Finalize(NULL, 0), "finalize");
}
