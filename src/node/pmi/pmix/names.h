/* names.h: what the ranks are told of the server before it starts, and it must then live up to. */
#pragma once

#define PMIX_SERVER_NAME "rota-pmix"
/* The other stores share files between server and ranks, and tie them to one release of the library. */
#define PMIX_STORE_NAME "hash"
