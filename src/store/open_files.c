#include "store/open_files.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/hashset.h"
#include "base/process.h"

typedef struct ort_open_file {
    const void *owner; /* NULL once it is forgotten */
    uint64_t last_use;
    char name[ORTHANT_KEPT_NAME_BYTES];
    int fd; /* -1 once it is forgotten and returned */
    unsigned users;
} ort_open_file;

static struct {
    pthread_mutex_t lock;
    uint64_t clock;
    unsigned count;
    uint64_t hashes[ORTHANT_KEPT_FILES]; /* apart from the files, so that a search reads little memory */
    ort_open_file files[ORTHANT_KEPT_FILES];
} table = {PTHREAD_MUTEX_INITIALIZER};

static void take_lock(void) { pthread_mutex_lock(&table.lock); }
static void unlock(void) { pthread_mutex_unlock(&table.lock); }

/* A child process would never get a lock that another thread held at the fork. */
static void hold_lock_over_forks(void) { pthread_atfork(take_lock, unlock, unlock); }

static void lock(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, hold_lock_over_forks);
    take_lock();
}

static uint64_t hash_of(const char *name) { return ort_hash_bytes(name, strlen(name)); }

ort_file_loan ort_open_files_borrow(const void *owner, const char *name) {
    uint64_t hash = hash_of(name);
    ort_file_loan loan = {-1};
    lock();
    for (unsigned i = 0; i < table.count && !loan.kept; i++) {
        ort_open_file *file = &table.files[i];
        if (table.hashes[i] != hash || file->owner != owner || strcmp(file->name, name) != 0) continue;
        file->users++;
        file->last_use = ++table.clock;
        loan = (ort_file_loan){file->fd, file};
    }
    unlock();
    return loan;
}

/* NULL if every place is in use. */
static ort_open_file *make_room(void) {
    ort_open_file *oldest = NULL;
    for (ort_open_file *file = table.files; file < table.files + table.count; file++)
        if (!file->users && (!oldest || file->last_use < oldest->last_use)) oldest = file;
    if (oldest && oldest->fd < 0) return oldest;
    if (table.count < ORTHANT_KEPT_FILES && table.count < ort_descriptor_budget()) return &table.files[table.count++];
    if (oldest) close(oldest->fd);
    return oldest;
}

ort_file_loan ort_open_files_add(const void *owner, const char *name, int fd) {
    size_t size = strlen(name);
    lock();
    ort_open_file *file = size < sizeof file->name ? make_room() : NULL;
    if (file) {
        *file = (ort_open_file){owner, ++table.clock, .fd = fd, .users = 1};
        memcpy(file->name, name, size + 1);
        table.hashes[file - table.files] = hash_of(name);
    }
    unlock();
    return (ort_file_loan){fd, file};
}

/* A removed file keeps its space on the disk while it is open. */
static void close_if_forgotten(ort_open_file *file) {
    if (file->owner || file->users || file->fd < 0) return;
    close(file->fd);
    file->fd = -1;
}

void ort_open_files_return(ort_file_loan loan) {
    if (!loan.kept) {
        close(loan.fd);
        return;
    }
    lock();
    loan.kept->users--;
    close_if_forgotten(loan.kept);
    unlock();
}

/* With no `name`, all the owner's files. */
static void forget(const void *owner, const char *name) {
    lock();
    for (ort_open_file *file = table.files; file < table.files + table.count; file++) {
        if (file->owner != owner || (name && strcmp(file->name, name) != 0)) continue;
        file->owner = NULL;
        file->last_use = 0;
        close_if_forgotten(file);
    }
    unlock();
}

void ort_open_files_forget(const void *owner, const char *name) { forget(owner, name); }
void ort_open_files_close(const void *owner) { forget(owner, NULL); }
