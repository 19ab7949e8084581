/* inherited_fds.h: closing the descriptors that a new process should not keep. */
#pragma once

/* Closes every descriptor from `first` up, like closefrom in glibc 2.34. It allocates nothing, so a child may
 * call it after fork or vfork. It aborts if /proc is missing, rather than let a descriptor reach a job. */
void inherited_fds_close_from(int first);
