#include "cli/rota/rota.h"

int rota_main(struct invocation *run)
{
    (void)run;
    puts("rota " ROTA_VERSION);
    return 0;
}
