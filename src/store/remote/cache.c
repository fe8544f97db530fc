/* The file ".usage" holds the bytes in use, and whoever adds a range holds a lock on it. The count rises before a range
 * is written and is taken afresh at each eviction, so a process that dies leaves it too high, never too low. */
#include "store/remote/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/format.h"
#include "base/threads.h"
#include "store/files.h"
#include "store/object.h"
#include "store/remote/cache_folder.h"

enum { LOCK_TRIES = 200, LOCK_PAUSE_MICROSECONDS = 1000, LOCKED_OUT_SECONDS = 5 };

static const char usage_name[] = ".usage", draft_name[] = ".draft";

ort_range_name ort_cache_name(const char *key, ort_extent extent) {
    ort_range_name name;
    snprintf(name.text, sizeof name.text, "%.24s/%" PRIx64 "-%" PRIx64, key, extent.offset, extent.size);
    return name;
}

static bool is_private(int folder) {
    struct stat facts;
    return fstat(folder, &facts) == 0 && facts.st_uid == geteuid() && !(facts.st_mode & (S_IRWXG | S_IRWXO));
}

/* Goes from the open folder into the user's own subfolder. Another user may have made one of that name. */
static bool enter_own_folder(ort_cache *cache) {
    size_t size = strlen(cache->path), room = sizeof cache->path - size;
    const char *name = cache->path + size + 1;
    int shared = cache->folder;
    cache->folder = -1;
    errno = ENAMETOOLONG;
    if ((size_t)snprintf(cache->path + size, room, "/user-%u", geteuid()) < room &&
        (mkdirat(shared, name, 0700) == 0 || errno == EEXIST))
        cache->folder = openat(shared, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    int problem = errno;
    close(shared);
    if (cache->folder >= 0 && !is_private(cache->folder)) {
        close(cache->folder);
        cache->folder = -1;
        problem = EPERM;
    }
    errno = problem;
    return cache->folder >= 0;
}

const char *ort_cache_problem(int number) {
    return number == EPERM ? "it has no subfolder user-UID that is yours alone (mode 700)" : ort_cause(number);
}

bool ort_cache_enter(ort_cache *cache, const char *folder) {
    char path[PATH_MAX];
    errno = *folder ? ENAMETOOLONG : ENOENT;
    if (!*folder || snprintf(path, sizeof path, "%s/", folder) >= PATH_MAX) return false;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        mkdir(path, 0700);
    }
    if (!realpath(path, cache->path) || (cache->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0)
        return false;
    return is_private(cache->folder) || enter_own_folder(cache);
}

static ort_status open_cache(ort_cache *cache, bool wanted, bool makes, ort_error *err) {
    *cache = (ort_cache){-1, (uint64_t)10 << 30};
    const char *size = getenv("ORTHANT_CACHE_SIZE"), *given = getenv("ORTHANT_CACHE");
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (size && *size) ORTHANT_TRY(ort_parse_size("ORTHANT_CACHE_SIZE", size, &cache->most_bytes, err));
    if (!wanted || !cache->most_bytes) return ORTHANT_OK;
    char path[PATH_MAX];
    if (given && *given) snprintf(path, sizeof path, "%s/", given);
    else if (caches && *caches) snprintf(path, sizeof path, "%s/orthant/", caches);
    else if (home && *home) snprintf(path, sizeof path, "%s/.cache/orthant/", home);
    else return ORTHANT_OK;
    if (!makes && access(path, F_OK) != 0) return ORTHANT_OK;
    if (ort_cache_enter(cache, path) || !given || !*given) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_IO, "cannot use '%s' for ORTHANT_CACHE: %s", given, ort_cache_problem(errno));
}

ort_status ort_cache_open(ort_cache *cache, bool wanted, ort_error *err) {
    return open_cache(cache, wanted, true, err);
}

void ort_cache_open_if_there(ort_cache *cache) { open_cache(cache, true, false, &(ort_error){0}); }

void ort_cache_close(ort_cache *cache) {
    ort_open_files_close(cache);
    if (cache->folder >= 0) close(cache->folder);
}

static DIR *open_listing(const ort_cache *cache, const char *name) {
    int fd = cache->folder < 0 ? -1 : openat(cache->folder, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NOFOLLOW);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (fd >= 0 && !listing) close(fd);
    return listing;
}

void ort_cache_list(ort_cache *cache, const char *key, ort_buffer *out) {
    DIR *listing = open_listing(cache, key);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        char *end;
        ort_extent extent = {strtoull(entry->d_name, &end, 16)};
        extent.size = *end == '-' ? strtoull(end + 1, &end, 16) : 0;
        if (extent.size && !*end && extent.offset + extent.size > extent.offset)
            ort_buffer_add(out, &extent, sizeof extent);
    }
    if (listing) closedir(listing);
}

bool ort_cache_read(ort_cache *cache, const char *key, ort_extent held, ort_range part) {
    ort_range_name name = ort_cache_name(key, held);
    ort_file_loan file = ort_open_files_borrow(cache, name.text);
    if (file.fd < 0) {
        int fd = openat(cache->folder, name.text, O_RDONLY | O_CLOEXEC);
        if (fd < 0) return false;
        if (!cache->is_managed) futimens(fd, NULL); /* the time of its last use */
        file = ort_open_files_add(cache, name.text, fd);
    }
    part.offset -= held.offset;
    bool whole = ort_read_fully(file.fd, part);
    ort_open_files_return(file);
    if (!whole) ort_cache_remove(cache, key, held);
    return whole;
}

void ort_cache_remove(ort_cache *cache, const char *key, ort_extent held) {
    ort_range_name name = ort_cache_name(key, held);
    ort_open_files_forget(cache, name.text);
    unlinkat(cache->folder, name.text, 0);
}

void ort_cache_remove_folder(const ort_cache *cache, const char *key) { unlinkat(cache->folder, key, AT_REMOVEDIR); }

typedef struct held_file {
    uint64_t last_use, space;
    ort_range_name name;
    bool is_cache_folder;
} held_file;

static int by_last_use(const void *a, const void *b) {
    uint64_t left = ((const held_file *)a)->last_use, right = ((const held_file *)b)->last_use;
    return (left > right) - (left < right);
}

typedef struct cache_folder_path {
    char text[PATH_MAX + sizeof ORTHANT_CACHE_FOLDERS + sizeof(ort_range_name) + 1];
} cache_folder_path;

static cache_folder_path path_of(const ort_cache *cache, const held_file *cache_folder) {
    cache_folder_path path;
    snprintf(path.text, sizeof path.text, "%s/%s/%s", cache->path, ORTHANT_CACHE_FOLDERS, cache_folder->name.text);
    return path;
}

static void list_cache_folders(ort_cache *cache, ort_buffer *files) {
    DIR *listing = open_listing(cache, ORTHANT_CACHE_FOLDERS);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        const char *name = entry->d_name, *rest = name + strspn(name, "0123456789abcdef");
        struct stat facts;
        if (rest - name != ORTHANT_CACHE_FOLDER_NAME_SIZE || rest[strspn(rest, "-")] ||
            strlen(name) >= sizeof(ort_range_name) || fstatat(dirfd(listing), name, &facts, 0) != 0)
            continue;
        held_file cache_folder = {ort_modified_milliseconds(&facts), .is_cache_folder = true};
        memcpy(cache_folder.name.text, name, strlen(name));
        cache_folder.space = ort_cache_folder_space(path_of(cache, &cache_folder).text);
        ort_buffer_add(files, &cache_folder, sizeof cache_folder);
    }
    if (listing) closedir(listing);
}

/* Only names of our own making count, so a folder that holds other things too loses none of them. */
static bool list_all(ort_cache *cache, ort_buffer *files) {
    DIR *listing = open_listing(cache, ".");
    if (!listing) return false;
    ort_buffer extents = {0};
    for (const struct dirent *entry; (entry = readdir(listing)); extents.size = 0) {
        if (ort_is_object_key(entry->d_name)) ort_cache_list(cache, entry->d_name, &extents);
        for (size_t i = 0; i < extents.size / sizeof(ort_extent); i++) {
            held_file file = {.name = ort_cache_name(entry->d_name, ((ort_extent *)extents.bytes)[i])};
            struct stat facts;
            if (fstatat(cache->folder, file.name.text, &facts, 0) != 0) continue;
            file.last_use = ort_modified_milliseconds(&facts);
            file.space = ort_block_space((uint64_t)facts.st_size);
            ort_buffer_add(files, &file, sizeof file);
        }
    }
    closedir(listing);
    list_cache_folders(cache, files);
    bool complete = !extents.failed && !files->failed;
    ort_buffer_free(&extents);
    return complete;
}

/* Gives the bytes that are then in use. */
static uint64_t evict_down_to(ort_cache *cache, uint64_t goal) {
    ort_buffer all = {0};
    uint64_t used = list_all(cache, &all) ? 0 : cache->most_bytes;
    held_file *files = (held_file *)all.bytes;
    size_t count = used ? 0 : all.size / sizeof *files;
    for (size_t i = 0; i < count; i++) used += files[i].space;
    if (count) qsort(files, count, sizeof *files, by_last_use);
    for (held_file *file = files; count-- && used > goal; file++) {
        if (file->is_cache_folder) {
            if (ort_cache_folder_evict(path_of(cache, file).text)) used -= file->space;
            continue;
        }
        ort_open_files_forget(cache, file->name.text);
        if (unlinkat(cache->folder, file->name.text, 0) == 0 || errno == ENOENT) used -= file->space;
        *strchr(file->name.text, '/') = 0;
        ort_cache_remove_folder(cache, file->name.text);
    }
    ort_buffer_free(&all);
    return used;
}

static bool reserve(ort_cache *cache, int usage, uint64_t space) {
    uint64_t used, room = cache->most_bytes - space;
    if (!ort_read_fully(usage, (ort_range){0, sizeof used, &used}) || used > room)
        used = evict_down_to(cache, room - room / 8);
    return used <= room && ort_write_fully(usage, (ort_part){&(uint64_t){used + space}, sizeof used});
}

static bool write_range(ort_cache *cache, const char *key, ort_extent extent, const void *bytes) {
    int fd = openat(cache->folder, draft_name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (fd < 0) return false;
    bool written = ort_write_fully(fd, (ort_part){bytes, extent.size});
    written &= close(fd) == 0;
    mkdirat(cache->folder, key, 0700);
    if (written && renameat(cache->folder, draft_name, cache->folder, ort_cache_name(key, extent).text) == 0)
        return true;
    unlinkat(cache->folder, draft_name, 0);
    return false;
}

/* A process that was stopped while it held the lock must not stop the others. */
static bool lock(int usage) {
    for (int i = 0; i < LOCK_TRIES; i++, usleep(LOCK_PAUSE_MICROSECONDS))
        if (flock(usage, LOCK_EX | LOCK_NB) == 0) return true;
    return false;
}

bool ort_cache_add(ort_cache *cache, const char *key, ort_extent extent, const void *bytes) {
    if (cache->folder < 0 || ort_block_space(extent.size) > cache->most_bytes || !ort_is_object_key(key)) return false;
    if (ort_seconds() < cache->locked_out_until) return false;
    int usage = openat(cache->folder, usage_name, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (usage < 0) return false;
    bool locked = lock(usage);
    if (!locked) cache->locked_out_until = ort_seconds() + LOCKED_OUT_SECONDS;
    bool added =
        locked && reserve(cache, usage, ort_block_space(extent.size)) && write_range(cache, key, extent, bytes);
    close(usage);
    return added;
}

void ort_cache_trim(ort_cache *cache) {
    int usage = openat(cache->folder, usage_name, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (usage < 0) return;
    if (lock(usage))
        ort_write_fully(usage, (ort_part){&(uint64_t){evict_down_to(cache, cache->most_bytes)}, sizeof(uint64_t)});
    close(usage);
}
