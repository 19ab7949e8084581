#include "model/preempt_mode.h"

#include "base/text.h"

static const char *const names[] = { "CLUSTER", "OFF", "REQUEUE", "CANCEL", "SUSPEND" };

const char *preempt_mode_name(enum preempt_mode mode)
{
    return mode < COUNT_OF(names) ? names[mode] : "UNKNOWN";
}

bool preempt_mode_parse(const char *text, enum preempt_mode *mode, struct error *err)
{
    AUTO_ARENA struct arena scratch = { 0 };
    string_vector words = text_split(&scratch, text, ",");
    size_t found = 0, gangs = 0;
    vector_each (word, &words) {
        /* Slurm needs GANG beside SUSPEND in order to resume jobs. rota always resumes them, so it ignores
         * the word. */
        gangs += text_equal_nocase(*word, "GANG");
        for (enum preempt_mode each = 0; each < COUNT_OF(names); each++) {
            if (text_equal_nocase(*word, names[each])) {
                *mode = each;
                found++;
            }
        }
    }
    return (found == 1 && found + gangs == words.count) ||
           error_set(err, ERR_CONFIG, "cannot use \"%.40s\"; write OFF, REQUEUE, CANCEL or SUSPEND", text);
}
