/* The file is one line: "BOOT_ID UNTIL_MS LENGTH_S". The file is not synced, because a lease is worthless
 * after a reboot. */
#include "node/agent/lease_file.h"

#include "base/size.h"
#include "base/text.h"
#include "os/files.h"

#include <fcntl.h>

void lease_file_load(const char *path, const char *boot_id, struct uplink_lease *lease)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer line = { 0 };
    file_read(path, KIB, &line, &(struct error){ 0 });
    string_vector words = text_split(&arena, line.data, " \n");
    struct uplink_lease found;
    if (words.count == 3 && text_equal(words.items[0], boot_id) &&
        number_parse_i64(words.items[1], &found.until_ms) &&
        number_parse_u32(words.items[2], &found.length_s))
        *lease = found;
}

/* The line has a fixed width, so one write replaces the previous line completely. */
void lease_file_save(const char *path, const char *boot_id, const struct uplink_lease *lease)
{
    AUTO_BUFFER struct buffer line = { 0 };
    buffer_printf(&line, "%s %20" PRId64 " %10u\n", boot_id, lease->until_ms, lease->length_s);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        fd_write_all(fd, line.data, line.size);
}
