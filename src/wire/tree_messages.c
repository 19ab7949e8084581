#include "wire/tree_messages.h"

RECORD_TYPE(step_hello, FIELD(step_hello, wants_relay), FIELD_IN_PLACE(step_hello, grant, step_grant),
            FIELD_IN_PLACE(step_hello, run, run_id), FIELD(step_hello, digest), FIELD(step_hello, proof));

RECORD_TYPE(relay_setup, FIELD(relay_setup, node), FIELD(relay_setup, uid), FIELD(relay_setup, gid),
            FIELD(relay_setup, tls_key), FIELD(relay_setup, gid_is_granted));

RECORD_TYPE(task_provision, FIELD(task_provision, rank), FIELD(task_provision, has_descriptor),
            FIELD(task_provision, variables), FIELD(task_provision, defaults),
            FIELD(task_provision, scratch));

RECORD_TYPE(step_input, FIELD(step_input, data));

RECORD_TYPE(input_taken, FIELD(input_taken, total_bytes));

RECORD_TYPE(step_signal, FIELD(step_signal, signal));

RECORD_TYPE(step_stop, FIELD(step_stop, cause), FIELD(step_stop, at_once));

RECORD_TYPE(task_output, FIELD(task_output, rank), FIELD(task_output, stream), FIELD(task_output, data));

RECORD_TYPE(task_exit, FIELD(task_exit, rank), FIELD(task_exit, node), FIELD(task_exit, wait_status),
            FIELD(task_exit, out_of_memory));

RECORD_TYPE(step_stopping, FIELD(step_stopping, node), FIELD(step_stopping, cause));

RECORD_TYPE(step_fault, FIELD(step_fault, text), FIELD(step_fault, exit_code), FIELD(step_fault, cause));

RECORD_TYPE(fence_piece, FIELD(fence_piece, data), FIELD(fence_piece, is_last));

RECORD_TYPE(pmi_routed, FIELD(pmi_routed, node), FIELD(pmi_routed, blob));
