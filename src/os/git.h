/* git.h: finds the commit that a git working tree has checked out, by reading a few files and running
 * nothing. */
#pragma once

#include "base/arena.h"

/* Returns the commit of the working tree that holds `folder`, in hexadecimal. Returns NULL if there is no
 * such tree, if its branch has no commit yet, or if it keeps its references in a reftable. */
const char *git_commit_of(struct arena *arena, const char *folder);
