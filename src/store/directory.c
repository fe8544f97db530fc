/* A store in a directory, with a file for each key. A blob is written under another name, synced, and renamed; the
 * name is synced before `put` returns. So a head that is swapped in later never names something that a power cut
 * could lose. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "store/backend.h"
#include "store/files.h"
#include "store/object.h"
#include "store/open_files.h"

/* The store's own files, which listings leave out. */
static const char lock_name[] = ".lock", swap_name[] = ".swap";

typedef struct directory {
    ort_store store;
    int fd;
    bool created, is_collection;
} directory;

static directory *self_of(ort_store *store) { return (directory *)store; }
static int fd_of(ort_store *store) { return self_of(store)->fd; }

static ort_status fail(ort_store *store, const char *verb, const char *key, ort_error *err) {
    return ort_store_fail(store, errno == ENOENT ? ORTHANT_NOT_FOUND : ORTHANT_IO, verb, key, ort_cause(errno), err);
}

/* Opens a key one path component at a time, so that no link leads out of the collection and no pipe blocks. */
static int open_beneath(int folder, const char *key) {
    char name[NAME_MAX + 1];
    size_t size = strcspn(key, "/");
    snprintf(name, sizeof name, "%.*s", (int)size, key);
    int fd = size > NAME_MAX || *key == '.' ? -1 : openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 && (size > NAME_MAX || *key == '.' || errno == ELOOP || errno == ENOTDIR)) errno = ENOENT;
    if (fd < 0 || !key[size]) return fd;
    int inner = open_beneath(fd, key + size + 1), problem = errno;
    close(fd);
    errno = problem;
    return inner;
}

static ort_status open_file(ort_store *store, const char *key, int *fd, uint64_t *size, ort_error *err) {
    *fd = self_of(store)->is_collection ? open_beneath(fd_of(store), key)
                                        : openat(fd_of(store), key, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*fd < 0) return fail(store, "open", key, err);
    struct stat facts;
    ort_status status = fstat(*fd, &facts) == 0 ? ORTHANT_OK : fail(store, "read", key, err);
    if (status == ORTHANT_OK && !S_ISREG(facts.st_mode))
        status = ort_store_fail(store, ORTHANT_NOT_FOUND, "read", key, "it is not a file", err);
    if (status == ORTHANT_OK) *size = (uint64_t)facts.st_size;
    else close(*fd);
    return status;
}

static ort_status read_range(ort_store *store, const char *key, int fd, ort_range range, ort_error *err) {
    if (ort_read_fully(fd, range)) return ORTHANT_OK;
    return errno ? fail(store, "read", key, err) : ort_store_cut_short(store, key, err);
}

static ort_status get_ranges(ort_store *store, const char *key, const ort_range *ranges, size_t count, ort_error *err) {
    ort_file_loan file = ort_open_files_borrow(store, key);
    if (file.fd < 0) {
        uint64_t size;
        ORTHANT_TRY(open_file(store, key, &file.fd, &size, err));
        /* A collection stays open for long, and would keep the space of removed files. */
        if (!self_of(store)->is_collection) file = ort_open_files_add(store, key, file.fd);
    }
    ort_status status = ORTHANT_OK;
    for (size_t i = 0; i < count && status == ORTHANT_OK; i++) status = read_range(store, key, file.fd, ranges[i], err);
    ort_open_files_return(file);
    return status;
}

static ort_status get(ort_store *store, const char *key, ort_buffer *out, ort_error *err) {
    int fd;
    uint64_t size = 0;
    ORTHANT_TRY(open_file(store, key, &fd, &size, err));
    ort_status status = size > ORTHANT_LARGEST_SMALL_BLOB ? ort_store_too_large(store, key, err)
                        : !ort_buffer_reset(out, size)
                            ? ort_no_memory(err)
                            : read_range(store, key, fd, (ort_range){0, size, out->bytes}, err);
    close(fd);
    return status;
}

static ort_status get_size(ort_store *store, const char *key, uint64_t *size, ort_error *err) {
    int fd;
    ORTHANT_TRY(open_file(store, key, &fd, size, err));
    close(fd);
    return ORTHANT_OK;
}

static ort_status sync_folder(ort_store *store, const char *folder, ort_error *err) {
    int fd = openat(fd_of(store), folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    ort_status status = fd >= 0 && fsync(fd) == 0 ? ORTHANT_OK : fail(store, "sync", folder, err);
    if (fd >= 0) close(fd);
    return status;
}

static ort_status write_by_way_of(const char *draft, ort_store *store, const char *key, const ort_part *parts,
                                  size_t count, ort_error *err) {
    int fd = openat(fd_of(store), draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0) return fail(store, "create", key, err);
    size_t written = 0;
    while (written < count && ort_write_fully(fd, parts[written])) written++;
    ort_status status = written == count && fsync(fd) == 0 ? ORTHANT_OK : fail(store, "write", key, err);
    if (close(fd) != 0 && status == ORTHANT_OK) status = fail(store, "write", key, err);
    if (status == ORTHANT_OK && renameat(fd_of(store), draft, fd_of(store), key) != 0)
        status = fail(store, "write", key, err);
    if (status != ORTHANT_OK) unlinkat(fd_of(store), draft, 0);
    ort_open_files_forget(store, key);
    return status == ORTHANT_OK ? sync_folder(store, ".", err) : status;
}

static ort_status put(ort_store *store, const char *key, const ort_part *parts, size_t count, ort_error *err) {
    ort_key draft;
    ORTHANT_TRY(ort_draft_key(&draft, err));
    return write_by_way_of(draft.text, store, key, parts, count, err);
}

static ort_status swap_while_locked(ort_store *store, const char *key, ort_part expected, ort_part replacement,
                                    ort_error *err) {
    ort_buffer current = {0};
    ORTHANT_TRY(ort_store_expect(store, get(store, key, &current, err), &current, expected, err));
    /* Sync the directory's entry in its parent, since a killed writer may have created it without syncing. */
    if (!expected.size) ORTHANT_TRY(sync_folder(store, "..", err));
    /* Sync its files' entries too, since a copy reuses the objects of one that was killed. */
    ORTHANT_TRY(sync_folder(store, ".", err));
    return write_by_way_of(swap_name, store, key, &replacement, 1, err);
}

static ort_status swap(ort_store *store, const char *key, ort_part expected, ort_part replacement, ort_error *err) {
    int lock = openat(fd_of(store), lock_name, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock < 0) return fail(store, "open", lock_name, err);
    ort_status status = flock(lock, LOCK_EX) == 0 ? swap_while_locked(store, key, expected, replacement, err)
                                                  : fail(store, "lock", lock_name, err);
    close(lock);
    return status;
}

static ort_status visit_entries(ort_store *store, DIR *folder, ort_key_visitor visit, void *context, ort_error *err) {
    for (const struct dirent *entry; errno = 0, (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (!strcmp(name, ".") || !strcmp(name, "..") || !strcmp(name, lock_name) || !strcmp(name, swap_name)) continue;
        struct stat facts;
        if (fstatat(fd_of(store), name, &facts, AT_SYMLINK_NOFOLLOW) != 0) {
            if (errno == ENOENT) continue;
            return fail(store, "list", name, err);
        }
        ort_listed listed = {name, S_ISDIR(facts.st_mode), (uint64_t)facts.st_size, ort_modified_milliseconds(&facts)};
        if (!visit(context, &listed)) return ORTHANT_OK;
    }
    return errno ? fail(store, "list", "", err) : ORTHANT_OK;
}

static ort_status list(ort_store *store, ort_key_visitor visit, void *context, ort_error *err) {
    DIR *folder = opendir(store->location);
    if (!folder) return fail(store, "list", "", err);
    ort_status status = visit_entries(store, folder, visit, context, err);
    closedir(folder);
    return status;
}

static ort_status remove_key(ort_store *store, const char *key, ort_error *err) {
    ort_open_files_forget(store, key);
    return unlinkat(fd_of(store), key, 0) == 0 || errno == ENOENT ? ORTHANT_OK : fail(store, "remove", key, err);
}

static void close_directory(ort_store *store) {
    if (self_of(store)->created) rmdir(store->location); /* fails unless it is empty */
    ort_open_files_close(store);
    if (fd_of(store) >= 0) close(fd_of(store));
}

static ort_status open_folder(directory *self, const char *path, bool create, ort_error *err) {
    self->created = create && mkdir(path, 0777) == 0;
    if (create && !self->created && errno != EEXIST)
        return ort_fail(err, ORTHANT_IO, "cannot create '%s': %s", path, ort_cause(errno));
    if ((self->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0) return ORTHANT_OK;
    if (errno == ENOTDIR)
        return ort_fail(err, ORTHANT_NOT_FOUND,
                        "'%s' is a file, and a dataset is a directory: orthant build DATASET FILE...", path);
    return ort_fail(err, errno == ENOENT ? ORTHANT_NOT_FOUND : ORTHANT_IO, "cannot open dataset '%s': %s", path,
                    ort_cause(errno));
}

ort_status ort_directory_open(const char *path, unsigned flags, ort_store **out, ort_error *err) {
    static const ort_store_calls calls = {get_ranges, get,        get_size,        put,      swap,
                                          list,       remove_key, close_directory, open_file};
    directory *self = ort_store_make(sizeof *self, &calls, path);
    if (!self) return ort_no_memory(err);
    self->fd = -1;
    self->is_collection = flags & ORTHANT_STORE_COLLECTION;
    return ort_store_opened(&self->store, open_folder(self, path, flags & ORTHANT_STORE_WRITE, err), out);
}
