/* A store in Valkey or Redis. A blob is the string "orthant:NAME/KEY". The hash "orthant:NAME/" is the listing: it
 * gives "SIZE WRITTEN" for each key, and changes together with the string. */
#include <errno.h>
#include <fcntl.h>
#include <hiredis/hiredis.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

#include "base/format.h"
#include "base/library.h"
#include "base/threads.h"
#include "store/backend.h"
#include "store/broken_pipes.h"
#include "store/pool.h"

// clang-format off
#define FUNCTIONS(X) \
    X(redisConnectWithTimeout) X(redisSetTimeout) X(redisFree) X(redisAppendCommand) X(freeReplyObject) \
    X(redisBufferWrite) X(redisBufferRead) X(redisGetReplyFromReader)
// clang-format on

static struct { FUNCTIONS(ORTHANT_POINTER_TO) } lib;
static ort_library library = {ORTHANT_HIREDIS_SONAME, "redis:// datasets need libhiredis",
                              (const char *const[]){FUNCTIONS(ORTHANT_NAME_OF) NULL}, &lib};

enum {
    USUAL_PORT = 6379,
    CONNECT_SECONDS = 10,
    ANSWER_SECONDS = 30,
    INTERRUPT_CHECK_MILLISECONDS = 100,
    LARGEST_BLOB = 512 << 20
};

static const char swap_script[] = "if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end "
                                  "redis.call('SET', KEYS[1], ARGV[2]) redis.call('HSET', KEYS[2], ARGV[3], ARGV[4]) "
                                  "return 1";

typedef struct server {
    ort_store store;
    ort_url url;
    ort_buffer host, prefix;
    int port;
    bool is_collection;
    ort_pool pool;
} server;

/* One call of the store: commands are queued, and then their replies are read. After a failure neither is done. */
typedef struct exchange {
    server *self;
    const char *prefix, *verb, *key;
    ort_error *err;
    ort_status status;
    redisContext *link;
    redisReply *reply;
    sigset_t signals;
} exchange;

static void fail(exchange *x, ort_status status, const char *why) {
    if (x->status == ORTHANT_OK) x->status = ort_store_fail(&x->self->store, status, x->verb, x->key, why, x->err);
}

#define QUEUE(x, ...) \
    do { \
        if ((x)->status == ORTHANT_OK && lib.redisAppendCommand((x)->link, __VA_ARGS__) != REDIS_OK) \
            (x)->status = ort_no_memory((x)->err); \
    } while (0)

static bool is_passing(const char *error) {
    return !strncmp(error, "LOADING", strlen("LOADING")) || !strncmp(error, "BUSY", strlen("BUSY")) ||
           strstr(error, "max number of clients");
}

static void lose_link(exchange *x) {
    int kind = x->link->err;
    if (kind == REDIS_ERR_OOM) x->status = ort_no_memory(x->err);
    else if (kind == REDIS_ERR_PROTOCOL) fail(x, ORTHANT_IO, "the server is not Valkey or Redis, or wants TLS");
    else fail(x, ORTHANT_UNAVAILABLE, x->link->errstr);
}

/* hiredis's own wait goes on after a signal. A server that answers at once still serves an interrupted writer, which
 * takes its objects back. */
static void wait_for_bytes(exchange *x) {
    double end = ort_seconds() + ANSWER_SECONDS;
    while (x->status == ORTHANT_OK && poll(&(struct pollfd){x->link->fd, POLLIN}, 1, INTERRUPT_CHECK_MILLISECONDS) <= 0)
        if ((x->status = ort_check_interrupt(x->err)) == ORTHANT_OK && ort_seconds() > end)
            fail(x, ORTHANT_UNAVAILABLE, "the server is silent");
}

static void receive(exchange *x) {
    for (int sent = 0; !sent && x->status == ORTHANT_OK;)
        if (lib.redisBufferWrite(x->link, &sent) != REDIS_OK) lose_link(x);
    while (x->status == ORTHANT_OK) {
        if (lib.redisGetReplyFromReader(x->link, (void **)&x->reply) != REDIS_OK) lose_link(x);
        if (x->reply) return;
        wait_for_bytes(x);
        if (x->status == ORTHANT_OK && lib.redisBufferRead(x->link) != REDIS_OK) lose_link(x);
    }
}

/* The next reply, which lasts until another is read. NULL after a failure, or if it is not of `type`. */
static const redisReply *next_reply(exchange *x, int type) {
    if (x->status != ORTHANT_OK) return NULL;
    lib.freeReplyObject(x->reply);
    x->reply = NULL;
    receive(x);
    if (!x->reply) return NULL;
    if (x->reply->type == REDIS_REPLY_ERROR)
        fail(x, is_passing(x->reply->str) ? ORTHANT_UNAVAILABLE : ORTHANT_IO, x->reply->str);
    else if (x->reply->type == REDIS_REPLY_NIL) fail(x, ORTHANT_NOT_FOUND, "there is no such blob");
    else if (x->reply->type != type) fail(x, ORTHANT_IO, "the server's reply is not of the usual kind");
    return x->status == ORTHANT_OK ? x->reply : NULL;
}

static void connect_to_server(exchange *x) {
    const server *self = x->self;
    x->link =
        lib.redisConnectWithTimeout((const char *)self->host.bytes, self->port, (struct timeval){CONNECT_SECONDS});
    if (!x->link) x->status = ort_no_memory(x->err);
    else if (x->link->err || lib.redisSetTimeout(x->link, (struct timeval){ANSWER_SECONDS}) != REDIS_OK) lose_link(x);
    else fcntl(x->link->fd, F_SETFD, FD_CLOEXEC);
    const char *password = *self->url.password ? self->url.password : getenv("REDISCLI_AUTH");
    if (x->status != ORTHANT_OK || !password) return;
    QUEUE(x, "AUTH %s %s", *self->url.user ? self->url.user : "default", password);
    /* The server's own message may quote the command. */
    if (!next_reply(x, REDIS_REPLY_STATUS) && x->status == ORTHANT_IO)
        ort_store_fail(&self->store, x->status, x->verb, x->key, "the server refused the user or the password", x->err);
}

static exchange begin(ort_store *store, const char *verb, const char *key, ort_error *err) {
    server *self = (server *)store;
    exchange x = {self, (const char *)self->prefix.bytes, verb, key, err, .signals = ort_hold_broken_pipes()};
    if (!(x.link = ort_pool_take(&self->pool))) connect_to_server(&x);
    return x;
}

static void disconnect_idle(server *self) {
    for (redisContext *link; (link = ort_pool_take(&self->pool));) lib.redisFree(link);
}

/* After a failure replies may be left unread, so the connection goes. If it was lost, so probably are the others. */
static ort_status finish(exchange *x) {
    lib.freeReplyObject(x->reply);
    if (x->status != ORTHANT_OK || !ort_pool_keep(&x->self->pool, x->link)) lib.redisFree(x->link);
    if (x->status == ORTHANT_UNAVAILABLE) disconnect_idle(x->self);
    ort_forget_broken_pipes(&x->signals, x->status != ORTHANT_OK);
    return x->status;
}

/* Reads the reply to EXISTS. GETRANGE and STRLEN would treat a missing key as an empty string. */
static void check_exists(exchange *x) {
    const redisReply *reply = next_reply(x, REDIS_REPLY_INTEGER);
    if (reply && !reply->integer) fail(x, ORTHANT_NOT_FOUND, "there is no such blob");
}

static ort_status get_ranges(ort_store *store, const char *key, const ort_range *ranges, size_t count, ort_error *err) {
    exchange x = begin(store, "read", key, err);
    QUEUE(&x, "EXISTS %s%s", x.prefix, key);
    for (const ort_range *range = ranges; range < ranges + count; range++)
        if (range->size)
            QUEUE(&x, "GETRANGE %s%s %" PRIu64 " %" PRIu64, x.prefix, key, range->offset,
                  range->offset + range->size - 1);
    check_exists(&x);
    for (const ort_range *range = ranges; range < ranges + count; range++) {
        const redisReply *reply = range->size ? next_reply(&x, REDIS_REPLY_STRING) : NULL;
        if (reply && reply->len != range->size) x.status = ort_store_cut_short(store, key, err);
        else if (reply) memcpy(range->into, reply->str, reply->len);
    }
    return finish(&x);
}

static ort_status get(ort_store *store, const char *key, ort_buffer *out, ort_error *err) {
    exchange x = begin(store, "read", key, err);
    QUEUE(&x, "GET %s%s", x.prefix, key);
    const redisReply *reply = next_reply(&x, REDIS_REPLY_STRING);
    if (reply && reply->len > ORTHANT_LARGEST_SMALL_BLOB) x.status = ort_store_too_large(store, key, err);
    else if (reply && !ort_buffer_reset(out, reply->len)) x.status = ort_no_memory(err);
    else if (reply) memcpy(out->bytes, reply->str, reply->len);
    return finish(&x);
}

static ort_status get_size(ort_store *store, const char *key, uint64_t *size, ort_error *err) {
    exchange x = begin(store, "read", key, err);
    QUEUE(&x, "EXISTS %s%s", x.prefix, key);
    QUEUE(&x, "STRLEN %s%s", x.prefix, key);
    check_exists(&x);
    if (next_reply(&x, REDIS_REPLY_INTEGER)) *size = (uint64_t)x.reply->integer;
    return finish(&x);
}

static ort_short_text listing_of(uint64_t size) {
    ort_short_text facts;
    snprintf(facts.text, sizeof facts.text, "%" PRIu64 " %" PRIu64, size, ort_wall_milliseconds());
    return facts;
}

/* Ends a MULTI with two commands. */
static void commit(exchange *x) {
    QUEUE(x, "EXEC");
    for (int i = 0; i < 3; i++) next_reply(x, REDIS_REPLY_STATUS);
    const redisReply *replies = next_reply(x, REDIS_REPLY_ARRAY);
    for (size_t i = 0; replies && i < replies->elements; i++)
        if (replies->element[i]->type == REDIS_REPLY_ERROR) fail(x, ORTHANT_IO, replies->element[i]->str);
}

static ort_status put(ort_store *store, const char *key, const ort_part *parts, size_t count, ort_error *err) {
    ort_part_reader reader = ort_parts_read(parts, count);
    size_t size = reader.left;
    if (size > LARGEST_BLOB)
        return ort_store_fail(store, ORTHANT_IO, "write", key, "it is over 512 MiB, the most for one value", err);
    void *whole = malloc(size + 1);
    if (!whole) return ort_no_memory(err);
    ort_parts_take(&reader, whole, size);
    exchange x = begin(store, "write", key, err);
    QUEUE(&x, "MULTI");
    QUEUE(&x, "SET %s%s %b", x.prefix, key, whole, size);
    free(whole);
    QUEUE(&x, "HSET %s %s %s", x.prefix, key, listing_of(size).text);
    commit(&x);
    return finish(&x);
}

/* A server that may evict any key would drop parts of a dataset when it fills. One that will not tell is trusted. */
static ort_status check_keeps_keys(ort_store *store, ort_error *err) {
    exchange x = begin(store, "write", "", err);
    QUEUE(&x, "INFO memory");
    const redisReply *facts = next_reply(&x, REDIS_REPLY_STRING);
    bool evicts = facts && strstr(facts->str, "\nmaxmemory_policy:allkeys") && !strstr(facts->str, "\nmaxmemory:0\r");
    finish(&x);
    if (!evicts) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID,
                    "'%s' is on a server that evicts keys when it is full, which would lose data; set its "
                    "maxmemory-policy to noeviction",
                    store->location);
}

static ort_status swap(ort_store *store, const char *key, ort_part expected, ort_part replacement, ort_error *err) {
    ORTHANT_TRY(check_keeps_keys(store, err));
    exchange x = begin(store, "write", key, err);
    QUEUE(&x, "EVAL %s 2 %s%s %s %b %b %s %s", swap_script, x.prefix, key, x.prefix, expected.bytes, expected.size,
          replacement.bytes, replacement.size, key, listing_of(replacement.size).text);
    if (next_reply(&x, REDIS_REPLY_INTEGER) && !x.reply->integer) x.status = ort_store_conflict(store, err);
    return finish(&x);
}

static bool are_strings(const redisReply *reply) {
    for (size_t i = 0; i < reply->elements; i++)
        if (reply->element[i]->type != REDIS_REPLY_STRING) return false;
    return true;
}

static void list_blobs(exchange *x, ort_key_visitor visit, void *context) {
    QUEUE(x, "HGETALL %s", x->prefix);
    const redisReply *pairs = next_reply(x, REDIS_REPLY_ARRAY);
    for (size_t i = 0, count = pairs && are_strings(pairs) ? pairs->elements : 0; i + 1 < count; i += 2) {
        char *rest;
        ort_listed listed = {pairs->element[i]->str, false, strtoull(pairs->element[i + 1]->str, &rest, 10)};
        listed.written = strtoull(rest, NULL, 10);
        if (!visit(context, &listed)) return;
    }
}

static void list_datasets(exchange *x, ort_key_visitor visit, void *context) {
    size_t skipped = strlen(x->prefix);
    ort_short_text cursor = {"0"};
    do {
        QUEUE(x, "SCAN %s MATCH orthant:*/ COUNT 10000", cursor.text);
        const redisReply *page = next_reply(x, REDIS_REPLY_ARRAY);
        if (!page || page->elements != 2 || !page->element[0]->str || !are_strings(page->element[1])) return;
        snprintf(cursor.text, sizeof cursor.text, "%s", page->element[0]->str);
        for (size_t i = 0; i < page->element[1]->elements; i++) {
            char *name = page->element[1]->element[i]->str;
            char *end = strncmp(name, x->prefix, skipped) == 0 ? strchr(name + skipped, '/') : NULL;
            if (!end || end[1]) continue;
            *end = 0;
            if (!visit(context, &(ort_listed){name + skipped, true})) return;
        }
    } while (strcmp(cursor.text, "0") != 0);
}

static ort_status list(ort_store *store, ort_key_visitor visit, void *context, ort_error *err) {
    exchange x = begin(store, "list", "", err);
    (x.self->is_collection ? list_datasets : list_blobs)(&x, visit, context);
    return finish(&x);
}

static ort_status remove_key(ort_store *store, const char *key, ort_error *err) {
    exchange x = begin(store, "remove", key, err);
    QUEUE(&x, "MULTI");
    QUEUE(&x, "DEL %s%s", x.prefix, key);
    QUEUE(&x, "HDEL %s %s", x.prefix, key);
    commit(&x);
    return finish(&x);
}

static void close_server(ort_store *store) {
    server *self = (server *)store;
    disconnect_idle(self);
    ort_buffer_free(&self->host);
    ort_buffer_free(&self->prefix);
}

static ort_status locate(server *self, ort_error *err) {
    const char *host = self->url.authority, *path = self->url.path;
    if (!*path && !self->is_collection)
        return ort_fail(err, ORTHANT_INVALID, "'%s' must be redis://HOST[:PORT]/NAME", self->store.location);
    bool bracketed = *host == '[';
    size_t size = strcspn(host + bracketed, bracketed ? "]" : ":");
    const char *port = strchr(host + size, ':');
    self->port = port ? (int)strtol(strrchr(port, ':') + 1, NULL, 10) : USUAL_PORT;
    ort_buffer_print(&self->host, "%.*s", (int)size, host + bracketed);
    ort_buffer_print(&self->prefix, "orthant:%s%s", path, *path ? "/" : "");
    return self->host.failed || self->prefix.failed ? ort_no_memory(err) : ORTHANT_OK;
}

ort_status ort_redis_open(const ort_url *url, unsigned flags, ort_store **out, ort_error *err) {
    static const ort_store_calls calls = {get_ranges, get, get_size, put, swap, list, remove_key, close_server};
    ORTHANT_TRY(ort_library_load(&library, err));
    server *self = ort_store_make(sizeof *self, &calls, url->shown);
    if (!self) return ort_no_memory(err);
    self->url = *url;
    self->is_collection = flags & ORTHANT_STORE_COLLECTION;
    self->pool.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return ort_store_opened(&self->store, locate(self, err), out);
}
