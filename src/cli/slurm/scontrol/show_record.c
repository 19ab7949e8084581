#include "cli/slurm/scontrol/show_record.h"

#include <string.h>

static void write_line(const struct record_line *line, const struct row *row, struct buffer *out)
{
    const char *at = line->text;
    fact *const *next = line->facts;
    for (const char *open, *close; (open = strchr(at, '{')) && (close = strchr(open, '}')); at = close + 1) {
        buffer_append(out, at, (size_t)(open - at));
        struct value value = (*next++)(row);
        if (value.kind == VALUE_ABSENT)
            buffer_append(out, open + 1, (size_t)(close - open - 1));
        value_format(row->view, value, out);
    }
    buffer_add(out, at);
}

void record_form_write(const struct record_form *form, const struct scontrol_view *how, const struct row *row,
                       struct buffer *out)
{
    const char *line_break = how->one_line ? " " : "\n   ";
    for (const struct record_line *line = form->lines; line < form->lines + form->count; line++) {
        if ((line->detail && !how->details) || (line->when && line->when(row).kind == VALUE_ABSENT))
            continue;
        if (line->write) {
            line->write(how, row, line_break, out);
            continue;
        }
        if (line != form->lines && line->text[0] != ' ')
            buffer_add(out, line_break);
        write_line(line, row, out);
    }
    buffer_add(out, how->one_line ? "\n" : "\n\n");
}
