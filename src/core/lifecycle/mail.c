#include "core/lifecycle/mail.h"

#include "base/duration.h"
#include "core/lifecycle/specs.h"
#include "core/lifecycle/tables.h"

static void emit(struct core *core, const struct live_job *job, enum mail_event event, bool for_whole_array)
{
    uint32_t status = for_whole_array ? job->array->worst_status : job_wait_status(&job->record);
    struct mail_effect mail = { event, specs_snapshot_job(core, job), for_whole_array, status };
    tables_emit(core, (struct effect){ EFFECT_MAIL, .mail = mail });
}

static bool summarised(const struct live_job *job)
{
    return job->array && !(job->record.spec->mail_events & MAIL_ARRAY_TASKS);
}

void mail_note(struct core *core, struct live_job *job, enum mail_event event)
{
    uint32_t *sent = summarised(job) ? &job->array->mail_sent : &job->record.mail_sent;
    if (!(job->record.spec->mail_events & event) || (*sent & event))
        return;
    *sent |= event;
    tables_touch_job(core, job);
    if (summarised(job))
        tables_touch_array(core, job->array);
    emit(core, job, event, summarised(job));
}

void mail_note_ending(struct core *core, struct live_job *job, bool array_ends)
{
    uint32_t wanted = job->record.spec->mail_events;
    if (job->record.state == JOB_TIMEOUT)
        mail_note(core, job, MAIL_TIME_LIMIT);
    if (summarised(job) && !array_ends)
        return;
    bool failed = summarised(job) ? !ranges_empty(&job->array->failed)
                                  : job->record.state != JOB_COMPLETED && job->record.state != JOB_CANCELLED;
    if (failed && (wanted & MAIL_FAIL))
        emit(core, job, MAIL_FAIL, summarised(job));
    else if (wanted & MAIL_END)
        emit(core, job, MAIL_END, summarised(job));
}

void mail_follow_time_limit(struct core *core, struct live_job *job)
{
    static const struct {
        enum mail_event event;
        int percent;
    } marks[] = { { MAIL_TIME_50, 50 }, { MAIL_TIME_80, 80 }, { MAIL_TIME_90, 90 } };

    struct maybe next_ms = { 0 };
    bool counting = job->record.state == JOB_RUNNING && job->record.time_limit_s < DURATION_UNLIMITED;
    for (size_t i = 0; counting && !next_ms.set && i < COUNT_OF(marks); i++) {
        int64_t left_ms =
            job->record.time_limit_s * 10 * marks[i].percent - job_elapsed_ms(&job->record, core->now_ms);
        if (left_ms <= 0)
            mail_note(core, job, marks[i].event);
        else if (job->record.spec->mail_events & marks[i].event)
            next_ms = maybe_of(core->now_ms + left_ms);
    }
    tables_set_timer(core, job, next_ms);
}
