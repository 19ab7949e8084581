#include "controller/sharing.h"

void submit_hook_then(struct peer *peer, const struct recall_plan *plan, const struct submit_request *request)
{
    recall_then(peer, plan, request);
}

void submit_hook_close(struct controller *controller)
{
    (void)controller;
}
