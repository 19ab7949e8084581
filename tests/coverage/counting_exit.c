/* In a build for coverage, the linker sends each call of _exit here. gcc saves a process's counts when the
 * process calls exit or exec, but not _exit, which is how many of the node's processes end. */

/* gcc and ld choose these names. */
void __gcov_dump(void);
_Noreturn void __real__exit(int status);
_Noreturn void __wrap__exit(int status);

_Noreturn void __wrap__exit(int status)
{
    __gcov_dump();
    __real__exit(status);
}
