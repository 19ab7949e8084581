#include "base/signal_name.h"

#include "base/number.h"
#include "base/text.h"

#include <signal.h>
#include <string.h>

bool signal_name_parse(const char *text, uint32_t *number, struct error *err)
{
    if (number_parse_u32(text, number) && *number > 0 && *number < NSIG)
        return true;
    const char *name = text_or(text_after_nocase(text, "SIG"), text);
    for (*number = 1; *number < NSIG; ++*number) {
        if (text_equal_nocase(name, sigabbrev_np((int)*number)))
            return true;
    }
    return error_set(err, ERR_SYNTAX,
                     "\"%.40s\" is not a signal; give a name such as USR1, or a number from 1 to %d", text,
                     NSIG - 1);
}
