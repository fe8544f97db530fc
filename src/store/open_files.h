/* open_files.h: keeps recently read files open, since opening and closing cost more than a small read does. The process
 * has one table of them, so the number of open datasets does not change how many descriptors it takes.
 *
 * A file is identified by its name and its `owner`: the address of the store or cache that reads it. Thread-safe. */
#pragma once

enum { ORTHANT_KEPT_FILES = 128 };     /* the most files kept open; fewer if `ulimit -n` is low */
enum { ORTHANT_KEPT_NAME_BYTES = 64 }; /* a file with a longer name is not kept open */

/* A borrowed descriptor, to give back with ort_open_files_return. `kept` is NULL if the table had no room for it. */
typedef struct ort_file_loan {
    int fd;
    struct ort_open_file *kept;
} ort_file_loan;

/* Borrows the descriptor of a file that is kept open. The loan's `fd` is -1 if the file is not in the table. */
ort_file_loan ort_open_files_borrow(const void *owner, const char *name);
/* Takes ownership of `fd` and lends it back. If the table is full, the least recently used idle file is closed. */
ort_file_loan ort_open_files_add(const void *owner, const char *name, int fd);
void ort_open_files_return(ort_file_loan loan);
/* Drops a file from the table. Call it when the file has been replaced or removed. */
void ort_open_files_forget(const void *owner, const char *name);
/* Closes all the owner's files. The owner must call it before its address is used again. */
void ort_open_files_close(const void *owner);
