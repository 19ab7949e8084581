/* inquiries.h: answers the controller's inquiries about a job's logs, usage and CPUs, without blocking the
 * agent. */
#pragma once

#include "node/common/spool.h"
#include "wire/inquiry_messages.h"
#include "wire/message.h"

struct event_base;
struct inquiries;
struct runs;

typedef void inquiry_answerer(void *context, const struct inquiry_answer *answer);

/* `spool` and `runs` must outlive the result. */
struct inquiries *inquiries_open(struct event_base *base, const struct spool *spool, struct runs *runs,
                                 inquiry_answerer *answer, void *context);
/* Returns false if the message is not an inquiry. */
bool inquiries_handle(struct inquiries *inquiries, const struct message *message);
void inquiries_close(struct inquiries *inquiries); /* Accepts NULL. */
