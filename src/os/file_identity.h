/* file_identity.h: telling a file from every copy of it. */
#pragma once

#include "base/text.h"

/* Text that outlasts a rename and a reboot, and that no copy has. Empty if there is no such file; errno says
 * why. */
struct short_text file_identity(const char *path);
bool file_identity_equal(const char *one, const char *other);
/* Whether the path no longer leads to that file. A disk that merely fails to answer does not count. */
bool file_identity_is_gone(const char *path, const char *identity);
bool file_is_same(const char *one_path, const char *other_path);
