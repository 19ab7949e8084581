#include "client/outage.h"

#include "base/text.h"
#include "os/clock.h"
#include "os/program.h"
#include "wire/requests.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MIN_PAUSE_MS = 5,
    MAX_PAUSE_MS = 250,
    /* These pauses apply to a controller that runs, but is overloaded or cannot write its store. They are
     * longer, because each change that cannot be stored makes the controller reload its state. */
    MIN_REFUSED_PAUSE_MS = 250,
    MAX_REFUSED_PAUSE_MS = 2000,
    QUIET_MS = 200,
    SAME_OUTAGE_MS = 500,
};

static _Thread_local struct maybe gave_up_ms;

/* A command under salloc has no shepherd to mark it with ROTA_RUN, but does have the job's id and the
 * cluster's folder. */
enum outage_policy outage_default_policy(void)
{
    bool in_job =
        getenv("ROTA_RUN") || getenv("ROTA_RUN_STEP") || (getenv("SLURM_JOB_ID") && getenv("ROTA_DIR"));
    return in_job ? OUTAGE_WAIT : OUTAGE_WAIT_SHORT;
}

bool outage_is_cause(const struct error *err)
{
    return err->code == ERR_NO_CLUSTER || err->code == ERR_DISCONNECTED || err->code == ERR_STORE ||
           err->code == ERR_UNCONFIRMED || err->code == ERR_TRY_LATER;
}

/* The clock adds jitter, which spreads out the commands that were all refused at the same moment. */
int outage_next_pause_ms(struct outage *outage, const struct error *cause)
{
    bool is_refusal = cause->code == ERR_STORE || cause->code == ERR_TRY_LATER;
    int doubled_ms = MAX(2 * outage->pause_ms, is_refusal ? MIN_REFUSED_PAUSE_MS : MIN_PAUSE_MS);
    outage->pause_ms = MIN(doubled_ms, is_refusal ? MAX_REFUSED_PAUSE_MS : MAX_PAUSE_MS);
    return outage->pause_ms - (int)(clock_steady_us() % (outage->pause_ms / 2));
}

void outage_announce(struct outage *outage, const char *why)
{
    if (outage->announced || program_is_library() || !isatty(STDERR_FILENO))
        return;
    outage->announced = true;
    AUTO_BUFFER struct buffer line = { 0 };
    text_append_printable(&line, why);
    fprintf(stderr, "%s: waiting for the cluster: %s\n", program_invocation_short_name, buffer_text(&line));
}

void outage_give_up(void)
{
    gave_up_ms = maybe_of(clock_steady_ms());
}

void outage_end(void)
{
    gave_up_ms.set = false;
}

bool outage_was_just_given_up(void)
{
    return gave_up_ms.set && clock_steady_ms() - gave_up_ms.value < SAME_OUTAGE_MS;
}

bool outage_pause(struct outage *outage, const struct error *cause)
{
    int64_t now_ms = clock_steady_ms(), pause_ms = outage_next_pause_ms(outage, cause);
    /* A controller that is only overloaded is making progress, so the timeout starts again. */
    if (cause->code == ERR_TRY_LATER) {
        clock_pause_ms(pause_ms);
        outage->since_ms = clock_steady_ms();
        return true;
    }
    if (outage->policy == OUTAGE_FAIL)
        return false;
    if (outage->policy == OUTAGE_WAIT_SHORT) {
        int64_t left_ms = outage->since_ms + OUTAGE_TIMEOUT_S * INT64_C(1000) + outage->extra_ms - now_ms;
        if (left_ms <= 0 || outage_was_just_given_up()) {
            outage_give_up();
            return false;
        }
        pause_ms = MIN(pause_ms, left_ms);
    }
    if (now_ms - outage->since_ms >= QUIET_MS)
        outage_announce(outage, cause->text);
    clock_pause_ms(pause_ms);
    return true;
}
