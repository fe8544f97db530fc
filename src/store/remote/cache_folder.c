#include "store/remote/cache_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/threads.h"

enum { LOCK_PAUSE_MICROSECONDS = 10000, STAT_BLOCK_BYTES = 512 };

static ort_status cannot_use(const char *path, ort_error *err) {
    return ort_fail(err, ORTHANT_IO, "cannot use '%s' as a cache: %s; ORTHANT_CACHE chooses another folder", path,
                    ort_cause(errno));
}

static ort_status wait_for_lock(int fd, int how, const char *path, ort_error *err) {
    for (; flock(fd, how | LOCK_NB) != 0; usleep(LOCK_PAUSE_MICROSECONDS)) {
        if (errno != EWOULDBLOCK) return cannot_use(path, err);
        ORTHANT_TRY(ort_check_interrupt(err));
    }
    return ORTHANT_OK;
}

static bool is_still_at(int fd, const char *path) {
    struct stat held, named;
    return fstat(fd, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

static uint64_t walk(const char *path, bool removing) {
    FTS *tree = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    uint64_t space = 0;
    for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (entry->fts_info == FTS_F) space += (uint64_t)entry->fts_statp->st_blocks * STAT_BLOCK_BYTES;
        if (removing && entry->fts_info != FTS_D) remove(entry->fts_accpath);
    }
    if (tree) fts_close(tree);
    return space;
}

uint64_t ort_cache_folder_space(const char *path) { return walk(path, false); }

/* The folder leaves its name first, so that nobody finds it half removed. Whatever a crash leaves under the other
 * name is evicted in its turn. */
bool ort_cache_folder_evict(const char *path) {
    char gone[PATH_MAX];
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    if (fd < 0) return errno == ENOENT;
    bool is_free = flock(fd, LOCK_EX | LOCK_NB) == 0 && is_still_at(fd, path) &&
                   snprintf(gone, sizeof gone, "%s-", path) < PATH_MAX;
    if (is_free) walk(gone, true);
    is_free = is_free && rename(path, gone) == 0;
    if (is_free) walk(gone, true);
    close(fd);
    return is_free;
}

static ort_status choose_path(ort_cache_folder *self, const char *name, ort_error *err) {
    const char *scratch = getenv("TMPDIR"), *root = self->cache.path;
    self->is_temporary = self->cache.folder < 0;
    if (self->is_temporary) {
        snprintf(self->path, sizeof self->path, "%s/orthant-XXXXXX", scratch && *scratch ? scratch : "/tmp");
        return mkdtemp(self->path) ? ORTHANT_OK : cannot_use(self->path, err);
    }
    mkdirat(self->cache.folder, ORTHANT_CACHE_FOLDERS, 0700);
    if (snprintf(self->path, sizeof self->path, "%s/%s/%s", root, ORTHANT_CACHE_FOLDERS, name) < PATH_MAX)
        return ORTHANT_OK;
    errno = ENAMETOOLONG;
    return cannot_use(root, err);
}

ort_status ort_cache_folder_open(ort_cache_folder *self, const char *name, ort_error *err) {
    self->folder = -1;
    ORTHANT_TRY(ort_cache_open(&self->cache, true, err));
    ORTHANT_TRY(choose_path(self, name, err));
    /* It may be evicted at any point until the lock is held. */
    while (self->folder < 0 || !is_still_at(self->folder, self->path)) {
        if (self->folder >= 0) close(self->folder);
        self->folder = -1;
        if (mkdir(self->path, 0700) != 0 && errno != EEXIST) return cannot_use(self->path, err);
        self->folder = open(self->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
        if (self->folder < 0 && errno != ENOENT) return cannot_use(self->path, err);
        if (self->folder >= 0) ORTHANT_TRY(wait_for_lock(self->folder, LOCK_SH, self->path, err));
    }
    futimens(self->folder, NULL); /* the time of its last use */
    return ORTHANT_OK;
}

static bool fits(const ort_cache_folder *self) {
    return !self->is_temporary && ort_cache_folder_space(self->path) <= self->cache.most_bytes;
}

void ort_cache_folder_close(ort_cache_folder *self, bool keep) {
    if (self->folder >= 0) {
        close(self->folder);
        if (!keep || !fits(self)) ort_cache_folder_evict(self->path);
    }
    ort_cache_close(&self->cache);
}

ort_status ort_cache_folder_lock(const ort_cache_folder *self, int *lock, ort_error *err) {
    int fd = openat(self->folder, "writer", O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0) return cannot_use(self->path, err);
    ort_status status = wait_for_lock(fd, LOCK_EX, self->path, err);
    if (status == ORTHANT_OK) *lock = fd;
    else close(fd);
    return status;
}

void ort_cache_folder_settle(ort_cache_folder *self) {
    if (fits(self)) ort_cache_trim(&self->cache);
}
