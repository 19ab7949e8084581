/* file_identity.h: telling a file apart from every copy of it. */
#pragma once

#include "base/text.h"

/* Returns text that stays the same after a rename or a reboot, and that differs for every copy of the file.
 * If the file cannot be examined, the text is empty and errno says why. */
struct short_text file_identity(const char *path);
bool file_identity_equal(const char *one, const char *other);
/* Whether the path no longer leads to the file that has this identity. A disk that merely fails to answer
 * does not count. */
bool file_identity_is_gone(const char *path, const char *identity);
bool file_is_same(const char *one_path, const char *other_path);
