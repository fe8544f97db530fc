/* A store in an S3 bucket, addressed by path. libcurl signs the requests, and signs a URL as it is written: so keys are
 * percent-encoded here, and a query's parameters are in order and each has its "=". */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "store/object.h"
#include "store/web/aws.h"
#include "store/web/web.h"

enum { PART_BYTES = 16 << 20 };

typedef struct bucket {
    ort_web_store web;
    ort_buffer list_url; /* up to the query */
    ort_buffer prefix;   /* of the keys: "PATH/", or nothing */
    ort_buffer sigv4, token_header;
    atomic_bool honours_conditions; /* as check_conditions has found */
} bucket;

static const char *text_of(const ort_buffer *buffer) { return (const char *)buffer->bytes; }

static ort_status ask(ort_store *store, const char *verb, const char *key, const char *query, ort_http_request request,
                      ort_error *err) {
    ort_status status = ort_web_ask(store, verb, key, query, &request, err);
    ort_buffer_free(&request.reply);
    return status;
}

/* The text of an element that needs no unescaping, or "". */
static const char *find_text(ort_cursor xml, const char *name, ort_buffer *out) {
    ort_cursor found = ort_xml_element(&xml, name);
    out->size = 0;
    ort_buffer_print(out, "%.*s", (int)found.left, found.at);
    return out->failed ? "" : text_of(out);
}

typedef struct upload {
    ort_buffer id; /* encoded */
    ort_buffer query, receipt;
} upload;

static ort_status begin_upload(ort_store *store, const char *key, upload *up, ort_error *err) {
    ort_http_request request = {"POST"};
    ort_status status = ort_web_ask(store, "write", key, "?uploads=", &request, err);
    ort_url_encode(&up->id, find_text(ort_cursor_over(&request.reply), "UploadId", &up->query), "");
    ort_buffer_free(&request.reply);
    ORTHANT_TRY(status);
    if (up->id.size && !up->id.failed) return ORTHANT_OK;
    return ort_store_fail(store, ORTHANT_IO, "write", key, "the server began no upload", err);
}

static const char *query_for(upload *up, unsigned part) {
    up->query.size = 0;
    if (part) ort_buffer_print(&up->query, "?partNumber=%u&uploadId=%s", part, text_of(&up->id));
    else ort_buffer_print(&up->query, "?uploadId=%s", text_of(&up->id));
    return up->query.failed ? NULL : text_of(&up->query);
}

static ort_status upload_parts(ort_store *store, const char *key, ort_part_reader rest, upload *up, ort_error *err) {
    ort_buffer_print(&up->receipt, "<CompleteMultipartUpload>");
    for (unsigned part = 1; rest.left; part++) {
        if (!query_for(up, part)) return ort_no_memory(err);
        ort_http_request request = {"PUT", .body = rest};
        request.body.left = ort_parts_take(&rest, NULL, PART_BYTES);
        ort_status status = ort_web_ask(store, "write", key, text_of(&up->query), &request, err);
        ort_buffer_free(&request.reply);
        ORTHANT_TRY(status);
        ort_buffer_print(&up->receipt, "<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>", part, request.etag);
    }
    ort_buffer_print(&up->receipt, "</CompleteMultipartUpload>");
    return ort_buffer_status(&up->receipt, err);
}

/* S3 may answer 200 at once, and then give its failure in the body. */
static ort_status complete_upload(ort_store *store, const char *key, upload *up, ort_error *err) {
    if (!query_for(up, 0)) return ort_no_memory(err);
    ort_part receipt = {up->receipt.bytes, up->receipt.size};
    ort_http_request request = {"POST", .body = ort_parts_read(&receipt, 1)};
    ort_status status = ort_web_ask(store, "write", key, text_of(&up->query), &request, err);
    ort_cursor xml = ort_cursor_over(&request.reply);
    if (status == ORTHANT_OK && ort_xml_element(&xml, "ETag").failed)
        status = ort_store_fail(store, ORTHANT_UNAVAILABLE, "write", key, "the server did not finish the upload", err);
    ort_buffer_free(&request.reply);
    return status;
}

static ort_status put(ort_store *store, const char *key, const ort_part *parts, size_t count, ort_error *err) {
    ort_part_reader body = ort_parts_read(parts, count);
    if (body.left <= PART_BYTES) return ask(store, "write", key, "", (ort_http_request){"PUT", .body = body}, err);
    upload up = {0};
    ort_status status = begin_upload(store, key, &up, err);
    if (status == ORTHANT_OK) status = upload_parts(store, key, body, &up, err);
    if (status == ORTHANT_OK) status = complete_upload(store, key, &up, err);
    if (status != ORTHANT_OK && up.id.size && query_for(&up, 0))
        ask(store, "remove", key, text_of(&up.query), (ort_http_request){"DELETE"}, &(ort_error){0});
    ort_buffer_free(&up.id);
    ort_buffer_free(&up.query);
    ort_buffer_free(&up.receipt);
    return status;
}

/* A service that ignores the conditions of a PUT would let racing writers overwrite each other's commits. So two PUTs
 * that must be refused are tried on a draft. */
static ort_status check_conditions(ort_store *store, ort_error *err) {
    static const char *const unmet[] = {"If-None-Match: *", "If-Match: \"00000000000000000000000000000000\""};
    ort_key draft;
    ORTHANT_TRY(ort_draft_key(&draft, err));
    ORTHANT_TRY(put(store, draft.text, NULL, 0, err));
    ort_status status = ORTHANT_CONFLICT;
    for (size_t i = 0; i < ORTHANT_COUNT(unmet) && status == ORTHANT_CONFLICT; i++)
        status = ask(store, "write", draft.text, "", (ort_http_request){"PUT", .header = unmet[i]}, err);
    ask(store, "remove", draft.text, "", (ort_http_request){"DELETE"}, &(ort_error){0}); /* or gc will */
    if (status == ORTHANT_CONFLICT) return ORTHANT_OK;
    if (status != ORTHANT_OK) return status;
    return ort_fail(
        err, ORTHANT_INVALID,
        "'%s' is on a service that ignores If-Match or If-None-Match, so racing writers would lose commits; "
        "write the dataset elsewhere, and upload its files with the service's own tool",
        store->location);
}

static ort_status swap(ort_store *store, const char *key, ort_part expected, ort_part replacement, ort_error *err) {
    bucket *self = (bucket *)store;
    if (!self->honours_conditions) ORTHANT_TRY(check_conditions(store, err));
    self->honours_conditions = true;
    ort_http_request current = {0};
    ORTHANT_TRY(
        ort_store_expect(store, ort_web_ask(store, "read", key, "", &current, err), &current.reply, expected, err));
    if (expected.size && !*current.etag)
        return ort_store_fail(store, ORTHANT_IO, "write", key, "the server gave no ETag", err);
    char condition[sizeof current.etag + sizeof "If-Match: "] = "If-None-Match: *";
    if (expected.size) snprintf(condition, sizeof condition, "If-Match: %s", current.etag);
    ort_status status =
        ask(store, "write", key, "",
            (ort_http_request){"PUT", .header = condition, .body = ort_parts_read(&replacement, 1)}, err);
    /* To If-Match on an object that has gone meanwhile, S3 answers 404. */
    return status == ORTHANT_CONFLICT || (status == ORTHANT_NOT_FOUND && expected.size) ? ort_store_conflict(store, err)
                                                                                        : status;
}

typedef struct lister {
    bucket *self;
    ort_key_visitor visit;
    void *context;
    ort_buffer url, token, key, scratch;
    bool done;
} lister;

/* "2025-01-20T14:49:07.123Z". A time that cannot be read is the latest, so that the blob never seems old. */
static uint64_t parse_time(const char *text) {
    struct tm parts = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
    return rest ? (uint64_t)timegm(&parts) * 1000 + (uint64_t)(*rest == '.' ? strtod(rest, NULL) * 1000 : 0)
                : INT64_MAX;
}

static void visit_elements(lister *list, ort_cursor xml, bool folders) {
    size_t skipped = list->self->prefix.size;
    for (ort_cursor item;
         !list->done && !(item = ort_xml_element(&xml, folders ? "CommonPrefixes" : "Contents")).failed;) {
        if (!*find_text(item, folders ? "Prefix" : "Key", &list->key)) continue;
        char *key = (char *)list->key.bytes;
        for (char *plus = key; (plus = strchr(plus, '+'));) *plus = ' ';
        if (!ort_url_decode(key) || strlen(key) <= skipped) continue;
        if (folders) key[strlen(key) - 1] = 0;
        ort_listed listed = {key + skipped, folders, strtoull(find_text(item, "Size", &list->scratch), NULL, 10)};
        listed.written = parse_time(find_text(item, "LastModified", &list->scratch));
        list->done = !list->visit(list->context, &listed);
    }
}

static ort_status list_page(lister *list, ort_error *err) {
    ort_web_store *web = &list->self->web;
    list->url.size = 0;
    ort_buffer_print(&list->url, "%s?%s", text_of(&list->self->list_url),
                     list->token.size ? "continuation-token=" : "");
    if (list->token.size) ort_url_encode(&list->url, text_of(&list->token), "");
    ort_buffer_print(&list->url, "%sdelimiter=%%2F&encoding-type=url&list-type=2&prefix=", list->token.size ? "&" : "");
    ort_url_encode(&list->url, text_of(&list->self->prefix), "");
    ORTHANT_TRY(ort_buffer_status(&list->url, err));
    ort_http_request request = {.url = text_of(&list->url)};
    ort_http_perform(web->client, &request);
    ort_status status = ort_web_judge(&web->store, "list", "", &request, err);
    ort_cursor xml = ort_cursor_over(&request.reply);
    if (status == ORTHANT_OK && !*find_text(xml, "IsTruncated", &list->scratch))
        status = ort_store_fail(&web->store, ORTHANT_IO, "list", "", "the reply is not an S3 listing", err);
    if (status == ORTHANT_OK) {
        visit_elements(list, xml, false);
        visit_elements(list, xml, true);
        list->done |= !*find_text(xml, "NextContinuationToken", &list->token);
    }
    ort_buffer_free(&request.reply);
    return list->token.failed || list->key.failed || list->scratch.failed ? ort_no_memory(err) : status;
}

static ort_status list(ort_store *store, ort_key_visitor visit, void *context, ort_error *err) {
    lister pages = {(bucket *)store, visit, context};
    ort_status status = ORTHANT_OK;
    while (status == ORTHANT_OK && !pages.done) status = list_page(&pages, err);
    ort_buffer_free(&pages.url);
    ort_buffer_free(&pages.token);
    ort_buffer_free(&pages.key);
    ort_buffer_free(&pages.scratch);
    return status;
}

static ort_status remove_key(ort_store *store, const char *key, ort_error *err) {
    ort_status status = ask(store, "remove", key, "", (ort_http_request){"DELETE"}, err);
    return status == ORTHANT_NOT_FOUND ? ORTHANT_OK : status;
}

static void close_bucket(ort_store *store) {
    bucket *self = (bucket *)store;
    ort_web_close(store);
    ort_buffer_free(&self->list_url);
    ort_buffer_free(&self->prefix);
    ort_buffer_free(&self->sigv4);
    ort_buffer_free(&self->token_header);
}

static ort_status connect_to(bucket *self, const ort_url *url, ort_error *err) {
    ort_aws_settings aws;
    ort_url endpoint;
    ORTHANT_TRY(ort_aws_settings_load(&self->web.arena, &aws, err));
    ort_status status = ort_url_parse(aws.endpoint, &self->web.arena, &endpoint, err);
    if (status != ORTHANT_OK) return ort_wrap(err, status, "the S3 endpoint");
    ort_buffer_print(&self->list_url, "%s/%s", endpoint.shown, url->authority);
    ort_buffer_print(&self->prefix, "%s%s", url->path, *url->path ? "/" : "");
    ort_buffer_print(&self->sigv4, "aws:amz:%s:s3", aws.region);
    if (aws.session_token) ort_buffer_print(&self->token_header, "x-amz-security-token: %s", aws.session_token);
    if (self->list_url.failed || self->prefix.failed || self->sigv4.failed || self->token_header.failed)
        return ort_no_memory(err);
    ort_buffer_print(&self->web.base, "%s/", text_of(&self->list_url));
    ort_url_encode(&self->web.base, text_of(&self->prefix), "/");
    ORTHANT_TRY(ort_buffer_status(&self->web.base, err));
    ort_http_identity identity = {aws.key_id,
                                  aws.secret,
                                  text_of(&self->sigv4),
                                  {"x-amz-content-sha256: UNSIGNED-PAYLOAD", text_of(&self->token_header)}};
    if (!aws.key_id) identity = (ort_http_identity){0};
    identity.ca_bundle = aws.ca_bundle;
    self->web.if_denied = aws.key_id ? "; check the AWS credentials and the region" : "; no AWS credentials are set";
    return ort_http_client_open(&identity, &self->web.client, err);
}

ort_status ort_s3_open(const ort_url *url, unsigned flags, ort_store **out, ort_error *err) {
    static const ort_store_calls calls = {ort_web_get_ranges,
                                          ort_web_get,
                                          ort_web_get_size,
                                          put,
                                          swap,
                                          list,
                                          remove_key,
                                          close_bucket,
                                          .start_read = ort_web_start_read};
    (void)flags;
    if (*url->user || *url->password || strchr(url->authority, ':'))
        return ort_fail(err, ORTHANT_INVALID,
                        "give s3://BUCKET/PATH alone; the endpoint and the credentials go in AWS's variables or files");
    bucket *self = ort_store_make(sizeof *self, &calls, url->shown);
    if (!self) return ort_no_memory(err);
    return ort_store_opened(&self->web.store, connect_to(self, url, err), out);
}
