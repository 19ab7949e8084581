#include "unit.h"

#include <stdlib.h>
#include <string.h>

static struct CMUnitTest tests[1024];
static size_t test_count;

void unit_register(const char *name, CMUnitTestFunction function)
{
    if (test_count == sizeof tests / sizeof tests[0])
        abort();
    tests[test_count++] = (struct CMUnitTest){ .name = name, .test_func = function };
}

void unit_assert_mentions(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" lacks \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

/* An argument, such as "*array*", picks tests by name. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL) != 0;
}
