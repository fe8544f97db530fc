/* cli.h: the commands, and the parsing of their arguments. Their options are in options/table.c. */
#pragma once

#include "api/options.h"

typedef struct ort_arguments {
    ort_options *options;
    ort_words operands; /* the arguments that are neither options nor their values; NULL follows the last */
    bool help;
} ort_arguments;

typedef struct ort_command {
    const char *name, *summary;
    const char *usage; /* the start of its help, before the options */
    ort_status (*run)(const ort_arguments *arguments, ort_error *err);
    uint32_t takes; /* the ORTHANT_FOR_ bits of its options */
} ort_command;

extern const ort_command ort_build_command, ort_query_command, ort_info_command;
extern const ort_command ort_drop_command, ort_log_command, ort_copy_command, ort_verify_command, ort_gc_command;
extern const ort_command ort_archive_command, ort_abstract_command, ort_find_command;
extern const ort_command ort_reorganize_command, ort_serve_command, ort_cluster_command;
extern const ort_command ort_subset_command, ort_composite_command, ort_define_command;

/* Also reads the files of --workload, and opens the datasets of --with. Free `out` after a failure too. */
ORTHANT_MUST_USE ort_status ort_parse_arguments(const ort_command *command, int argc, char **argv, ort_arguments *out,
                                                ort_error *err);
void ort_arguments_free(ort_arguments *arguments);

/* Opens NAME=DATASET as another grid for scripts, until the arguments are freed. `what` names it in messages. */
ORTHANT_MUST_USE ort_status ort_open_other(ort_options *options, const char *what, const char *text, ort_error *err);

/* Fails with the message `usage` unless there are from `least` to `most` operands. */
ORTHANT_MUST_USE ort_status ort_expect_operands(const ort_arguments *arguments, size_t least, size_t most,
                                                const char *usage, ort_error *err);

static inline ort_query_options *ort_query_options_in(const ort_arguments *arguments) {
    return &arguments->options->subset.operation.query;
}

/* Gives every query of a workload all the settings of --set, wherever they stand, except those of an abstract. */
ORTHANT_MUST_USE ort_status ort_workload_finish(const ort_arguments *arguments, ort_build_options *build,
                                                ort_error *err);

/* Lets a command that writes undo its changes after Ctrl-C. A second signal ends it at once, which is safe too. */
void ort_catch_interrupts(void);

void ort_write_help(const ort_command *command, FILE *file);
void ort_write_manual(const ort_command *const *commands, size_t count, FILE *file);
/* Writes the completion script for bash. */
void ort_write_completion(const ort_command *const *commands, size_t count, FILE *file);

/* Print a message for the user on standard error. */
void ort_say(const char *message);
void ort_say_warning(void *unused, const char *message);
