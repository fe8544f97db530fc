/* open_files.h: keeps recently read files open, since opening and closing cost more than a small read does. The process
 * has one table of them, so the number of open datasets does not change how many descriptors it takes.
 *
 * A file is known by its `owner`, the address of the store or cache that reads it, and by its name there. Any thread
 * may call these. */
#pragma once

enum { ORTHANT_KEPT_FILES = 128 };     /* or fewer, under a low limit on descriptors */
enum { ORTHANT_KEPT_NAME_BYTES = 64 }; /* a file with a longer name is not kept */

/* A descriptor, and its place in the table, if it has one. */
typedef struct ort_file_loan {
    int fd;
    struct ort_open_file *kept;
} ort_file_loan;

/* The loan's `fd` is -1 if the file is not in the table. */
ort_file_loan ort_open_files_borrow(const void *owner, const char *name);
/* Takes over `fd`, in place of the idle file that was used longest ago, and lends it. */
ort_file_loan ort_open_files_add(const void *owner, const char *name, int fd);
void ort_open_files_return(ort_file_loan loan);
/* For a name that now means another file, or none. */
void ort_open_files_forget(const void *owner, const char *name);
/* Closes all the owner's files. The owner must call it before its address is used again. */
void ort_open_files_close(const void *owner);
