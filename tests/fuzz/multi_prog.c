/* This target fuzzes the parser of the file that srun --multi-prog reads. */
#include "cli/slurm/interactive/multi_prog.h"
#include "fuzz.h"

FUZZ(multi_prog, "0 leader 'a b' %t\n1-3,5 worker \\\n %o\n# note\n* rest\n")
{
    struct multi_prog file = { 0 };
    if (multi_prog_parse(arena, text, &(string_vector){ 0 }, &file, err))
        multi_prog_assign(arena, &file, 8, &(struct step_launch){ 0 }, err);
}
