/* drmaa.h: the C binding of DRMAA 1.0, the Open Grid Forum's interface for submitting and controlling jobs.
 *
 * Any thread may call any function. Unless its comment says otherwise, a function returns DRMAA_ERRNO_SUCCESS
 * or another DRMAA_ERRNO_ code. After a failure, `diagnosis` holds a sentence with the cause; it may be NULL.
 * Every text is cut to fit its buffer, and ends in a NUL. rota's manual has the details, in drmaa.md. */
#ifndef DRMAA_H
#define DRMAA_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Buffers of these sizes are large enough for ordinary texts. */
#define DRMAA_ATTR_BUFFER 1024
#define DRMAA_CONTACT_BUFFER 1024
#define DRMAA_DRM_SYSTEM_BUFFER 1024
#define DRMAA_DRMAA_IMPL_BUFFER 1024
#define DRMAA_DRMAA_IMPLEMENTATION_BUFFER 1024
#define DRMAA_ERROR_STRING_BUFFER 1024
#define DRMAA_JOBNAME_BUFFER 1024
#define DRMAA_SIGNAL_BUFFER 32

/* Any other timeout is a number of seconds. */
#define DRMAA_TIMEOUT_WAIT_FOREVER (-1)
#define DRMAA_TIMEOUT_NO_WAIT 0

#define DRMAA_JOB_IDS_SESSION_ANY "DRMAA_JOB_IDS_SESSION_ANY"
#define DRMAA_JOB_IDS_SESSION_ALL "DRMAA_JOB_IDS_SESSION_ALL"

/* The values of DRMAA_JS_STATE. */
#define DRMAA_SUBMISSION_STATE_ACTIVE "drmaa_active"
#define DRMAA_SUBMISSION_STATE_HOLD "drmaa_hold"

/* In a path, these stand for a bulk job's index, the home folder and the working folder. */
#define DRMAA_PLACEHOLDER_INCR "$drmaa_incr_ph$"
#define DRMAA_PLACEHOLDER_HD "$drmaa_hd_ph$"
#define DRMAA_PLACEHOLDER_WD "$drmaa_wd_ph$"

/* The attributes of a template that have one value. */
#define DRMAA_BLOCK_EMAIL "drmaa_block_email"
#define DRMAA_DEADLINE_TIME "drmaa_deadline_time"
#define DRMAA_DURATION_HLIMIT "drmaa_duration_hlimit"
#define DRMAA_DURATION_SLIMIT "drmaa_duration_slimit"
#define DRMAA_ERROR_PATH "drmaa_error_path"
#define DRMAA_INPUT_PATH "drmaa_input_path"
#define DRMAA_JOB_CATEGORY "drmaa_job_category"
#define DRMAA_JOB_NAME "drmaa_job_name"
#define DRMAA_JOIN_FILES "drmaa_join_files"
#define DRMAA_JS_STATE "drmaa_js_state"
#define DRMAA_NATIVE_SPECIFICATION "drmaa_native_specification"
#define DRMAA_OUTPUT_PATH "drmaa_output_path"
#define DRMAA_REMOTE_COMMAND "drmaa_remote_command"
#define DRMAA_START_TIME "drmaa_start_time"
#define DRMAA_TRANSFER_FILES "drmaa_transfer_files"
#define DRMAA_WCT_HLIMIT "drmaa_wct_hlimit"
#define DRMAA_WCT_SLIMIT "drmaa_wct_slimit"
#define DRMAA_WD "drmaa_wd"

/* The attributes of a template that have a list of values. */
#define DRMAA_V_ARGV "drmaa_v_argv"
#define DRMAA_V_EMAIL "drmaa_v_email"
#define DRMAA_V_ENV "drmaa_v_env"

#define DRMAA_ERRNO_SUCCESS 0
#define DRMAA_ERRNO_INTERNAL_ERROR 1
#define DRMAA_ERRNO_DRM_COMMUNICATION_FAILURE 2
#define DRMAA_ERRNO_AUTH_FAILURE 3
#define DRMAA_ERRNO_INVALID_ARGUMENT 4
#define DRMAA_ERRNO_NO_ACTIVE_SESSION 5
#define DRMAA_ERRNO_NO_MEMORY 6
#define DRMAA_ERRNO_INVALID_CONTACT_STRING 7
#define DRMAA_ERRNO_DEFAULT_CONTACT_STRING_ERROR 8
#define DRMAA_ERRNO_NO_DEFAULT_CONTACT_STRING_SELECTED 9
#define DRMAA_ERRNO_DRMS_INIT_FAILED 10
#define DRMAA_ERRNO_ALREADY_ACTIVE_SESSION 11
#define DRMAA_ERRNO_DRMS_EXIT_ERROR 12
#define DRMAA_ERRNO_INVALID_ATTRIBUTE_FORMAT 13
#define DRMAA_ERRNO_INVALID_ATTRIBUTE_VALUE 14
#define DRMAA_ERRNO_CONFLICTING_ATTRIBUTE_VALUES 15
#define DRMAA_ERRNO_TRY_LATER 16
#define DRMAA_ERRNO_DENIED_BY_DRM 17
#define DRMAA_ERRNO_INVALID_JOB 18
#define DRMAA_ERRNO_RESUME_INCONSISTENT_STATE 19
#define DRMAA_ERRNO_SUSPEND_INCONSISTENT_STATE 20
#define DRMAA_ERRNO_HOLD_INCONSISTENT_STATE 21
#define DRMAA_ERRNO_RELEASE_INCONSISTENT_STATE 22
#define DRMAA_ERRNO_EXIT_TIMEOUT 23
#define DRMAA_ERRNO_NO_RUSAGE 24
#define DRMAA_ERRNO_NO_MORE_ELEMENTS 25

/* The states that drmaa_job_ps gives. */
#define DRMAA_PS_UNDETERMINED 0x00
#define DRMAA_PS_QUEUED_ACTIVE 0x10
#define DRMAA_PS_SYSTEM_ON_HOLD 0x11
#define DRMAA_PS_USER_ON_HOLD 0x12
#define DRMAA_PS_USER_SYSTEM_ON_HOLD 0x13
#define DRMAA_PS_RUNNING 0x20
#define DRMAA_PS_SYSTEM_SUSPENDED 0x21
#define DRMAA_PS_USER_SUSPENDED 0x22
#define DRMAA_PS_USER_SYSTEM_SUSPENDED 0x23
#define DRMAA_PS_DONE 0x30
#define DRMAA_PS_FAILED 0x40

/* The actions of drmaa_control. */
#define DRMAA_CONTROL_SUSPEND 0
#define DRMAA_CONTROL_RESUME 1
#define DRMAA_CONTROL_HOLD 2
#define DRMAA_CONTROL_RELEASE 3
#define DRMAA_CONTROL_TERMINATE 4

typedef struct drmaa_job_template_s drmaa_job_template_t;
typedef struct drmaa_attr_names_s drmaa_attr_names_t;
typedef struct drmaa_attr_values_s drmaa_attr_values_t;
typedef struct drmaa_job_ids_s drmaa_job_ids_t;

/* Sessions. A process has at most one. */

/* `contact` is a cluster's state folder. With NULL or "", the cluster is the one that sbatch would use. */
int drmaa_init(const char *contact, char *diagnosis, size_t diagnosis_size);
/* The session's jobs go on. Any thread that is waiting for one returns DRMAA_ERRNO_NO_ACTIVE_SESSION. */
int drmaa_exit(char *diagnosis, size_t diagnosis_size);

/* Templates, which describe jobs. */

int drmaa_allocate_job_template(drmaa_job_template_t **jt, char *diagnosis, size_t diagnosis_size);
int drmaa_delete_job_template(drmaa_job_template_t *jt, char *diagnosis, size_t diagnosis_size);
/* An empty value unsets the attribute. */
int drmaa_set_attribute(drmaa_job_template_t *jt, const char *name, const char *value, char *diagnosis,
                        size_t diagnosis_size);
int drmaa_get_attribute(drmaa_job_template_t *jt, const char *name, char *value, size_t value_size,
                        char *diagnosis, size_t diagnosis_size);
/* `values` ends with NULL. */
int drmaa_set_vector_attribute(drmaa_job_template_t *jt, const char *name, const char *values[],
                               char *diagnosis, size_t diagnosis_size);
int drmaa_get_vector_attribute(drmaa_job_template_t *jt, const char *name, drmaa_attr_values_t **values,
                               char *diagnosis, size_t diagnosis_size);
/* These two list the attributes that are supported. */
int drmaa_get_attribute_names(drmaa_attr_names_t **names, char *diagnosis, size_t diagnosis_size);
int drmaa_get_vector_attribute_names(drmaa_attr_names_t **names, char *diagnosis, size_t diagnosis_size);

/* Lists, which the caller must release. After a list's last item comes DRMAA_ERRNO_NO_MORE_ELEMENTS. */

int drmaa_get_next_attr_name(drmaa_attr_names_t *list, char *item, size_t item_size);
int drmaa_get_next_attr_value(drmaa_attr_values_t *list, char *item, size_t item_size);
int drmaa_get_next_job_id(drmaa_job_ids_t *list, char *item, size_t item_size);
int drmaa_get_num_attr_names(drmaa_attr_names_t *list, int *count);
int drmaa_get_num_attr_values(drmaa_attr_values_t *list, int *count);
int drmaa_get_num_job_ids(drmaa_job_ids_t *list, int *count);
void drmaa_release_attr_names(drmaa_attr_names_t *list);
void drmaa_release_attr_values(drmaa_attr_values_t *list);
void drmaa_release_job_ids(drmaa_job_ids_t *list);

/* Jobs. */

int drmaa_run_job(char *job_id, size_t job_id_size, const drmaa_job_template_t *jt, char *diagnosis,
                  size_t diagnosis_size);
/* Runs a job for each index from `first`, which is at least 1, up to `last`. */
int drmaa_run_bulk_jobs(drmaa_job_ids_t **job_ids, const drmaa_job_template_t *jt, int first, int last,
                        int step, char *diagnosis, size_t diagnosis_size);
/* `job_id` may be DRMAA_JOB_IDS_SESSION_ALL. */
int drmaa_control(const char *job_id, int action, char *diagnosis, size_t diagnosis_size);
int drmaa_job_ps(const char *job_id, int *state, char *diagnosis, size_t diagnosis_size);
/* Waits until all the jobs have ended. `job_ids` ends with NULL, and may hold DRMAA_JOB_IDS_SESSION_ALL.
 * Unless `dispose` is 0, drmaa_wait will no longer report these jobs. */
int drmaa_synchronize(const char *job_ids[], signed long timeout, int dispose, char *diagnosis,
                      size_t diagnosis_size);
/* Waits until the job has ended, and reports it once. `job_id` may be DRMAA_JOB_IDS_SESSION_ANY. Each item of
 * `usage` is NAME=VALUE. `ended_id`, `status` and `usage` may be NULL. */
int drmaa_wait(const char *job_id, char *ended_id, size_t ended_id_size, int *status, signed long timeout,
               drmaa_attr_values_t **usage, char *diagnosis, size_t diagnosis_size);

/* These read the `status` from drmaa_wait. A job has exited, or a signal has ended it, or it was aborted
 * before its command could run. */

int drmaa_wifexited(int *exited, int status, char *diagnosis, size_t diagnosis_size);
int drmaa_wexitstatus(int *exit_status, int status, char *diagnosis, size_t diagnosis_size);
int drmaa_wifsignaled(int *signaled, int status, char *diagnosis, size_t diagnosis_size);
/* Gives a name such as "SIGTERM". */
int drmaa_wtermsig(char *name, size_t name_size, int status, char *diagnosis, size_t diagnosis_size);
/* Always gives 0, because rota does not record core dumps. */
int drmaa_wcoredump(int *core_dumped, int status, char *diagnosis, size_t diagnosis_size);
int drmaa_wifaborted(int *aborted, int status, char *diagnosis, size_t diagnosis_size);

/* Facts about the library, which need no session. */

/* Returns the meaning of a DRMAA_ERRNO_ code, or NULL if there is no such code. */
const char *drmaa_strerror(int code);
/* Gives the session's state folder. Without a session, gives the default folders, separated by commas. */
int drmaa_get_contact(char *contact, size_t contact_size, char *diagnosis, size_t diagnosis_size);
int drmaa_version(unsigned int *major, unsigned int *minor, char *diagnosis, size_t diagnosis_size);
int drmaa_get_DRM_system(char *name, size_t name_size, char *diagnosis, size_t diagnosis_size);
int drmaa_get_DRMAA_implementation(char *name, size_t name_size, char *diagnosis, size_t diagnosis_size);

#ifdef __cplusplus
}
#endif

#endif
