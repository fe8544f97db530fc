/* Each connection has a thread, so a store that is slow for one request holds up no other. */
#include "server/server.h"

#include <math.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/library.h"
#include "base/limits.h"
#include "base/threads.h"
#include "server/routes.h"
#include "server/sockets.h"

// clang-format off
#define FUNCTIONS(X) \
    X(MHD_start_daemon) X(MHD_stop_daemon) X(MHD_get_connection_info) X(MHD_lookup_connection_value) \
    X(MHD_basic_auth_get_username_password) X(MHD_free) X(MHD_create_response_from_buffer) \
    X(MHD_create_response_from_fd_at_offset64) X(MHD_create_response_from_callback) X(MHD_add_response_header) \
    X(MHD_queue_response) X(MHD_destroy_response)
// clang-format on

static struct { FUNCTIONS(ORTHANT_POINTER_TO) } lib;
static ort_library library = {ORTHANT_MICROHTTPD_SONAME, "serving needs libmicrohttpd",
                              (const char *const[]){FUNCTIONS(ORTHANT_NAME_OF) NULL}, &lib};

enum {
    BLOCK_BYTES = 1 << 20, /* read from a store at once, for one connection */
    SLOWEST_BYTES_A_SECOND = 4 << 10,
    STACK_BYTES = 1 << 20,
    SPARE_FILES = 64,
    WATCH_MICROSECONDS = 100000,
};

typedef struct ort_server {
    const ort_server_options *options;
    ort_router route;
    void *context;
    struct MHD_Daemon *daemon;
    ort_buffer url;
    ort_server_site site;
    ort_deadlines deadlines;
    sem_t turns;
} server;

static const char *header_of(const ort_server_request *request, const char *name) {
    return lib.MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

static const char *parameter_of(const ort_server_request *request, const char *name) {
    return lib.MHD_lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

/* Compares tokens in a time that depends only on the length of `given`, so that timing reveals nothing. */
static bool is_token(const char *token, const char *given) {
    size_t size = strlen(token), given_size = strlen(given);
    volatile unsigned difference = size != given_size;
    for (size_t i = 0; i < given_size; i++) difference |= (uint8_t)(token[i % size] ^ given[i]);
    return !difference;
}

/* A browser can send the token only as a password. */
static bool is_allowed(const server *self, const ort_server_request *request) {
    const char *token = self->options->token, *given = token ? header_of(request, "Authorization") : NULL;
    if (!given) return !token;
    if (!strncasecmp(given, "Bearer ", strlen("Bearer "))) return is_token(token, given + strlen("Bearer "));
    char *password = NULL, *user = lib.MHD_basic_auth_get_username_password(request->connection, &password);
    bool allowed = user && password && is_token(token, password);
    lib.MHD_free(user);
    lib.MHD_free(password);
    return allowed;
}

typedef struct stream {
    const server *self;
    ort_site_key key;
    uint64_t offset, size;
} stream;

static ssize_t read_block(void *context, uint64_t position, char *into, size_t most) {
    const stream *from = context;
    ort_range range = {from->offset + position, ORTHANT_MIN(most, from->size - position), into};
    ort_error err;
    if (ort_store_get_ranges(from->self->site.store, from->key.text, &range, 1, &err) == ORTHANT_OK)
        return (ssize_t)range.size;
    from->self->options->on_failure(err.message);
    return MHD_CONTENT_READER_END_WITH_ERROR;
}

/* The response takes over the reply's body or file. */
static struct MHD_Response *make_response(const server *self, ort_reply *reply) {
    struct MHD_Response *response = NULL;
    if (!reply->is_object) {
        response = lib.MHD_create_response_from_buffer(reply->body.size, reply->body.bytes, MHD_RESPMEM_MUST_FREE);
        if (response) reply->body = (ort_buffer){0};
    } else if (reply->fd >= 0) {
        response = lib.MHD_create_response_from_fd_at_offset64(reply->size, reply->fd, reply->offset);
        if (response) reply->fd = -1;
    } else {
        stream *from = malloc(sizeof *from);
        if (!from) return NULL;
        *from = (stream){self, reply->key, reply->offset, reply->size};
        response = lib.MHD_create_response_from_callback(
            reply->size, ORTHANT_MIN(reply->size + 1, (uint64_t)BLOCK_BYTES), read_block, from, free);
        if (!response) free(from);
    }
    return response;
}

static enum MHD_Result send_reply(const server *self, struct MHD_Connection *connection, ort_reply *reply) {
    const char *audience = self->options->token ? "private" : "public";
    if (reply->is_immutable) ort_reply_header(reply, "Cache-Control", "%s, max-age=31536000, immutable", audience);
    else ort_reply_header(reply, "Cache-Control", "no-store");
    if (self->options->token) ort_reply_header(reply, "Vary", "Authorization");
    ort_reply_header(reply, "Content-Type", "%s", reply->type);
    ort_reply_header(reply, "X-Content-Type-Options", "nosniff");
    struct MHD_Response *response = reply->headers.failed || reply->body.failed ? NULL : make_response(self, reply);
    if (!response) return MHD_NO;
    bool is_whole = true;
    const char *name = (const char *)reply->headers.bytes, *end = name + reply->headers.size;
    for (const char *value; name < end; name = strchr(value, 0) + 1) {
        value = strchr(name, 0) + 1;
        is_whole &= lib.MHD_add_response_header(response, name, value) == MHD_YES;
    }
    enum MHD_Result result = is_whole ? lib.MHD_queue_response(connection, reply->code, response) : MHD_NO;
    lib.MHD_destroy_response(response);
    return result;
}

static void answer(server *self, const ort_server_request *request, ort_reply *reply) {
    if (!is_allowed(self, request)) {
        ort_reply_refuse(reply, MHD_HTTP_UNAUTHORIZED, "this server needs a token");
        ort_reply_header(reply, "WWW-Authenticate", "Bearer realm=\"Orthant\"");
        ort_reply_header(reply, "WWW-Authenticate", "Basic realm=\"Orthant: the password is the token\"");
        return;
    }
    ort_error err;
    ort_status status = self->route(self->context, request, reply, &err);
    if (status == ORTHANT_INVALID) {
        ort_reply_refuse(reply, MHD_HTTP_BAD_REQUEST, err.message);
    } else if (status == ORTHANT_NOT_FOUND) {
        ort_reply_refuse(reply, MHD_HTTP_NOT_FOUND, "not found");
    } else if (status != ORTHANT_OK) {
        self->options->on_failure(err.message);
        bool may_pass = status == ORTHANT_UNAVAILABLE || status == ORTHANT_INTERRUPTED;
        ort_reply_refuse(reply, may_pass ? MHD_HTTP_SERVICE_UNAVAILABLE : MHD_HTTP_INTERNAL_SERVER_ERROR,
                         "the store could not be read; the server's log says why");
    }
}

static void allow_seconds(struct MHD_Connection *connection, double seconds) {
    ort_deadline *deadline =
        lib.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (deadline) deadline->time = ort_seconds() + seconds;
}

/* The library calls once with the headers, and again when the request is complete. A reply to the first call ends the
 * connection, so that a body is never read. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *body, size_t *body_size,
                                  void **state) {
    (void)version, (void)body, (void)body_size;
    server *self = context;
    ort_server_request request = {path, header_of, parameter_of, connection};
    ort_reply reply = {0};
    const char *length = header_of(&request, "Content-Length");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0) {
        ort_reply_refuse(&reply, MHD_HTTP_METHOD_NOT_ALLOWED, "this server is read-only");
        ort_reply_header(&reply, "Allow", "GET, HEAD");
    } else if ((length && strcmp(length, "0") != 0) || header_of(&request, "Transfer-Encoding")) {
        ort_reply_refuse(&reply, MHD_HTTP_CONTENT_TOO_LARGE, "a request may have no body");
    } else if (!*state) {
        *state = self;
        return MHD_YES;
    } else {
        allow_seconds(connection, INFINITY);
        answer(self, &request, &reply);
    }
    allow_seconds(connection,
                  self->options->timeout_seconds + (double)(reply.size + reply.body.size) / SLOWEST_BYTES_A_SECOND);
    enum MHD_Result result = send_reply(self, connection, &reply);
    ort_reply_free(&reply);
    return result;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode how) {
    (void)state, (void)how;
    allow_seconds(connection, ((const server *)context)->options->timeout_seconds);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **deadline,
                          enum MHD_ConnectionNotificationCode event) {
    server *self = context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        ort_deadline_remove(&self->deadlines, *deadline);
        return;
    }
    int fd = lib.MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *deadline = ort_deadline_add(&self->deadlines, fd, ort_seconds() + self->options->timeout_seconds);
}

/* Each connection may need a socket, a folder and a file. */
static unsigned most_connections(void) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    return (unsigned)ORTHANT_MIN((ORTHANT_MAX(files.rlim_cur, (rlim_t)2 * SPARE_FILES) - SPARE_FILES) / 3,
                                 (rlim_t)ORTHANT_MAX_CONNECTIONS);
}

static ort_status start(server *self, ort_error *err) {
    ORTHANT_TRY(ort_library_load(&library, err));
    const ort_server_options *options = self->options;
    int fd;
    ORTHANT_TRY(ort_listen(options->address, options->port, &fd, &self->url, err));
    // clang-format off
    self->daemon = self->url.failed ? NULL : lib.MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, on_request, self,
        MHD_OPTION_LISTEN_SOCKET, fd,
        MHD_OPTION_CONNECTION_LIMIT, most_connections(),
        MHD_OPTION_CONNECTION_TIMEOUT, options->timeout_seconds,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)ORTHANT_MAX_REQUEST_BYTES,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, self,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, self,
        MHD_OPTION_END);
    // clang-format on
    return self->daemon ? ORTHANT_OK : ort_fail(err, ORTHANT_IO, "the HTTP server did not start");
}

static void stop(server *self) {
    if (self->daemon) lib.MHD_stop_daemon(self->daemon);
    ort_buffer_free(&self->url);
}

ort_status ort_server_start(const ort_server_options *options, ort_router route, void *context, ort_server **out,
                            ort_error *err) {
    server *self = malloc(sizeof *self);
    if (!self) return ort_no_memory(err);
    *self = (server){options, route, context, .deadlines = {PTHREAD_MUTEX_INITIALIZER}};
    ort_status status = start(self, err);
    if (status == ORTHANT_OK) *out = self;
    else ort_server_stop(self);
    return status;
}

const char *ort_server_url(const ort_server *self) { return (const char *)self->url.bytes; }

void ort_server_watch(ort_server *self) {
    for (; ort_check_interrupt(&(ort_error){0}) == ORTHANT_OK; usleep(WATCH_MICROSECONDS))
        ort_deadlines_enforce(&self->deadlines);
}

void ort_server_stop(ort_server *self) {
    if (self) stop(self);
    free(self);
}

static ort_status route_in_site(void *context, const ort_server_request *request, ort_reply *reply, ort_error *err) {
    server *self = context;
    return ort_route(&self->site, &self->turns, request, reply, err);
}

ort_status ort_serve(const char *location, const ort_server_options *options, ort_error *err) {
    server self = {options, route_in_site, &self, .deadlines = {PTHREAD_MUTEX_INITIALIZER}};
    sem_init(&self.turns, 0, (unsigned)ort_thread_count(options->threads));
    ort_status status = ort_site_open(&self.site, location, err);
    if (status == ORTHANT_OK) status = start(&self, err);
    if (status == ORTHANT_OK) {
        options->on_listening(ort_server_url(&self));
        ort_server_watch(&self);
    }
    stop(&self);
    ort_store_close(self.site.store);
    sem_destroy(&self.turns);
    return status;
}
