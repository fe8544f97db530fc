/* foreign.h: names the files that Orthant cannot read but is often given, such as archives and failed downloads. */
#pragma once

#include "formats/input_file.h"

/* What a file is, and what to do about it: "it is a zip archive; unzip it first". NULL if that is not known. */
const char *ort_foreign_kind(const ort_input_file *file);
extern const char ort_tar_archive[]; /* one of those texts */
/* Whether an extension such as ".xlsx" promises some format, so that a dataset of that name would be a surprise. */
bool ort_is_foreign_extension(const char *extension);
