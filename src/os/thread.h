/* thread.h: starting a thread that takes no signals, since those are for the event loop's. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context);
