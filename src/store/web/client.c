#include "store/web/client.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/background.h"
#include "base/caller.h"
#include "base/library.h"
#include "base/threads.h"
#include "store/broken_pipes.h"
#include "store/web/connections.h"

// clang-format off
#define FUNCTIONS(X) \
    X(curl_global_init) X(curl_easy_init) X(curl_easy_setopt) X(curl_easy_getinfo) X(curl_easy_header) \
    X(curl_easy_strerror) X(curl_easy_cleanup) X(curl_slist_append) X(curl_slist_free_all) \
    X(curl_multi_init) X(curl_multi_setopt) X(curl_multi_add_handle) X(curl_multi_remove_handle) \
    X(curl_multi_perform) X(curl_multi_poll) X(curl_multi_wakeup) X(curl_multi_info_read) X(curl_multi_cleanup) \
    X(curl_multi_strerror)
// clang-format on

static struct { FUNCTIONS(ORTHANT_POINTER_TO) } lib;
static ort_library library = {ORTHANT_CURL_SONAME, "http:// and s3:// datasets need libcurl",
                              (const char *const[]){FUNCTIONS(ORTHANT_NAME_OF) NULL}, &lib};

enum {
    MOST_IN_FLIGHT = 256,
    MOST_BYTES_IN_FLIGHT = 64 << 20, /* half of what is hinted: replies share the line, and so end together */
    LARGEST_REPLY = 16 << 20,
    RECEIVE_BYTES = 256 << 10,
    CONNECT_SECONDS = 10,
    SILENT_SECONDS = 30,
    NEAR_CONNECT_SECONDS = 2,
    NEAR_SILENT_SECONDS = 5,
    INTERRUPT_CHECK_MILLISECONDS = 100,
};

struct ort_http_client {
    ort_http_identity identity;
    CURLM *multi; /* the thread replaces it, with the lock */
    ort_background thread;
    pthread_mutex_t lock;
    pthread_cond_t answered;
    ort_http_request *first, *last; /* queued */
    atomic_bool closing;
    /* The thread's own. */
    ort_http_request *flying;
    size_t flying_count;
    uint64_t flying_bytes;
    ort_connections connections;
    bool was_asked_for_secret;
};

static size_t receive(const char *bytes, size_t one, size_t size, void *context) {
    (void)one;
    ort_http_request *request = context;
    lib.curl_easy_getinfo(request->transfer, CURLINFO_RESPONSE_CODE, &request->code);
    if (!request->range.size || request->code / 100 != 2) {
        if (request->reply.size + size > LARGEST_REPLY) return 0;
        ort_buffer_add(&request->reply, bytes, size);
        return request->reply.failed ? 0 : size;
    }
    size_t skipped = request->code == 200 ? ORTHANT_MIN(size, request->range.offset - request->passed) : 0;
    size_t taken = ORTHANT_MIN(size - skipped, request->range.size - request->received);
    memcpy((char *)request->range.into + request->received, bytes + skipped, taken);
    request->passed += skipped;
    request->received += taken;
    return skipped + taken;
}

static size_t send_body(char *into, size_t one, size_t most, void *request) {
    return ort_parts_take(&((ort_http_request *)request)->unsent, into, one * most);
}

/* libcurl sends a body again if the connection that it reused turns out to be closed. */
static int seek_in_body(void *context, curl_off_t offset, int origin) {
    ort_http_request *request = context;
    if (origin != SEEK_SET) return CURL_SEEKFUNC_CANTSEEK;
    request->unsent = request->body;
    ort_parts_take(&request->unsent, NULL, (size_t)offset);
    return CURL_SEEKFUNC_OK;
}

static bool add_header(ort_http_request *request, const char *header) {
    struct curl_slist *longer = header ? lib.curl_slist_append(request->headers, header) : NULL;
    if (longer) request->headers = longer;
    return longer || !header;
}

static bool is_method(const ort_http_request *request, const char *method) {
    return request->method && strcmp(request->method, method) == 0;
}

#define SET(option, value) \
    (refusal = refusal ? refusal : lib.curl_easy_setopt(request->transfer, CURLOPT_##option, value))

/* Every option must take: a libcurl that cannot sign, for one, would send the secret as a plain password. */
static CURLcode describe(const ort_http_identity *identity, ort_http_request *request) {
    CURLcode refusal = CURLE_OK;
    SET(URL, request->url);
    SET(PROTOCOLS_STR, "http,https");
    SET(PRIVATE, request);
    SET(NOSIGNAL, 1L);
    SET(USERAGENT, "orthant/" ORTHANT_VERSION);
    SET(HTTPHEADER, request->headers);
    SET(CONNECTTIMEOUT, (long)(identity->is_near ? NEAR_CONNECT_SECONDS : CONNECT_SECONDS));
    SET(LOW_SPEED_LIMIT, 1L);
    SET(LOW_SPEED_TIME, (long)(identity->is_near ? NEAR_SILENT_SECONDS : SILENT_SECONDS));
    if (identity->is_near) SET(PROXY, "");
    SET(FOLLOWLOCATION, (long)identity->follows_redirects);
    SET(MAXREDIRS, 5L);
    SET(USERNAME, identity->user);
    SET(PASSWORD, identity->password);
    if (identity->sigv4) SET(AWS_SIGV4, identity->sigv4);
    SET(PATH_AS_IS, (long)!identity->follows_redirects); /* in a key, ".." is only a name */
    if (identity->ca_bundle && *identity->ca_bundle) SET(CAINFO, identity->ca_bundle);
    SET(WRITEFUNCTION, receive);
    SET(WRITEDATA, request);
    if (request->range.size > RECEIVE_BYTES) SET(BUFFERSIZE, (long)RECEIVE_BYTES);
    if (request->range.size) {
        char range[48];
        snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, request->range.offset,
                 request->range.offset + request->range.size - 1);
        SET(RANGE, range);
    }
    SET(NOBODY, (long)is_method(request, "HEAD"));
    SET(CUSTOMREQUEST, request->method);
    if (!is_method(request, "PUT") && !is_method(request, "POST")) return refusal;
    request->unsent = request->body;
    SET(UPLOAD, 1L);
    SET(EXPECT_100_TIMEOUT_MS, 0L); /* waiting for "100 Continue" would add a round trip */
    SET(INFILESIZE_LARGE, (curl_off_t)request->body.left);
    SET(READFUNCTION, send_body);
    SET(READDATA, request);
    SET(SEEKFUNCTION, seek_in_body);
    SET(SEEKDATA, request);
    return refusal;
}

static void end_transfer(ort_http_client *client, ort_http_request *request) {
    ort_http_request **link = &client->flying;
    while (*link != request) link = &(*link)->next;
    *link = request->next;
    client->flying_count--;
    client->flying_bytes -= request->range.size;
    lib.curl_multi_remove_handle(client->multi, request->transfer);
    lib.curl_easy_cleanup(request->transfer);
    lib.curl_slist_free_all(request->headers);
    request->transfer = request->headers = NULL;
}

static void land(ort_http_client *client, ort_http_request *request, ort_status status, const char *problem) {
    end_transfer(client, request);
    request->status = status;
    request->problem = problem;
    if (request->done) {
        request->done(request);
        return;
    }
    pthread_mutex_lock(&client->lock);
    request->finished = true;
    pthread_cond_broadcast(&client->answered);
    pthread_mutex_unlock(&client->lock);
}

static void launch(ort_http_client *client, ort_http_request *request) {
    request->next = client->flying;
    client->flying = request;
    client->flying_count++;
    client->flying_bytes += request->range.size;
    request->has_secret = client->was_asked_for_secret;
    bool ready = add_header(request, request->has_secret ? client->identity.header_if_asked : NULL) &&
                 add_header(request, request->header) && add_header(request, request->second_header) &&
                 add_header(request, client->identity.headers[0]) && add_header(request, client->identity.headers[1]) &&
                 (request->transfer = lib.curl_easy_init());
    CURLcode code = ready ? describe(&client->identity, request) : CURLE_OUT_OF_MEMORY;
    if (!code && lib.curl_multi_add_handle(client->multi, request->transfer) != CURLM_OK) code = CURLE_OUT_OF_MEMORY;
    if (code)
        land(client, request, code == CURLE_OUT_OF_MEMORY ? ORTHANT_NO_MEMORY : ORTHANT_IO,
             lib.curl_easy_strerror(code));
}

static bool is_lasting(CURLcode code) {
    return code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE || code == CURLE_URL_MALFORMAT ||
           code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_TOO_MANY_REDIRECTS || code == CURLE_WRITE_ERROR;
}

static void copy_header(CURL *transfer, const char *name, char *value, size_t room) {
    struct curl_header *header;
    if (lib.curl_easy_header(transfer, name, 0, CURLH_HEADER, -1, &header) == CURLHE_OK)
        snprintf(value, room, "%s", header->value);
}

static void take_answer(ort_http_client *client, CURL *transfer, CURLcode code) {
    ort_http_request *request;
    lib.curl_easy_getinfo(transfer, CURLINFO_PRIVATE, &request);
    lib.curl_easy_getinfo(transfer, CURLINFO_RESPONSE_CODE, &request->code);
    if (request->code == 401 && client->identity.header_if_asked && !request->has_secret) {
        client->was_asked_for_secret = true;
        request->reply.size = 0;
        end_transfer(client, request);
        launch(client, request);
        return;
    }
    lib.curl_easy_getinfo(transfer, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &request->length);
    copy_header(transfer, "ETag", request->etag, sizeof request->etag);
    if (request->code / 100 != 2)
        copy_header(transfer, "x-amz-bucket-region", request->bucket_region, sizeof request->bucket_region);
    for (ort_http_answer *answer = request->answers; answer && answer->name; answer++)
        copy_header(transfer, answer->name, answer->value, sizeof answer->value);
    if (request->reply.failed) code = CURLE_OUT_OF_MEMORY;
    bool complete = code == CURLE_OK || (request->range.size && request->received == request->range.size);
    land(client, request,
         complete                      ? ORTHANT_OK
         : code == CURLE_OUT_OF_MEMORY ? ORTHANT_NO_MEMORY
         : is_lasting(code)            ? ORTHANT_IO
                                       : ORTHANT_UNAVAILABLE,
         code == CURLE_WRITE_ERROR ? "the reply is too large" : lib.curl_easy_strerror(code));
}

/* Takes the next queued request if the limits allow. One that a thread is waiting for is always allowed. */
static ort_http_request *next_to_launch(ort_http_client *client) {
    pthread_mutex_lock(&client->lock);
    bool is_wanted = client->first;
    pthread_mutex_unlock(&client->lock);
    if (!is_wanted) return NULL;
    bool has_room = client->flying_count < MOST_IN_FLIGHT && client->flying_bytes < MOST_BYTES_IN_FLIGHT &&
                    ort_connections_reserve(&client->connections, (unsigned)client->flying_count + 1);
    pthread_mutex_lock(&client->lock);
    ort_http_request *request = client->first && (has_room || !client->first->done) ? client->first : NULL;
    if (request) client->first = request->next;
    pthread_mutex_unlock(&client->lock);
    return request;
}

/* Cancels the requests in flight. Unless closing, DELETEs go on, so that an interrupted writer can clean up. */
static void cancel(ort_http_client *client, bool closing) {
    for (ort_http_request *request = client->flying, *next; request; request = next) {
        next = request->next;
        if (closing || !is_method(request, "DELETE")) land(client, request, ORTHANT_INTERRUPTED, "interrupted");
    }
}

static CURLM *make_multi(void) {
    CURLM *multi = lib.curl_multi_init();
    lib.curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)2 * MOST_IN_FLIGHT);
    return multi;
}

static void wake(void *context) {
    ort_http_client *client = context;
    pthread_mutex_lock(&client->lock);
    lib.curl_multi_wakeup(client->multi);
    pthread_mutex_unlock(&client->lock);
}

/* libcurl closes its idle connections only with the handle that holds them. */
static void close_idle_connections(ort_http_client *client) {
    CURLM *fresh = make_multi(), *old = client->multi;
    if (!fresh) return;
    pthread_mutex_lock(&client->lock);
    client->multi = fresh;
    pthread_mutex_unlock(&client->lock);
    lib.curl_multi_cleanup(old);
    ort_connections_release(&client->connections);
}

static ort_status run(void *context, ort_error *err) {
    ort_http_client *client = context;
    ort_caller_swap(NULL); /* this thread outlives the call that opened the store */
    ort_hold_broken_pipes();
    for (;;) {
        if (!client->flying && client->connections.is_asked_to_close) close_idle_connections(client);
        bool closing = client->closing;
        for (ort_http_request *request; (request = next_to_launch(client));) launch(client, request);
        if (closing && !client->flying) return ORTHANT_OK;
        size_t before = client->flying_count;
        if (closing || ort_check_interrupt(err) != ORTHANT_OK) cancel(client, closing);
        int count;
        CURLMcode failure = lib.curl_multi_perform(client->multi, &count);
        for (const CURLMsg *message; (message = lib.curl_multi_info_read(client->multi, &count));)
            take_answer(client, message->easy_handle, message->data.result);
        if (!failure && client->flying_count == before)
            failure =
                lib.curl_multi_poll(client->multi, NULL, 0, before ? INTERRUPT_CHECK_MILLISECONDS : INT32_MAX, NULL);
        /* After such a failure no transfer's state is known. */
        while (failure && client->flying)
            land(client, client->flying, failure == CURLM_OUT_OF_MEMORY ? ORTHANT_NO_MEMORY : ORTHANT_IO,
                 lib.curl_multi_strerror(failure));
    }
}

static void enqueue(ort_http_client *client, ort_http_request *request) {
    pthread_mutex_lock(&client->lock);
    request->next = request->done ? NULL : client->first;
    if (client->first && request->done) client->last->next = request;
    else client->first = request;
    if (!request->next) client->last = request;
    pthread_mutex_unlock(&client->lock);
    wake(client);
}

void ort_http_start(ort_http_client *client, ort_http_request *request) { enqueue(client, request); }

void ort_http_perform(ort_http_client *client, ort_http_request *request) {
    request->done = NULL;
    enqueue(client, request);
    pthread_mutex_lock(&client->lock);
    while (!request->finished) pthread_cond_wait(&client->answered, &client->lock);
    pthread_mutex_unlock(&client->lock);
}

static CURLcode start_failure;

static void start_library(void) { start_failure = lib.curl_global_init(CURL_GLOBAL_DEFAULT); }

ort_status ort_http_client_open(const ort_http_identity *identity, ort_http_client **out, ort_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ORTHANT_TRY(ort_library_load(&library, err));
    pthread_once(&once, start_library);
    if (start_failure)
        return ort_fail(err, ORTHANT_IO, "cannot start libcurl: %s", lib.curl_easy_strerror(start_failure));
    ort_http_client *client = malloc(sizeof *client);
    if (!client) return ort_no_memory(err);
    *client = (ort_http_client){*identity, make_multi(), .lock = PTHREAD_MUTEX_INITIALIZER,
                                .answered = PTHREAD_COND_INITIALIZER, .connections = {wake, client}};
    ort_status status = client->multi ? ort_background_start(&client->thread, run, client, err) : ort_no_memory(err);
    if (status == ORTHANT_OK) *out = client;
    else ort_http_client_close(client);
    return status;
}

void ort_http_client_close(ort_http_client *client) {
    if (!client) return;
    client->closing = true;
    wake(client);
    ort_background_abandon(&client->thread);
    ort_connections_release(&client->connections);
    sigset_t signals = ort_hold_broken_pipes();
    lib.curl_multi_cleanup(client->multi);
    ort_forget_broken_pipes(&signals, true);
    free(client);
}
