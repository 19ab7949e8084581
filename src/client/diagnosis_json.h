/* diagnosis_json.h: turns findings, usage and reports into JSON. docs/diagnosis.md lists the members,
 * which never change.
 *
 * The caller owns each result. */
#pragma once

#include "client/diagnosis.h"
#include "client/json_text.h"
#include "client/use_report.h"

/* The groups must all belong to one job or one array. */
json_t *explanation_groups_json(const explanation_group_vector *explanations);
json_t *usage_report_json(const struct usage_report *report);
json_t *use_row_json(const struct use_row *row, enum use_key by);
json_t *use_report_json(const struct use_report *report);
