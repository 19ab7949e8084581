/* inquiries.h: an agent's answers to the controller's questions about logs and use. It never blocks. */
#pragma once

#include "node/common/spool.h"
#include "wire/inquiry_messages.h"
#include "wire/message.h"

struct event_base;
struct inquiries;

typedef void inquiry_answerer(void *context, const struct inquiry_answer *answer);

/* `spool` must outlive the result. */
struct inquiries *inquiries_open(struct event_base *base, const struct spool *spool, inquiry_answerer *answer,
                                 void *context);
/* False if the message is no inquiry. */
bool inquiries_handle(struct inquiries *inquiries, const struct message *message);
void inquiries_close(struct inquiries *inquiries); /* Accepts NULL. */
