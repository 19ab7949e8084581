#include "model/step_launch.h"

RECORD_TYPE(task_program, FIELD(task_program, ranks), FIELD(task_program, words));

RECORD_TYPE(window_size, FIELD(window_size, rows), FIELD(window_size, columns));

RECORD_TYPE(terminal_request, FIELD_IN_PLACE(terminal_request, size, window_size),
            FIELD(terminal_request, modes));

RECORD_TYPE(step_launch, FIELD(step_launch, words), FIELD_VECTOR_OF(step_launch, programs, task_program),
            FIELD_IN_PLACE(step_launch, context, job_context), FIELD(step_launch, work_dir),
            FIELD(step_launch, task_nodes), FIELD(step_launch, stdin_path), FIELD(step_launch, stdout_path),
            FIELD(step_launch, stderr_path), FIELD(step_launch, append), FIELD(step_launch, label_files),
            FIELD(step_launch, unbuffered), FIELD(step_launch, input), FIELD(step_launch, input_rank),
            FIELD_POINTER_TO(step_launch, terminal, terminal_request), FIELD(step_launch, kill_on_bad_exit),
            FIELD(step_launch, wait_s), FIELD(step_launch, mpi), FIELD(step_launch, cpu_bind),
            FIELD(step_launch, memory_bind), FIELD(step_launch, gpu_bind), FIELD(step_launch, task_prolog),
            FIELD(step_launch, task_epilog), FIELD(step_launch, overrides), FIELD(step_launch, as_script),
            FIELD(step_launch, runs_helper), FIELD(step_launch, socket_distribution),
            FIELD(step_launch, core_distribution), FIELD(step_launch, first_rank),
            FIELD(step_launch, first_node));
