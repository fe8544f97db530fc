/* A store in a SQLite file, which holds many datasets. Each call is one transaction. A blob is cut into pieces,
 * because SQLite reaches a place in a long value only by following its pages from the start. The journal is the
 * plain rollback one, so the file is complete in itself and can be read on a read-only file system. The file and
 * its tables are made by the first blob that is written. */
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/library.h"
#include "base/threads.h"
#include "store/backend.h"
#include "store/pool.h"

// clang-format off
#define FUNCTIONS(X) \
    X(sqlite3_open_v2) X(sqlite3_close) X(sqlite3_exec) X(sqlite3_busy_handler) X(sqlite3_errmsg) X(sqlite3_errcode) \
    X(sqlite3_prepare_v2) X(sqlite3_step) X(sqlite3_reset) X(sqlite3_finalize) X(sqlite3_get_autocommit) \
    X(sqlite3_bind_text) X(sqlite3_bind_int64) X(sqlite3_bind_blob) X(sqlite3_system_errno) \
    X(sqlite3_column_text) X(sqlite3_column_int64) X(sqlite3_column_blob) X(sqlite3_column_bytes)
// clang-format on

static struct { FUNCTIONS(ORTHANT_POINTER_TO) } lib;
static ort_library library = {ORTHANT_SQLITE3_SONAME, "sqlite: datasets need libsqlite3",
                              (const char *const[]){FUNCTIONS(ORTHANT_NAME_OF) NULL}, &lib};

enum { PIECE_BYTES = 32 << 10, BUSY_MILLISECONDS = 60000, PAUSE_MILLISECONDS = 5 };

static const char schema[] =
    "BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS orthant_blobs (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,"
    " size INTEGER NOT NULL, written INTEGER NOT NULL);"
    "CREATE TABLE IF NOT EXISTS orthant_pieces (blob INTEGER NOT NULL, number INTEGER NOT NULL, bytes BLOB NOT NULL,"
    " PRIMARY KEY (blob, number)); COMMIT";

typedef enum statement { FIND, READ, LIST, ADD_BLOB, ADD_PIECE, DROP_PIECES, DROP_BLOB, STATEMENTS } statement;

/* In each, ?1 is the dataset's prefix and ?2 the key. */
#define BLOB_ID "(SELECT id FROM orthant_blobs WHERE name = ?1 || ?2)"
static const char *const texts[STATEMENTS] = {
    [FIND] = "SELECT size FROM orthant_blobs WHERE name = ?1 || ?2",
    [READ] = "SELECT number, bytes FROM orthant_pieces WHERE blob = " BLOB_ID " AND number >= ?3 ORDER BY number",
    [LIST] = "SELECT substr(name, length(?1 || ?2) + 1), size, written FROM orthant_blobs"
             " WHERE name >= ?1 AND name < ?1 || char(0x10ffff) ORDER BY name",
    [ADD_BLOB] = "INSERT INTO orthant_blobs (name, size, written) VALUES (?1 || ?2, ?3, ?4)",
    [ADD_PIECE] = "INSERT INTO orthant_pieces VALUES (" BLOB_ID ", ?3, ?4)",
    [DROP_PIECES] = "DELETE FROM orthant_pieces WHERE blob = " BLOB_ID,
    [DROP_BLOB] = "DELETE FROM orthant_blobs WHERE name = ?1 || ?2",
};

typedef struct connection {
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENTS];
} connection;

typedef enum purpose { TO_READ, TO_REMOVE, TO_WRITE } purpose;

typedef struct database {
    ort_store store;
    ort_buffer path, prefix; /* "NAME/", or nothing for the whole file */
    bool writable;
    ort_pool pool;
} database;

/* One call of the store. After a failure its further steps do nothing. */
typedef struct transaction {
    database *self;
    const char *verb, *key;
    ort_error *err;
    ort_status status;
    connection *link;
} transaction;

static void disconnect(connection *link) {
    for (int i = 0; i < STATEMENTS; i++) lib.sqlite3_finalize(link->statements[i]);
    lib.sqlite3_close(link->db);
    free(link);
}

/* `cause` is an errno, or 0 for the one that SQLite has recorded. */
static bool check_with_cause(transaction *t, int code, int cause) {
    if (t->status != ORTHANT_OK || code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE)
        return t->status == ORTHANT_OK;
    if (code == SQLITE_BUSY && (t->status = ort_check_interrupt(t->err)) != ORTHANT_OK) return false;
    ort_status status = code == SQLITE_CORRUPT || code == SQLITE_NOTADB ? ORTHANT_CORRUPT
                        : code == SQLITE_NOMEM                          ? ORTHANT_NO_MEMORY
                                                                        : ORTHANT_IO;
    /* SQLite's own words for these two do not name the cause. */
    if (code != SQLITE_IOERR && code != SQLITE_CANTOPEN) cause = 0;
    else if (!cause) cause = lib.sqlite3_system_errno(t->link->db);
    const char *why = cause ? ort_cause(cause) : lib.sqlite3_errmsg(t->link->db);
    t->status = ort_store_fail(&t->self->store, status, t->verb, t->key, why, t->err);
    return false;
}

static bool check(transaction *t, int code) { return check_with_cause(t, code, 0); }

/* A column's NULL may mean that memory ran out. */
static const char *check_column(transaction *t, const void *value) {
    if (!value) check(t, lib.sqlite3_errcode(t->link->db));
    return value;
}

static void lack_blob(transaction *t) {
    if (t->status == ORTHANT_OK)
        t->status = ort_store_fail(&t->self->store, ORTHANT_NOT_FOUND, "read", t->key, "there is no such blob", t->err);
}

/* SQLite's own wait cannot be interrupted. */
static int wait_for_lock(void *unused, int tries) {
    (void)unused;
    return tries < BUSY_MILLISECONDS / PAUSE_MILLISECONDS &&
           ort_sleep_until(ort_seconds() + PAUSE_MILLISECONDS * 1e-3, &(ort_error){0}) == ORTHANT_OK;
}

/* SQLite records no errno for a commit that fails. */
static void execute(transaction *t, const char *sql) {
    if (t->status != ORTHANT_OK) return;
    errno = 0;
    int code = lib.sqlite3_exec(t->link->db, sql, NULL, NULL, NULL);
    check_with_cause(t, code, errno);
}

static int note_row(void *found, int count, char **values, char **names) {
    (void)count, (void)values, (void)names;
    *(bool *)found = true;
    return 0;
}

static bool gives_rows(transaction *t, const char *sql) {
    bool found = false;
    if (t->status == ORTHANT_OK) check(t, lib.sqlite3_exec(t->link->db, sql, note_row, &found, NULL));
    return found;
}

/* Creates the tables if they are missing. Auto-vacuum is turned on only in an empty database. */
static void need_tables(transaction *t, bool may_make) {
    if (gives_rows(t, "SELECT 1 FROM sqlite_master WHERE name = 'orthant_pieces'")) return;
    if (!may_make) lack_blob(t);
    if (!gives_rows(t, "SELECT 1 FROM sqlite_master LIMIT 1")) execute(t, "PRAGMA auto_vacuum = FULL");
    execute(t, schema);
}

/* A reader too opens the file for writing if it may, to roll back what a killed writer left. */
static void connect_to_file(transaction *t, bool may_make) {
    const char *path = (const char *)t->self->path.bytes;
    if (!may_make && t->self->writable && access(path, F_OK) != 0) {
        lack_blob(t);
        return;
    }
    if (!(t->link = calloc(1, sizeof *t->link))) {
        t->status = ort_no_memory(t->err);
        return;
    }
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (may_make ? SQLITE_OPEN_CREATE : 0);
    if (check(t, lib.sqlite3_open_v2(path, &t->link->db, flags, NULL)))
        lib.sqlite3_busy_handler(t->link->db, wait_for_lock, NULL);
    execute(t, "PRAGMA synchronous = EXTRA; PRAGMA secure_delete = OFF");
    need_tables(t, may_make);
    for (int i = 0; i < STATEMENTS && t->status == ORTHANT_OK; i++)
        check(t, lib.sqlite3_prepare_v2(t->link->db, texts[i], -1, &t->link->statements[i], NULL));
    if (t->status == ORTHANT_OK) return;
    disconnect(t->link);
    t->link = NULL;
}

static transaction begin(ort_store *store, const char *verb, const char *key, purpose why, ort_error *err) {
    transaction t = {(database *)store, verb, key, err};
    if (!(t.link = ort_pool_take(&t.self->pool))) connect_to_file(&t, why == TO_WRITE && t.self->writable);
    execute(&t, why == TO_READ ? "BEGIN" : "BEGIN IMMEDIATE");
    return t;
}

static ort_status finish(transaction *t) {
    if (!t->link) return t->status;
    for (int i = 0; i < STATEMENTS; i++) lib.sqlite3_reset(t->link->statements[i]);
    execute(t, "COMMIT");
    if (t->status != ORTHANT_OK) lib.sqlite3_exec(t->link->db, "ROLLBACK", NULL, NULL, NULL);
    if (!lib.sqlite3_get_autocommit(t->link->db) || !ort_pool_keep(&t->self->pool, t->link)) disconnect(t->link);
    return t->status;
}

/* Resets a statement and binds its key. Returns NULL after a failure, which SQLite's bind functions accept. */
static sqlite3_stmt *prepare(transaction *t, statement which) {
    if (t->status != ORTHANT_OK) return NULL;
    sqlite3_stmt *prepared = t->link->statements[which];
    lib.sqlite3_reset(prepared);
    lib.sqlite3_bind_text(prepared, 1, (const char *)t->self->prefix.bytes, -1, SQLITE_STATIC);
    lib.sqlite3_bind_text(prepared, 2, t->key, -1, SQLITE_STATIC);
    return prepared;
}

/* Whether it gave a row. */
static bool step(transaction *t, sqlite3_stmt *prepared) {
    int code = t->status == ORTHANT_OK ? lib.sqlite3_step(prepared) : SQLITE_DONE;
    return check(t, code) && code == SQLITE_ROW;
}

static uint64_t find(transaction *t) {
    sqlite3_stmt *row = prepare(t, FIND);
    if (step(t, row)) return (uint64_t)lib.sqlite3_column_int64(row, 0);
    lack_blob(t);
    return 0;
}

static void read_range(transaction *t, ort_range range) {
    sqlite3_stmt *rows = prepare(t, READ);
    if (rows) lib.sqlite3_bind_int64(rows, 3, (int64_t)(range.offset / PIECE_BYTES));
    uint64_t done = 0;
    while (done < range.size && step(t, rows)) {
        uint64_t at = range.offset + done, skip = at % PIECE_BYTES;
        uint64_t size = ORTHANT_MIN(range.size - done, PIECE_BYTES - skip);
        const char *bytes = check_column(t, lib.sqlite3_column_blob(rows, 1));
        if ((uint64_t)lib.sqlite3_column_int64(rows, 0) != at / PIECE_BYTES || !bytes ||
            (uint64_t)lib.sqlite3_column_bytes(rows, 1) < skip + size)
            break;
        memcpy((char *)range.into + done, bytes + skip, size);
        done += size;
    }
    if (done == range.size) return;
    find(t);
    if (t->status == ORTHANT_OK) t->status = ort_store_cut_short(&t->self->store, t->key, t->err);
}

static void read_whole(transaction *t, ort_buffer *out) {
    uint64_t size = find(t);
    if (t->status != ORTHANT_OK) return;
    if (size > ORTHANT_LARGEST_SMALL_BLOB) t->status = ort_store_too_large(&t->self->store, t->key, t->err);
    else if (!ort_buffer_reset(out, size)) t->status = ort_no_memory(t->err);
    else read_range(t, (ort_range){0, size, out->bytes});
}

static void drop(transaction *t) {
    step(t, prepare(t, DROP_PIECES));
    step(t, prepare(t, DROP_BLOB));
}

static void write_blob(transaction *t, ort_part_reader parts) {
    char piece[PIECE_BYTES];
    drop(t);
    sqlite3_stmt *insert = prepare(t, ADD_BLOB);
    if (!insert) return;
    lib.sqlite3_bind_int64(insert, 3, (int64_t)parts.left);
    lib.sqlite3_bind_int64(insert, 4, (int64_t)ort_wall_milliseconds());
    step(t, insert);
    for (int64_t number = 0; parts.left && (insert = prepare(t, ADD_PIECE)); number++) {
        lib.sqlite3_bind_int64(insert, 3, number);
        lib.sqlite3_bind_blob(insert, 4, piece, (int)ort_parts_take(&parts, piece, sizeof piece), SQLITE_STATIC);
        step(t, insert);
    }
}

static ort_status get_ranges(ort_store *store, const char *key, const ort_range *ranges, size_t count, ort_error *err) {
    transaction t = begin(store, "read", key, TO_READ, err);
    for (size_t i = 0; i < count; i++) read_range(&t, ranges[i]);
    return finish(&t);
}

static ort_status get(ort_store *store, const char *key, ort_buffer *out, ort_error *err) {
    transaction t = begin(store, "read", key, TO_READ, err);
    read_whole(&t, out);
    return finish(&t);
}

static ort_status get_size(ort_store *store, const char *key, uint64_t *size, ort_error *err) {
    transaction t = begin(store, "read", key, TO_READ, err);
    *size = find(&t);
    return finish(&t);
}

static ort_status put(ort_store *store, const char *key, const ort_part *parts, size_t count, ort_error *err) {
    transaction t = begin(store, "write", key, TO_WRITE, err);
    write_blob(&t, ort_parts_read(parts, count));
    return finish(&t);
}

static ort_status swap(ort_store *store, const char *key, ort_part expected, ort_part replacement, ort_error *err) {
    transaction t = begin(store, "write", key, TO_WRITE, err);
    ort_buffer current = {0};
    read_whole(&t, &current);
    t.status = ort_store_expect(store, t.status, &current, expected, err);
    write_blob(&t, ort_parts_read(&replacement, 1));
    return finish(&t);
}

static ort_status list(ort_store *store, ort_key_visitor visit, void *context, ort_error *err) {
    transaction t = begin(store, "list", "", TO_READ, err);
    ort_buffer key = {0};
    for (sqlite3_stmt *rows = prepare(&t, LIST); step(&t, rows);) {
        const char *name = check_column(&t, lib.sqlite3_column_text(rows, 0));
        size_t size = name ? strcspn(name, "/") : 0;
        if (!size || (key.size == size && memcmp(key.bytes, name, size) == 0)) continue;
        key.size = 0;
        ort_buffer_print(&key, "%.*s", (int)size, name);
        if ((t.status = ort_buffer_status(&key, err)) != ORTHANT_OK) break;
        ort_listed listed = {(const char *)key.bytes, name[size] == '/', (uint64_t)lib.sqlite3_column_int64(rows, 1),
                             (uint64_t)lib.sqlite3_column_int64(rows, 2)};
        if (!visit(context, &listed)) break;
    }
    ort_buffer_free(&key);
    return finish(&t) == ORTHANT_NOT_FOUND ? ORTHANT_OK : t.status;
}

static ort_status remove_key(ort_store *store, const char *key, ort_error *err) {
    transaction t = begin(store, "remove", key, TO_REMOVE, err);
    drop(&t);
    return finish(&t) == ORTHANT_NOT_FOUND ? ORTHANT_OK : t.status;
}

static void close_database(ort_store *store) {
    database *self = (database *)store;
    for (connection *link; (link = ort_pool_take(&self->pool));) disconnect(link);
    ort_buffer_free(&self->path);
    ort_buffer_free(&self->prefix);
}

/* Checks at opening that the file can be created, so that a build does not fail only at its first write. */
static ort_status check_may_create(const database *self, ort_error *err) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", (const char *)self->path.bytes);
    if (access(dirname(path), W_OK | X_OK) == 0) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_IO, "cannot create '%s': %s", self->store.location, ort_cause(errno));
}

static ort_status locate(database *self, const char *place, bool may_be_whole_file, ort_error *err) {
    struct stat facts;
    bool is_file = stat(place, &facts) == 0 && S_ISREG(facts.st_mode);
    const char *name = is_file && may_be_whole_file ? strchr(place, 0) : strrchr(place, '/');
    if (!name || (*name && (!name[1] || is_file)))
        return ort_fail(err, ORTHANT_INVALID, "'%s' must be sqlite:FILE/NAME", self->store.location);
    /* A path that starts so is never taken for a URI, or for ":memory:". */
    ort_buffer_print(&self->path, "%s%.*s", *place == '/' ? "" : "./", (int)(name - place), place);
    ort_buffer_print(&self->prefix, "%s%s", *name ? name + 1 : "", *name ? "/" : "");
    if (self->path.failed || self->prefix.failed) return ort_no_memory(err);
    bool exists = stat((const char *)self->path.bytes, &facts) == 0;
    if (exists && S_ISDIR(facts.st_mode))
        return ort_fail(err, ORTHANT_INVALID, "'%s' must be sqlite:FILE/NAME", self->store.location);
    if (exists) return ORTHANT_OK;
    if (self->writable) return check_may_create(self, err);
    return ort_fail(err, ORTHANT_NOT_FOUND, "cannot open '%s': there is no such SQLite file", self->store.location);
}

ort_status ort_sqlite_open(const char *location, unsigned flags, ort_store **out, ort_error *err) {
    static const ort_store_calls calls = {get_ranges, get, get_size, put, swap, list, remove_key, close_database};
    ORTHANT_TRY(ort_library_load(&library, err));
    database *self = ort_store_make(sizeof *self, &calls, location);
    if (!self) return ort_no_memory(err);
    self->writable = flags & ORTHANT_STORE_WRITE;
    self->pool.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return ort_store_opened(&self->store,
                            locate(self, strchr(location, ':') + 1, flags & ORTHANT_STORE_COLLECTION, err), out);
}
