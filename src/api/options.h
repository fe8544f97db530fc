/* options.h: gathers the options of a build or of an abstract, for the command and the C API alike. */
#pragma once

#include "abstracts/updates.h"
#include "options/options.h"

/* In both, `out` borrows from the options. The caller frees its requests for abstracts, after a failure too. */
ORTHANT_MUST_USE ort_status ort_options_for_build(const ort_options *options, ort_build_options *out, ort_error *err);
ORTHANT_MUST_USE ort_status ort_options_for_abstract(const ort_options *options, const char *name,
                                                     ort_abstract_updates *out, ort_error *err);
