/* thread.h: starting a thread with every signal blocked, so that signals reach the thread that runs the event
 * loop. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

bool thread_start(pthread_t *thread, void *(*run)(void *context), void *context);
