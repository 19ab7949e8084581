#include "node/container/sif.h"

#include "base/number.h"
#include "base/text.h"

#include <endian.h>
#include <string.h>
#include <unistd.h>

#define WORK_DIR_KEY "\"WorkingDir\":\""

/* A SIF file has a header, and then a table with an entry for each object in the file. */
enum {
    HEADER_TABLE_AT = 96,
    ENTRY_BYTES = 585,
    ENTRY_OFFSET_AT = 17,
    ENTRY_SIZE_AT = 25,
    ENTRY_NAME_AT = 73,
    ENTRY_COUNT = 48,
    MAX_CONFIG_BYTES = 1024 * 1024,
};

/* What cannot be read is left as zeros. */
static const char *read_text(struct arena *arena, int fd, uint64_t at, size_t size)
{
    char *text = arena_alloc(arena, size + 1);
    return pread(fd, text, size, (off_t)at) < 0 ? "" : text;
}

static uint64_t read_number(int fd, uint64_t at)
{
    uint64_t number;
    return pread(fd, &number, sizeof number, (off_t)at) == sizeof number ? le64toh(number) : 0;
}

static const char *read_object(struct arena *arena, int fd, const char *name)
{
    uint64_t entry = read_number(fd, HEADER_TABLE_AT);
    for (int i = 0; i < ENTRY_COUNT; i++, entry += ENTRY_BYTES) {
        if (!text_equal(read_text(arena, fd, entry + ENTRY_NAME_AT, strlen(name) + 1), name))
            continue;
        uint64_t size = read_number(fd, entry + ENTRY_SIZE_AT);
        return read_text(arena, fd, read_number(fd, entry + ENTRY_OFFSET_AT), MIN(size, MAX_CONFIG_BYTES));
    }
    return "";
}

const char *sif_work_dir(struct arena *arena, int fd)
{
    const char *key = strstr(read_object(arena, fd, "oci-config.json"), WORK_DIR_KEY);
    if (!key)
        return NULL;
    const char *path = key + strlen(WORK_DIR_KEY);
    size_t size = strcspn(path, "\"\\");
    return path[size] == '"' ? arena_copy(arena, path, size) : NULL;
}
