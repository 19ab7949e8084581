/* These tests cover parsing the names of signals. */
#include "base/signal_name.h"

#include "unit.h"

#include <signal.h>

static uint32_t number_of(const char *text)
{
    struct error err;
    uint32_t number;
    return signal_name_parse(text, &number, &err) ? number : 0;
}

TEST(a_signal_is_named_with_or_without_sig_or_by_number)
{
    assert_int_equal(number_of("USR1"), SIGUSR1);
    assert_int_equal(number_of("sigterm"), SIGTERM);
    assert_int_equal(number_of("9"), SIGKILL);
}

TEST(text_that_names_no_signal_is_refused)
{
    const char *texts[] = { "", "SIG", "0", "-9", "1000", "USR3" };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_int_equal(number_of(texts[i]), 0);
}
