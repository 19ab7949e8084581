/* fixture.h: controller/loop/ alone, with no feature, over real sockets, the real store's thread and a store
 * in memory. */
#pragma once

#include "controller/loop/loop.h"
#include "os/clock.h"
#include "unit.h"

#include <semaphore.h>

struct fixture {
    struct controller controller;
    sem_t gate_reached, gate_opened;
    int durable_count, lost_count, recovered_count; /* How often each commit hook has been called. */
};

/* A user's command: the test's end of a socket, and the id of the peer at the other end. */
struct command {
    int fd;
    uint64_t peer;
};

void fixture_open(struct fixture *f);
void fixture_close(struct fixture *f);
/* Runs one pass of the loop, and then any event that is ready. */
void fixture_pass(struct fixture *f);
/* Runs passes until the condition holds, and fails the test if that takes a minute. */
#define pass_until(f, condition)                                                             \
    for (int64_t deadline_ms = clock_steady_ms() + 60000; !(condition); clock_pause_ms(1)) { \
        assert_true(clock_steady_ms() < deadline_ms);                                        \
        fixture_pass(f);                                                                     \
    }

/* Sends the open commit to the store's thread, and keeps that thread from handing the commit back. */
void fixture_hold_commit(struct fixture *f);
void fixture_release_commit(struct fixture *f);
/* Adds to the open commit a write that the database refuses. */
void fixture_spoil_commit(struct fixture *f);
/* Gives the core a job, which stays pending since no node is connected, and returns its id. */
uint64_t fixture_submit(struct fixture *f);
/* Reads the store, so call it only while the store's thread is idle or held. */
bool fixture_store_has_job(struct fixture *f, uint64_t id);

struct command fixture_connect(struct fixture *f, uint32_t uid);
struct peer *fixture_peer(struct fixture *f,
                          struct command command); /* NULL once the peer has been closed. */
bool command_has_answer(struct command command);
/* Reads the answer, which must have come. Returns the code of a refusal, or ERR_NONE for MSG_DONE. */
enum error_code command_take_answer(struct command command);
