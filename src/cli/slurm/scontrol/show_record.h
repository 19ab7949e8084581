/* show_record.h: writes scontrol's KEY=VALUE records from templates. */
#pragma once

#include "cli/slurm/listing/value.h"
#include "cli/slurm/scontrol/show.h"

struct record_line {
    /* Each "{TEXT}" in the template is replaced by the value of the next fact, or by TEXT if that fact has no
     * value. A template that starts with a space continues the previous line. */
    const char *text;
    fact *facts[4];
    fact *when;  /* If this fact is given and has no value, the line is left out. */
    bool detail; /* The line is printed only with --details. */
    /* If given, this function replaces `text`. It appends any number of lines, and starts each with
     * `line_break`. */
    void (*write)(const struct scontrol_view *how, const struct row *row, const char *line_break,
                  struct buffer *out);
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
