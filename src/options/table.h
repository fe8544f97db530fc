/* table.h: every option of the command and the C API. The table drives getopt, the help, the manual page, the shell's
 * completion and ort_options_set. */
#pragma once

#include "base/format.h"
#include "orthant.h"

/* Who takes an option. There is a bit for each command that has options of its own. */
enum {
    ORTHANT_FOR_BUILD = 1 << 0,
    ORTHANT_FOR_QUERY = 1 << 1,
    ORTHANT_FOR_INFO = 1 << 2,
    ORTHANT_FOR_SUBSET = 1 << 3,
    ORTHANT_FOR_COMPOSITE = 1 << 4,
    ORTHANT_FOR_DEFINE = 1 << 5,
    ORTHANT_FOR_ABSTRACT = 1 << 6,
    ORTHANT_FOR_FIND = 1 << 7,
    ORTHANT_FOR_REORGANIZE = 1 << 8,
    ORTHANT_FOR_LOG = 1 << 9,
    ORTHANT_FOR_VERIFY = 1 << 10,
    ORTHANT_FOR_GC = 1 << 11,
    ORTHANT_FOR_ARCHIVE = 1 << 12,
    ORTHANT_FOR_SERVE = 1 << 13,
    ORTHANT_FOR_START = 1 << 14, /* this and the next three are actions of `orthant cluster` */
    ORTHANT_FOR_STATUS = 1 << 15,
    ORTHANT_FOR_RESUME = 1 << 16,
    ORTHANT_FOR_JOIN = 1 << 17,
    ORTHANT_FOR_ALL = 1 << 18,        /* every command */
    ORTHANT_FOR_KINDS = 1 << 19,      /* every command that makes abstracts: the option describes a kind of them */
    ORTHANT_FOR_BUILD_CALL = 1 << 20, /* ort_dataset_build, and not the command */
};

typedef enum ort_option_type {
    ORTHANT_OPTION_HELP,     /* no field: the row is a heading, or another row of this name has the field */
    ORTHANT_OPTION_FLAG,     /* bool; the only type that takes no value */
    ORTHANT_OPTION_TEXT,     /* const char * */
    ORTHANT_OPTION_LIST,     /* an array of texts, with one more each time that the option is given */
    ORTHANT_OPTION_COUNT,    /* uint64_t, from 1 to `most` */
    ORTHANT_OPTION_SIZE,     /* uint64_t, in bytes */
    ORTHANT_OPTION_DURATION, /* uint64_t, in milliseconds */
    ORTHANT_OPTION_AMOUNT,   /* double, from 0 */
} ort_option_type;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields are in the order in which rows give them */
typedef struct ort_option_spec {
    uint32_t commands;
    /* Its line in the help, which starts with its name. A line without a description is not shown. */
    const char *line;
    ort_option_type type;
    size_t offset;       /* of its field in ort_options; 0 if it has none */
    size_t count_offset; /* of a list's length */
    uint64_t most;
    ort_status (*parse)(ort_options *, const char *value, ort_error *); /* if set, it stores the value instead */
    const char *kind;                                                   /* of abstracts, with ORTHANT_FOR_KINDS */
} ort_option_spec;

extern const ort_option_spec ort_option_table[]; /* in the order of the help; the last row's `line` is NULL */

/* Returns the option as it is typed, such as "--no-prune" or "-e". For a heading the text is empty. */
ort_short_text ort_option_spelling(const ort_option_spec *row);
/* `name` has no leading dashes, here and below. */
bool ort_option_is(const ort_option_spec *row, const char *name);
/* Returns the first row of this name that one of `commands` takes, or NULL. */
const ort_option_spec *ort_option_for(uint32_t commands, const char *name);
/* Returns the first row of this name that has a type, or NULL. */
const ort_option_spec *ort_option_named(const char *name);
