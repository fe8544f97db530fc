#include "write/replaced.h"

#include <errno.h>
#include <fts.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static const char access_list[] = "system.posix_acl_access";

const char *ort_link_target(ort_scope *scope, const char *path) {
    struct stat facts;
    char real[PATH_MAX];
    if (lstat(path, &facts) != 0 || !S_ISLNK(facts.st_mode)) return path;
    if (!realpath(path, real)) ort_raise(scope, ORTHANT_IO, "cannot follow the link '%s': %s", path, ort_cause(errno));
    return ort_scope_print(scope, "%s", real);
}

static void close_walk(void *walk) { fts_close(walk); }

static FTS *start_walk(ort_scope *scope, const char *path) {
    FTS *walk = fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    ort_scope_defer(scope, close_walk, ort_trap_memory(&scope->trap, walk));
    return walk;
}

/* Leaves out the second visit to each folder. */
static const FTSENT *next_entry(ort_scope *scope, FTS *walk) {
    const FTSENT *entry;
    do {
        errno = 0;
        entry = fts_read(walk);
    } while (entry && entry->fts_info == FTS_DP);
    int problem = entry ? entry->fts_errno : errno;
    if (problem == ENOMEM) ORTHANT_DO(scope, ort_no_memory(ort_scope_error(scope)));
    if (problem)
        ort_raise(scope, ORTHANT_IO, "cannot read '%s': %s", entry ? entry->fts_path : "a folder", ort_cause(problem));
    return entry;
}

/* The metadata of the group that the folder is; NULL if it is none. */
static const char *zarr_group_file(ort_scope *scope, const char *folder) {
    static const char *const names[] = {".zgroup", "zarr.json"};
    for (size_t i = 0; i < ORTHANT_COUNT(names); i++) {
        const char *path = ort_scope_print(scope, "%s/%s", folder, names[i]);
        if (access(path, F_OK) == 0) return path;
    }
    return NULL;
}

static bool belongs_to_zarr(const FTSENT *file) {
    static const char *const metadata[] = {".zgroup", ".zarray", ".zattrs", ".zmetadata", "zarr.json"};
    for (size_t i = 0; i < ORTHANT_COUNT(metadata); i++)
        if (strcmp(file->fts_name, metadata[i]) == 0) return true;
    const char *indices = file->fts_name + (*file->fts_name == 'c'); /* of a chunk, which lies in an array's folder */
    return file->fts_level > 1 && !indices[strspn(indices, "0123456789.")];
}

bool ort_check_replaceable(ort_scope *scope, const char *path, bool is_zarr) {
    struct stat facts;
    if (stat(path, &facts) != 0 || S_ISREG(facts.st_mode)) return false;
    if (!S_ISDIR(facts.st_mode) || !is_zarr || !zarr_group_file(scope, path))
        ort_raise(scope, ORTHANT_CONFLICT, "'%s' is %s; remove it, or choose another name", path,
                  S_ISDIR(facts.st_mode) ? "a folder that is no Zarr store" : "no plain file");
    FTS *walk = start_walk(scope, path);
    for (const FTSENT *entry; (entry = next_entry(scope, walk));)
        if (entry->fts_info != FTS_D && !belongs_to_zarr(entry))
            ort_raise(
                scope, ORTHANT_CONFLICT,
                "replacing '%s' would delete '%s', which is no part of a Zarr store; move it, or choose another name",
                path, entry->fts_path);
    return true;
}

typedef struct rights {
    struct stat facts;
    void *list;
    ssize_t list_size; /* negative without one */
} rights;

static bool read_rights(ort_scope *scope, const char *path, rights *out) {
    if (stat(path, &out->facts) != 0) return false;
    out->list = ort_scope_zeroed(scope, XATTR_SIZE_MAX, 1);
    out->list_size = getxattr(path, access_list, out->list, XATTR_SIZE_MAX);
    return true;
}

static void give_rights(ort_scope *scope, const rights *old, const FTSENT *entry) {
    const char *path = entry->fts_path;
    mode_t mode = old->facts.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO);
    /* A folder that its owner cannot write can be neither moved into place nor cleared away. */
    if (entry->fts_info == FTS_D)
        mode |= S_IRWXU | (S_ISDIR(old->facts.st_mode) ? old->facts.st_mode & (S_ISGID | S_ISVTX) : 0);
    /* Only root can give a file away. */
    if (chown(path, old->facts.st_uid, old->facts.st_gid) != 0 && chown(path, (uid_t)-1, old->facts.st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG;
    /* The group's bits are the mask of a list: without the list they would open the file to the whole group. */
    if (old->list_size < 0) removexattr(path, access_list);
    else if (setxattr(path, access_list, old->list, (size_t)old->list_size, 0) != 0) mode &= ~(mode_t)S_IRWXG;
    /* A file system without modes refuses to change them, and gives every file the same. */
    if (chmod(path, mode) != 0 && (entry->fts_statp->st_mode & ~mode & (S_IRWXG | S_IRWXO)))
        ort_raise(scope, ORTHANT_IO, "cannot keep its mode: %s", ort_cause(errno));
}

void ort_inherit_access(ort_scope *scope, const char *path, const char *draft) {
    rights own, of_files;
    if (!read_rights(scope, path, &own)) return;
    const char *inner = S_ISDIR(own.facts.st_mode) ? zarr_group_file(scope, path) : NULL;
    if (!inner || !read_rights(scope, inner, &of_files)) of_files = own;
    FTS *walk = start_walk(scope, draft);
    for (const FTSENT *entry; (entry = next_entry(scope, walk));)
        give_rights(scope, entry->fts_info == FTS_D ? &own : &of_files, entry);
}
