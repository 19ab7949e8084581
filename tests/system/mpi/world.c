/* An MPI program whose ranks each print what they saw of the world.
 *
 *   world abort       The last rank calls MPI_Abort while the others wait for it.
 *   world crash       The last rank is killed instead.
 *   world pause FILE  The ranks say "ready", and go on once the file exists. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* The others first say that they are up, and then keep still, or they could be the first to fail. */
static void misbehave(const char *how, int rank, int last)
{
    if (rank != last) {
        MPI_Send(NULL, 0, MPI_INT, last, 0, MPI_COMM_WORLD);
        pause();
    }
    for (int other = 0; other < last; other++)
        MPI_Recv(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (strcmp(how, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (strcmp(how, "crash") == 0)
        raise(SIGKILL);
}

static void pause_until(const char *path)
{
    puts("ready");
    fflush(stdout);
    while (access(path, F_OK) != 0)
        usleep(10000);
}

int main(int argc, char **argv)
{
    int rank, size, sum, previous, neighbours;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc == 2)
        misbehave(argv[1], rank, size - 1);
    if (argc == 3)
        pause_until(argv[2]);

    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &previous, 1, MPI_INT, (rank + size - 1) % size, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &neighbours);
    MPI_Comm_free(&node);

    printf("rank=%d size=%d sum=%d previous=%d on_node=%d\n", rank, size, sum, previous, neighbours);
    return MPI_Finalize();
}
