/* unit.h: cmocka, with tests that register themselves: TEST(names_the_behaviour) { ... } */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

void unit_register(const char *name, CMUnitTestFunction function);
void unit_assert_mentions(const char *text, const char *part, const char *file, int line);

#define TEST(name)                                                 \
    static void name(void **state);                                \
    __attribute__((constructor)) static void register_##name(void) \
    {                                                              \
        unit_register(#name, name);                                \
    }                                                              \
    static void name(__attribute__((unused)) void **state)

#define assert_mentions(text, part) unit_assert_mentions(text, part, __FILE__, __LINE__)
