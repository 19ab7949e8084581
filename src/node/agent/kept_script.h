/* kept_script.h: the script of the latest batch launch. If the next launch has the same script, the
 * controller may send the script's hash in its place. An agent has one controller at a time, so the process
 * keeps one script. */
#pragma once

#include "wire/agent_messages.h"
#include "wire/message.h"

/* Keeps the script of a launch that has one. If the launch has a hash instead, puts the kept script into the
 * message, whose encoded form is then in `encoded`. Returns false if that hash is of some other script. */
bool kept_script_complete(struct message *launch, struct buffer *encoded);
