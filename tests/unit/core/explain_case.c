#include "explain_case.h"

#include "base/duration.h"
#include "core/explain/error_source.h"

#include <string.h>

void expect_findings(const char *name, const finding_vector *findings, const char *codes,
                     const char *const says[MAX_PHRASES])
{
    AUTO_BUFFER struct buffer found = { 0 }, words = { 0 };
    vector_each (finding, findings) {
        buffer_separate(&found, " ");
        buffer_add(&found, finding->code);
        buffer_printf(&words, " %s %s", finding->text, text_or(finding->advice, ""));
        vector_each (detail, &finding->details)
            buffer_printf(&words, " %s", *detail);
    }
    if (!text_equal(buffer_text(&found), codes))
        fail_msg("%s: found \"%s\" rather than \"%s\":%s", name, buffer_text(&found), codes,
                 buffer_text(&words));
    for (size_t i = 0; i < MAX_PHRASES && says[i]; i++)
        assert_mentions(buffer_text(&words), says[i]);
}

void explain_case_check(const struct explain_case *row)
{
    AUTO_ARENA struct arena arena = { 0 };
    bool ended = job_state_is_final(row->state);
    struct job_spec spec = { .time_limit_s = { row->limit_s, row->limit_s },
                             .resources.cpus_per_task = row->cpus };
    if (row->memory_bytes)
        spec.resources.memory = (struct memory_request){ MEMORY_PER_NODE, row->memory_bytes };
    if (row->warning)
        arena_push(&arena, &spec.warnings, row->warning);
    struct allocation allocation = { .partition = "p", .outcome = ended ? &row->outcome : NULL };
    arena_push(&arena, &allocation.node_allocs, (struct node_alloc){ "n1", 1, row->cpus, row->memory_bytes });
    struct job job = { .id = 12,
                       .attempt = 1,
                       .state = row->state,
                       .end_ms = { ended, 1000 * row->elapsed_s },
                       .time_limit_s = row->limit_s ? row->limit_s : DURATION_UNLIMITED,
                       .allocation = &allocation,
                       .spec = &spec };
    struct job_facts facts = { &job,
                               1000 * row->elapsed_s,
                               .for_owner = true,
                               .usage = row->usage,
                               .series = row->series,
                               .usage_is_partial = row->partial,
                               .siblings = row->siblings,
                               .ceiling = row->ceiling,
                               .stall_time_s = 600,
                               .errors = { "err", { row->errors, strlen(text_or(row->errors, "")) } } };
    facts.errors.found =
        output_errors_find(&arena, facts.errors.tail,
                           (struct error_search){ error_source_of(&facts).rank,
                                                  error_source_of(&facts).has_succeeded, "/spool" });
    if (row->step)
        arena_push(&arena, &facts.steps, *row->step);
    finding_vector findings = explain_job(&arena, &facts);
    expect_findings(row->name, &findings, row->codes, row->says);
}
