#include "cli/slurm/listing/sacct_payload.h"

#include "cli/slurm/listing/job_facts.h"

#include <ctype.h>
#include <unistd.h>

/* A file or a pipe gets the bytes unchanged, so that a script can be run again. On a terminal, control
 * characters are masked. */
static void print_users_text(struct bytes text)
{
    bool mask = isatty(STDOUT_FILENO);
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        bool c1 = byte >= 0x80 && byte <= 0x9f && i && text.data[i - 1] == '\xc2';
        putchar(mask && (c1 || iscntrl(byte)) && byte != '\n' && byte != '\t' ? '?' : byte);
    }
}

bool sacct_print_payload(const struct sacct *sacct, struct client *client, const struct row *row,
                         struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct payload_request request = { { .id = row->job->id } };
    const struct payload_reply *reply =
        client_call(client, MSG_GET_PAYLOAD, &request, MSG_PAYLOAD, &arena, err);
    if (!reply)
        return false;
    AUTO_BUFFER struct buffer text = { 0 };
    if (!sacct->shared.no_header) {
        buffer_printf(&text,
                      sacct->script ? "Batch Script for %s\n"
                                    : "Environment used for %s (must be batch to display)\n",
                      fact_id(row).text);
        buffer_repeat(&text, '-', 80);
        buffer_add(&text, "\n");
    }
    if (sacct->script)
        buffer_append(&text, reply->script.data, reply->script.size);
    for (size_t i = 0; !sacct->script && i < reply->context.environment.count; i++)
        buffer_printf(&text, "%s\n", reply->context.environment.items[i]);
    buffer_add(&text, "\n");
    print_users_text(buffer_bytes(&text));
    return true;
}
