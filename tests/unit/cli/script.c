#include "cli/common/script.h"

#include "unit.h"

#define BYTES(literal) ((struct bytes){ literal, sizeof(literal) - 1 })

static void assert_mends(struct bytes raw, struct bytes expected)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct bytes mended = script_from_text(&arena, "job.sh", raw).text;
    assert_int_equal(mended.size, expected.size);
    assert_memory_equal(mended.data, expected.data, expected.size + 1);
}

TEST(a_script_from_windows_becomes_the_clean_one)
{
    assert_mends(BYTES("#!/bin/sh\r\ntrue\r\n"), BYTES("#!/bin/sh\ntrue\n"));
    assert_mends(BYTES("\xef\xbb\xbf#!/bin/sh\r\ntrue\r"), BYTES("#!/bin/sh\ntrue\n"));
    assert_mends(BYTES("#!/bin/sh\ntrue"), BYTES("#!/bin/sh\ntrue\n"));
    assert_mends(BYTES("\xef\xbb\xbf"), BYTES(""));
}

TEST(mixed_and_old_line_ends_become_plain)
{
    assert_mends(BYTES("#!/bin/sh\ncat <<E\r\na\r\nE\r\n"), BYTES("#!/bin/sh\ncat <<E\na\nE\n"));
    assert_mends(BYTES("#!/bin/sh\rtrue\r"), BYTES("#!/bin/sh\ntrue\n"));
    assert_mends(BYTES("#!/bin/sh\n# note\rtrue\r\r\n"), BYTES("#!/bin/sh\n# note\ntrue\n"));
    assert_mends(BYTES("#!/bin/sh\n\xef\xbb\xbftrue\n"), BYTES("#!/bin/sh\ntrue\n"));
}

TEST(carriage_returns_that_were_meant_stay)
{
    assert_mends(BYTES("cat <<E\na\r\nE\necho b\r\n"), BYTES("cat <<E\na\r\nE\necho b\n"));
    assert_mends(BYTES("#!/bin/sh\r\necho a\rb\r\n"), BYTES("#!/bin/sh\necho a\rb\n"));
}

TEST(a_binary_payload_stays_as_it_is)
{
    assert_mends(BYTES("#!/bin/sh\r\nexit\r\n\x1f\x8b\r\n\0\r\n\r"),
                 BYTES("#!/bin/sh\nexit\n\x1f\x8b\r\n\0\r\n\r"));
}
