#include "os/text_file.h"

#include "base/arena.h"
#include "os/files.h"
#include "unit.h"

#include <unistd.h>

/* Returns the text that the bytes are read as, or else the error. */
static const char *outcome(struct arena *arena, const char *bytes, size_t size)
{
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    AUTO_CLOSE int reader = ends[0];
    assert_true(fd_write_all(ends[1], bytes, size));
    close(ends[1]);
    AUTO_BUFFER struct buffer text = { 0 };
    struct error err;
    return arena_strdup(arena,
                        text_fd_read(reader, "list", 100, &text, &err) ? buffer_text(&text) : err.text);
}

#define OUTCOME(literal) outcome(&arena, literal, sizeof(literal) - 1)

TEST(a_text_file_reads_the_same_whichever_system_saved_it)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *expected = "x\n\n\u00e9\n";
    assert_string_equal(OUTCOME("x\n\n\u00e9"), expected);
    assert_string_equal(OUTCOME("\ufeffx\r\n\r\n\ufeff\u00e9\r\n"), expected);
    assert_string_equal(OUTCOME("x\r\r\u00e9\r"), expected);
    assert_string_equal(OUTCOME("x\r\r\n\n\u00e9\r"), expected);
    assert_string_equal(OUTCOME("\xff\xfex\0\r\0\n\0\n\0\xe9\0"), expected);
    assert_string_equal(OUTCOME("\xfe\xff\0x\0\n\0\n\0\xe9"), expected);
    assert_string_equal(OUTCOME(""), "");
}

TEST(a_file_that_is_no_text_is_refused_with_the_cure)
{
    AUTO_ARENA struct arena arena = { 0 };
    assert_mentions(OUTCOME("x\0y\0"), "save it as UTF-8");
    assert_mentions(OUTCOME("\xff\xfex"), "cannot read list as UTF-16");
}
