/* build_options.h: the options of a build by their names, for the command and the public interface alike. */
#pragma once

#include "ingest/build.h"

typedef struct ort_build_choices {
    ort_build_options options;
    ort_words *friends;
    const char **words, **next_friend;
} ort_build_choices;

/* The defaults, with room for `most` choices or files. The caller frees `out`, after a failure too. */
ORTHANT_MUST_USE ort_status ort_build_choices_start(ort_build_choices *out, size_t most, ort_error *err);
void ort_build_choices_free(ort_build_choices *choices);

bool ort_is_build_option(const char *name);
/* `text` is borrowed, and NULL for a flag. "friend" starts a chain of files, and "friend-file" goes on with it. */
ORTHANT_MUST_USE ort_status ort_build_choose(ort_build_choices *choices, const char *name, const char *text,
                                             ort_error *err);
