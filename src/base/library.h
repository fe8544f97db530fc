/* library.h: loads shared libraries on first use, since loading them all at start-up would take longer than many
 * queries do.
 *
 * List the functions that you call in a macro FUNCTIONS(X). FUNCTIONS(ORTHANT_POINTER_TO) then declares a struct member
 * for each, and FUNCTIONS(ORTHANT_NAME_OF) lists their names. The build generates sonames.h. */
#pragma once

#include "base/error.h"
#include "sonames.h"

#define ORTHANT_POINTER_TO(function) __typeof__(function) *(function);
#define ORTHANT_NAME_OF(function) #function,

typedef struct ort_library {
    const char *soname;
    const char *needed_by;    /* the start of the error message, such as "S3 needs libcurl" */
    const char *const *names; /* the functions to look up, ending with NULL */
    void *pointers;           /* the struct of function pointers to fill, in the order of `names` */
    void *handle;             /* from dlopen; set once every function has been found */
} ort_library;

/* Loads the library and fills its function pointers, unless that is already done. Thread-safe. */
ORTHANT_MUST_USE ort_status ort_library_load(ort_library *library, ort_error *err);
