#include "cli/common/directives.h"

#include "base/text.h"
#include "cli/slurm/submit/batch_options.h"
#include "unit.h"

#include <string.h>

/* Returns the job's name after the directive has been applied, or else the text of the error. */
static const char *outcome(struct arena *arena, const char *text)
{
    struct batch_request request = { 0 };
    struct option_parser parser = batch_options_parser(arena, &request);
    struct error err;
    return directive_apply(&parser, "#SBATCH", text, &err) ? request.job.submission.spec.name
                                                           : arena_strdup(arena, err.text);
}

static directive_vector find(struct arena *arena, const char *text)
{
    return directives_find(arena, &(struct script){ "job.sh", { text, strlen(text) } }, "#SBATCH");
}

TEST(a_directive_is_split_as_a_shell_would_split_it)
{
    AUTO_ARENA struct arena arena = { 0 };
    assert_string_equal(outcome(&arena, " -J \"two words\""), "two words");
    assert_string_equal(outcome(&arena, " --job-name=a'b c'd # -J other"), "ab cd");
    assert_string_equal(outcome(&arena, " -J \"it's #1\""), "it's #1");
    assert_string_equal(outcome(&arena, " -J a\\ b"), "a b");
    assert_string_equal(outcome(&arena, " -J $HOME"), "$HOME");
    assert_mentions(outcome(&arena, " -J \"open"), "close the quote");
}

TEST(typographic_syntax_is_refused_with_the_corrected_line)
{
    AUTO_ARENA struct arena arena = { 0 };
    assert_mentions(outcome(&arena, " \u2013mem=1G"),
                    "dash where a plain one belongs; write: #SBATCH --mem=1G");
    assert_mentions(outcome(&arena, " \u2013n 4"), "write: #SBATCH -n 4");
    assert_mentions(outcome(&arena, " -\u2013job\u2011name=x"), "write: #SBATCH --job-name=x");
    assert_mentions(outcome(&arena, " --array=1\u20135"), "write: #SBATCH --array=1-5");
    assert_mentions(outcome(&arena, " -J \u201ca b\u201d"),
                    "quote where a plain one belongs; write: #SBATCH -J \"a b\"");
}

TEST(typographic_characters_in_values_and_comments_are_text)
{
    AUTO_ARENA struct arena arena = { 0 };
    assert_string_equal(outcome(&arena, " -J Bob\u2019s # \u2013 note"), "Bob\u2019s");
    assert_string_equal(outcome(&arena, " -J \"a=\u2013b\""), "a=\u2013b");
    assert_mentions(outcome(&arena, " -J \"a \u2013 b\" -t soon"), "Invalid --time");
}

TEST(a_stray_word_is_refused_with_what_was_probably_meant)
{
    AUTO_ARENA struct arena arena = { 0 };
    assert_mentions(outcome(&arena, " --job-name=my big job -n2"),
                    "write: #SBATCH --job-name=\"my big job\" -n2");
    assert_mentions(outcome(&arena, " -J my job"), "write: #SBATCH -J \"my job\"");
    assert_mentions(outcome(&arena, " --mem = 4G"), "write: #SBATCH --mem=4G");
    assert_mentions(outcome(&arena, " --mail-type=END, FAIL"), "write: #SBATCH --mail-type=END,FAIL");
    assert_mentions(outcome(&arena, " mem=4G"), "write: #SBATCH --mem=4G");
    assert_mentions(outcome(&arena, " --hold for now"), "a comment with #");
}

TEST(directives_after_the_first_command_are_late)
{
    AUTO_ARENA struct arena arena = { 0 };
    directive_vector found =
        find(&arena, "#!/bin/sh\n\u00a0\n # note\n#SBATCH\u00a0-H\n  #SBATCH -n2\ntrue\n#SBATCH -n3\n");
    assert_int_equal(found.count, 2);
    assert_string_equal(found.items[0].text, " -H");
    assert_false(found.items[0].late);
    assert_int_equal(found.items[1].line, 7);
    assert_true(found.items[1].late);
}

TEST(a_here_document_holds_no_directives)
{
    AUTO_ARENA struct arena arena = { 0 };
    directive_vector found =
        find(&arena, "#!/bin/sh\nsbatch <<-'END'\n#SBATCH -n2\n\tEND\necho $((1 << 2))\n#SBATCH -n3\n");
    assert_int_equal(found.count, 1);
    assert_int_equal(found.items[0].line, 6);
}
