/* desktop_copy.h: names the short-lived copies that a login node makes of a desktop's files.
 *
 * A copy's path is a new folder in /tmp, followed by the file's path on the desktop. A job that records the
 * path of its script therefore also records where the original is. */
#pragma once

#define DESKTOP_COPY_FOLDER "/tmp/rota-desktop-XXXXXX" /* This is a template for mkdtemp. */

/* Returns the path on the desktop if `path` names such a copy, and otherwise NULL. `path` may be NULL. */
const char *desktop_copy_original(const char *path);
