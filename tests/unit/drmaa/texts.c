/* Tests how the DRMAA library reads times, ids and native specifications. */
#include "drmaa/job_key.h"
#include "drmaa/native.h"
#include "drmaa/results.h"
#include "drmaa/times.h"
#include "unit.h"

#include <time.h>

static struct short_text point(const char *text)
{
    const int64_t now_s = 1706702400; /* This is noon on 31 January 2024, in UTC. */
    int64_t when_s;
    struct short_text out = { "refused" };
    if (times_read_point(text, now_s, &when_s))
        strftime(out.text, sizeof out.text, "%F %T", gmtime(&(time_t){ when_s }));
    return out;
}

TEST(a_partial_time_is_the_next_such_time)
{
    static const char *const cases[][2] = {
        { "13:00 +00:00", "2024-01-31 13:00:00" },
        { "11:00:30 +00:00", "2024-02-01 11:00:30" },
        { "11:00 -05:30", "2024-01-31 16:30:00" },
        { "30 10:00 +00:00", "2024-03-30 10:00:00" },
        { "01/02 10:00 +00:00", "2025-01-02 10:00:00" },
        { "23/01/02 10:00 +01:00", "2023-01-02 09:00:00" },
        { "2130/01/02 10:00 +00:00", "2130-01-02 10:00:00" },
        { "02/30 10:00", "refused" },
        { "2023/02/29 10:00", "refused" },
        { "24:00", "refused" },
        { "10", "refused" },
        { "10:00 tomorrow", "refused" },
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(point(cases[i][0]).text, cases[i][1]);
}

TEST(a_span_ends_in_seconds)
{
    int64_t seconds;
    assert_true(times_read_span("90", &seconds) && seconds == 90);
    assert_true(times_read_span("2:30", &seconds) && seconds == 150);
    assert_true(times_read_span("100:0:1", &seconds) && seconds == 360001);
    assert_false(times_read_span("1:2:3:4", &seconds) || times_read_span("1:", &seconds) ||
                 times_read_span("1h", &seconds));
}

TEST(an_id_is_read_in_every_dialect)
{
    struct error err;
    struct job_key key;
    const char *const jobs[] = { "12", "12.lab", "12.10.0.0.1" }, *const tasks[] = { "12_3", "12.3",
                                                                                     "12[3].lab" };
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        assert_true(job_key_parse(jobs[i], &key, &err) && key.id == 12 && key.task == NO_TASK);
        assert_true(job_key_parse(tasks[i], &key, &err) && key.id == 12 && key.task == 3);
    }
    const char *const wrong[] = {
        "", "0", "x", "12.", "12_", "12_3x", "12[]", "12[3", "12 3", "12.99999999"
    };
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(job_key_parse(wrong[i], &key, &err));
}

TEST(a_native_specification_shows_its_dialect)
{
    static const struct {
        const char *text;
        enum dialect dialect;
    } cases[] = {
        { "", DIALECT_SLURM },
        { "--mem=4G\n -q high", DIALECT_SLURM },
        { "-p gpu -q high -N 2 -t 10", DIALECT_SLURM },
        { "-q all.q", DIALECT_GRID_ENGINE },
        { "-V", DIALECT_GRID_ENGINE },
        { "-cwd", DIALECT_GRID_ENGINE },
        { "-w n", DIALECT_SLURM },
        { "-N name", DIALECT_GRID_ENGINE },
        { "-shell yes -b yes -l h_vmem=1G -pe smp 2", DIALECT_GRID_ENGINE },
        { "-l nodes=1:ppn=2", DIALECT_PBS },
        { "-q long -j oe", DIALECT_PBS },
        { "-W depend=afterok:12", DIALECT_PBS },
    };
    AUTO_ARENA struct arena arena = { 0 };
    struct cluster_cache cache = { &arena, .offline = true };
    struct error err;
    enum dialect dialect;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct invocation cmd = { .arena = &arena };
        assert_true(native_split(&arena, cases[i].text, &cmd.words, &err));
        if (!native_choose_dialect(&cmd, &cache, &dialect, &err) || dialect != cases[i].dialect)
            fail_msg("%s", cases[i].text);
    }
}

TEST(a_native_specification_has_quotes_and_no_comments)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector words = { 0 };
    struct error err;
    assert_true(native_split(&arena, "a#b 'c d'\n\\#e", &words, &err));
    assert_string_equal(text_join(&arena, &words, "|"), "a#b|c d|#e");
    assert_false(native_split(&arena, "a 'b", &words, &err));
}

TEST(a_text_is_cut_between_characters)
{
    char buffer[3];
    result_copy((struct text_out){ buffer, sizeof buffer }, "a\u00e9");
    assert_string_equal(buffer, "a");
}
