#include "formats/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/buffer.h"
#include "formats/in/faults.h"

ort_status ort_input_file_open(const char *path, ort_input_file *out, ort_error *err) {
    struct stat facts;
    *out = (ort_input_file){path, .fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
    if (out->fd < 0 || fstat(out->fd, &facts) != 0) return ort_input_failure(errno, err);
    out->is_folder = S_ISDIR(facts.st_mode);
    if (out->is_folder) return ORTHANT_OK;
    out->size = (uint64_t)facts.st_size;
    out->head_size = sizeof out->head;
    return ort_input_file_read(out, 0, out->head, &out->head_size, err);
}

ort_status ort_input_file_read(const ort_input_file *file, uint64_t offset, void *into, size_t *size, ort_error *err) {
    ssize_t got = pread(file->fd, into, *size, (off_t)offset);
    *size = got < 0 ? 0 : (size_t)got;
    return got < 0 ? ort_input_failure(errno, err) : ORTHANT_OK;
}

ort_status ort_input_file_has(const ort_input_file *file, const char *member, bool *has, ort_error *err) {
    *has = faccessat(file->fd, member, F_OK, 0) == 0;
    return !*has && ort_errno_blames_environment(errno) ? ort_input_failure(errno, err) : ORTHANT_OK;
}

void ort_input_file_close(ort_input_file *file) {
    if (file->fd >= 0) close(file->fd);
}

static int by_name(const FTSENT **a, const FTSENT **b) { return strcmp((*a)->fts_name, (*b)->fts_name); }

/* st_ctim is included because no program can set it back. */
ort_status ort_input_file_stamp(const char *path, uint64_t stamp[2], ort_error *err) {
    FTS *tree = access(path, R_OK) == 0 ? fts_open((char *[]){(char *)path, NULL}, FTS_LOGICAL, by_name) : NULL;
    if (!tree)
        return ort_fail(err, errno == ENOENT || errno == ENOTDIR ? ORTHANT_NOT_FOUND : ORTHANT_IO, "'%s': %s", path,
                        ort_cause(errno));
    ort_buffer state = {0};
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info != FTS_F) continue;
        const struct stat *facts = entry->fts_statp;
        ort_buffer_add_text(&state, entry->fts_path);
        ort_buffer_add_u64(&state, (uint64_t)facts->st_size);
        ort_buffer_add(&state, &facts->st_mtim, sizeof facts->st_mtim);
        ort_buffer_add(&state, &facts->st_ctim, sizeof facts->st_ctim);
    }
    fts_close(tree);
    XXH128_hash_t hash = XXH3_128bits(state.bytes, state.size);
    memcpy(stamp, &hash, sizeof hash);
    ort_status status = ort_buffer_status(&state, err);
    ort_buffer_free(&state);
    return status;
}
