/* files.h: reads and writes on file descriptors that continue until every byte is done. On failure, errno says why. */
#pragma once

#include <sys/stat.h>

#include "store/store.h"

/* Reads all of `range` from the file. If the file ends too soon, returns false with errno 0. */
bool ort_read_fully(int fd, ort_range range);
bool ort_write_fully(int fd, ort_part part);

static inline uint64_t ort_modified_milliseconds(const struct stat *facts) {
    return (uint64_t)facts->st_mtim.tv_sec * 1000 + (uint64_t)facts->st_mtim.tv_nsec / 1000000;
}
