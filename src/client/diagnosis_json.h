/* diagnosis_json.h: findings, use and reports as JSON. docs/diagnosis.md has the members, which never change.
 *
 * The caller owns each result. */
#pragma once

#include "client/diagnosis.h"
#include "client/json_text.h"
#include "client/use_report.h"

/* Those of one job or one array. */
json_t *explanation_groups_json(const explanation_group_vector *explanations);
json_t *usage_report_json(const struct usage_report *report);
json_t *use_row_json(const struct use_row *row, enum use_key by);
json_t *use_report_json(const struct use_report *report);
