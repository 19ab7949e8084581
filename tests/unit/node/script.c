#include "unit.h"

#include "base/text.h"
#include "node/shepherd/script.h"

TEST(the_first_line_is_read_as_the_kernel_reads_it)
{
    static const struct {
        const char *start, *program, *argument;
    } cases[] = {
        { "#!/bin/bash\necho a b", "/bin/bash", "(none)" },
        { "#! \t/bin/bash  \n-e", "/bin/bash", "(none)" },
        { "#!/usr/bin/env  -S awk -f \t\n", "/usr/bin/env", "-S awk -f" },
        { "#!/bin/sh -e", "/bin/sh", "-e" },
        { "#!\n/bin/bash", "/bin/sh", "(none)" },
        { "echo plain", "/bin/sh", "(none)" },
    };
    AUTO_ARENA struct arena arena = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct interpreter interpreter = script_interpreter(&arena, cases[i].start);
        assert_string_equal(interpreter.program, cases[i].program);
        assert_string_equal(text_or(interpreter.argument, "(none)"), cases[i].argument);
    }
}
