/* aws.h: loads the standard AWS settings from the environment, or else from the AWS config and credentials files. */
#pragma once

#include "base/arena.h"

/* The settings for S3. Any member but `region` and `endpoint` may be NULL. */
typedef struct ort_aws_settings {
    const char *endpoint, *region, *key_id, *secret, *session_token, *ca_bundle;
} ort_aws_settings;

ORTHANT_MUST_USE ort_status ort_aws_settings_load(ort_arena *arena, ort_aws_settings *out, ort_error *err);
