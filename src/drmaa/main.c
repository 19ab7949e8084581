/* This file runs when libdrmaa is loaded, and tells the lower layers that they are in another's program. */
#include "os/program.h"

#include <dlfcn.h>

__attribute__((constructor)) static void become_library(void)
{
    static const char within_library;
    Dl_info found;
    program_become_library(dladdr(&within_library, &found) ? found.dli_fname : "");
}
