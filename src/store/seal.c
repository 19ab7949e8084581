/* The checksum that follows each stored record is added and checked here. */
#include "store/database.h"

#include <endian.h>
#include <string.h>

/* The checksum is 32-bit FNV-1a, stored with its lowest byte first. */
static uint32_t checksum(struct bytes data)
{
    uint32_t sum = 2166136261U;
    for (size_t i = 0; i < data.size; i++)
        sum = (sum ^ (unsigned char)data.data[i]) * 16777619U;
    return htole32(sum);
}

struct bytes seal(struct bytes data, struct arena *arena)
{
    uint32_t sum = checksum(data);
    char *sealed = arena_alloc(arena, data.size + sizeof sum);
    if (data.size)
        memcpy(sealed, data.data, data.size);
    memcpy(sealed + data.size, &sum, sizeof sum);
    return (struct bytes){ sealed, data.size + sizeof sum };
}

bool unseal(struct bytes *sealed)
{
    if (sealed->size < sizeof(uint32_t))
        return false;
    sealed->size -= sizeof(uint32_t);
    uint32_t sum = checksum(*sealed);
    return memcmp(sealed->data + sealed->size, &sum, sizeof sum) == 0;
}
