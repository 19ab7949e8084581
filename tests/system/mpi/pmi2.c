/* Takes a third party's PMI-2 library through its calls, for Debian's MPICH speaks only PMI-1. */
#include <slurm/pmi2.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                \
    do {                                           \
        if ((call) != PMI2_SUCCESS) {              \
            fprintf(stderr, "%s failed\n", #call); \
            exit(1);                               \
        }                                          \
    } while (0)

int main(void)
{
    int spawned, size, rank, program, length, found, local[64], local_count, ring_rank, ring_size;
    char job[256], key[32], mine[32], next[32], leader[32], mapping[256], left[32], right[32];
    CHECK(PMI2_Init(&spawned, &size, &rank, &program));
    CHECK(PMI2_Job_GetId(job, sizeof job));
    CHECK(PMI2_Info_GetJobAttr("PMI_process_mapping", mapping, sizeof mapping, &found));

    snprintf(key, sizeof key, "key%d", rank);
    snprintf(mine, sizeof mine, "r%d", rank);
    CHECK(PMI2_KVS_Put(key, mine));
    CHECK(PMI2_KVS_Fence());
    snprintf(key, sizeof key, "key%d", (rank + 1) % size);
    CHECK(PMI2_KVS_Get(job, PMI2_ID_NULL, key, next, sizeof next, &length));

    CHECK(PMI2_Info_GetNodeAttrIntArray("localRanks", local, 64, &local_count, &found));
    if (rank == local[0])
        CHECK(PMI2_Info_PutNodeAttr("leader", mine));
    CHECK(PMI2_Info_GetNodeAttr("leader", leader, sizeof leader, &found, 1));
    CHECK(PMIX_Ring(mine, &ring_rank, &ring_size, left, right, sizeof left));

    printf("rank=%d size=%d next=%s leader=%s ring=%s,%d,%s %s\n", rank, size, next, leader, left, ring_rank,
           right, mapping);
    return PMI2_Finalize();
}
