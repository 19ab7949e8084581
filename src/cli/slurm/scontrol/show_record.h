/* show_record.h: scontrol's KEY=VALUE records, written from templates. */
#pragma once

#include "cli/slurm/listing/value.h"
#include "cli/slurm/scontrol/show.h"

struct record_line {
    /* Each "{TEXT}" takes the next fact, or TEXT where that has no value. A line that starts with a space
     * continues the one before. */
    const char *text;
    fact *facts[4];
    fact *when;  /* If given, the line is left out where this has no value. */
    bool detail; /* Only with --details. */
    /* Instead of `text`: appends any number of lines, each after `line_break`. */
    void (*write)(const struct row *row, const char *line_break, struct buffer *out);
};

struct record_form {
    const struct record_line *lines;
    size_t count;
};

#define RECORD_FORM(array)     \
    {                          \
        array, COUNT_OF(array) \
    }

extern const struct record_form job_form, step_form, node_form, partition_form;

void record_form_write(const struct record_form *form, const struct scontrol_view *how, const struct row *row,
                       struct buffer *out);
