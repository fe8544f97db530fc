#include "store/disk/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernels/kernels.h"
#include "store/files.h"

static const char draft_name[] = ORTHANT_DISK_LOG ".draft";

static const struct {
    const char *word;
    size_t count;
} forms[ORTHANT_RECORD_KINDS] = {{"checkpoint", 1}, {"begin", 2},  {"commit", 2}, {"abort", 2},
                                 {"caching", 4},    {"cached", 4}, {"synced", 4}, {"purge", 4}};

typedef struct line {
    char text[ORTHANT_LONGEST_RECORD + 1];
    size_t size;
} line;

static line line_of(const ort_log_record *record) {
    line out;
    out.size = (size_t)snprintf(out.text, sizeof out.text, "%s", forms[record->kind].word);
    for (size_t i = 0; i < forms[record->kind].count; i++)
        out.size += (size_t)snprintf(out.text + out.size, sizeof out.text - out.size, " %" PRIx64, record->numbers[i]);
    uint32_t checksum = (uint32_t)ort_kernels_best()->checksum(out.text, out.size);
    out.size += (size_t)snprintf(out.text + out.size, sizeof out.text - out.size, " %08" PRIx32 "\n", checksum);
    return out;
}

void ort_record_print(const ort_log_record *record, ort_buffer *lines) {
    line out = line_of(record);
    ort_buffer_add(lines, out.text, out.size);
}

/* A line is sound if it is just what its record would print as. */
static bool parse(char *text, ort_log_record *record) {
    size_t size = strcspn(text, " ");
    *record = (ort_log_record){0};
    while (strlen(forms[record->kind].word) != size || memcmp(forms[record->kind].word, text, size) != 0)
        if (++record->kind == ORTHANT_RECORD_KINDS) return false;
    char *at = text + size;
    for (size_t i = 0; i < forms[record->kind].count; i++) record->numbers[i] = strtoull(at, &at, 16);
    return strcmp(line_of(record).text, text) == 0;
}

void ort_disk_log_replay(int folder, void (*visit)(void *context, const ort_log_record *), void *context) {
    unlinkat(folder, draft_name, 0);
    int fd = openat(folder, ORTHANT_DISK_LOG, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
    ort_log_record record;
    for (line in; file && fgets(in.text, sizeof in.text, file);)
        if (parse(in.text, &record)) visit(context, &record);
    if (file) fclose(file);
    else if (fd >= 0) close(fd);
}

bool ort_disk_log_restart(ort_disk_log *log, int folder, const ort_buffer *lines) {
    errno = ENOMEM;
    int fd =
        lines->failed ? -1 : openat(folder, draft_name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0) return false;
    if (!ort_write_fully(fd, (ort_part){lines->bytes, lines->size}) || fdatasync(fd) != 0 ||
        renameat(folder, draft_name, folder, ORTHANT_DISK_LOG) != 0) {
        int problem = errno;
        close(fd);
        unlinkat(folder, draft_name, 0);
        errno = problem;
        return false;
    }
    fsync(folder);
    if (log->fd >= 0) close(log->fd);
    *log = (ort_disk_log){fd, lines->size};
    return true;
}

void ort_disk_log_add(ort_disk_log *log, const ort_log_record *record) {
    line out = line_of(record);
    if (log->fd >= 0 && ort_write_fully(log->fd, (ort_part){out.text, out.size})) log->bytes += out.size;
}

bool ort_disk_log_is_in_place(const ort_disk_log *log, const char *folder) {
    char path[PATH_MAX + sizeof ORTHANT_DISK_LOG + 1];
    struct stat held, named;
    snprintf(path, sizeof path, "%s/%s", folder, ORTHANT_DISK_LOG);
    return fstat(log->fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino &&
           held.st_dev == named.st_dev && (uint64_t)named.st_size >= log->bytes;
}
