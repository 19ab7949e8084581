/* batch_parts.h: reads the options of each part of a batch job. A job that is not heterogeneous has one part.
 */
#pragma once

#include "cli/slurm/submit/batch_script.h"
#include "cli/slurm/submit/het_options.h"
#include "wire/requests.h"

struct batch_parts {
    const struct script *script;
    word_lists words; /* The command line of each part. Parts beyond the end of this list have none. */
    bool reads_environment;
    uint32_t count; /* This is set once the first part has been read. */
};

/* Applies one part's directives, then the environment, and then its command line. The target of the parser is
 * a struct batch_request. */
bool batch_parts_read(struct batch_parts *parts, uint32_t index, struct option_parser *parser,
                      struct error *err);
/* Reads the later parts into a message that is otherwise complete. `first` is the parser that read the first
 * part. Its request gains the options that concern the whole command, such as --wait, from whichever part has
 * them. */
bool batch_parts_add_later(struct batch_parts *parts, const struct option_parser *first,
                           struct submit_request *message, struct error *err);
