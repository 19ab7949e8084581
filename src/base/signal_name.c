#include "base/signal_name.h"

#include "base/number.h"
#include "base/text.h"

#include <signal.h>

#define NAMED(name) [SIG##name] = #name

const char *signal_name_of(uint32_t number)
{
    static const char *const names[] = {
        NAMED(HUP),  NAMED(INT),    NAMED(QUIT), NAMED(ILL),  NAMED(TRAP),   NAMED(ABRT), NAMED(BUS),
        NAMED(FPE),  NAMED(KILL),   NAMED(USR1), NAMED(SEGV), NAMED(USR2),   NAMED(PIPE), NAMED(ALRM),
        NAMED(TERM), NAMED(STKFLT), NAMED(CHLD), NAMED(CONT), NAMED(STOP),   NAMED(TSTP), NAMED(TTIN),
        NAMED(TTOU), NAMED(URG),    NAMED(XCPU), NAMED(XFSZ), NAMED(VTALRM), NAMED(PROF), NAMED(WINCH),
        NAMED(POLL), NAMED(PWR),    NAMED(SYS),
    };
    return number < COUNT_OF(names) ? names[number] : NULL;
}

bool signal_name_parse(const char *text, uint32_t *number, struct error *err)
{
    if (number_parse_u32(text, number) && *number > 0 && *number < NSIG)
        return true;
    const char *name = text_or(text_after_nocase(text, "SIG"), text);
    for (*number = 1; *number < NSIG; ++*number) {
        if (text_equal_nocase(name, signal_name_of(*number)))
            return true;
    }
    return error_set(err, ERR_SYNTAX,
                     "\"%.40s\" is not a signal; give a name such as USR1, or a number from 1 to %d", text,
                     NSIG - 1);
}
