#include "base/json.h"

#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

/* Within one parse, nothing may succeed after a failure: the lexer goes on without the byte that it could not keep. */
static _Thread_local enum { IDLE, PARSING, STARVED } parse_state;

#ifndef ORTHANT_SHARED_JANSSON
enum { RESERVE_BYTES = 1 << 20, ALIGNMENT = 16 };

/* The reserve is a bump allocator, which starts again once all its blocks have been freed. */
static struct {
    pthread_mutex_t lock;
    size_t used, blocks;
} reserve = {PTHREAD_MUTEX_INITIALIZER};
static _Alignas(ALIGNMENT) char reserve_bytes[RESERVE_BYTES];

static void *take_from_reserve(size_t size) {
    void *block = NULL;
    pthread_mutex_lock(&reserve.lock);
    if (size < RESERVE_BYTES - reserve.used) {
        block = reserve_bytes + reserve.used;
        reserve.used += (size / ALIGNMENT + 1) * ALIGNMENT;
        reserve.blocks++;
    }
    pthread_mutex_unlock(&reserve.lock);
    return block;
}

static void *allocate(size_t size) {
    if (parse_state == STARVED) return NULL;
    void *block = malloc(size);
    if (!block && !(block = take_from_reserve(size)) && parse_state == PARSING) parse_state = STARVED;
    return block;
}

static void release(void *block) {
    if ((uintptr_t)block - (uintptr_t)reserve_bytes >= RESERVE_BYTES) {
        free(block);
        return;
    }
    pthread_mutex_lock(&reserve.lock);
    if (!--reserve.blocks) reserve.used = 0;
    pthread_mutex_unlock(&reserve.lock);
}

__attribute__((constructor)) static void install(void) { json_set_alloc_funcs(allocate, release); }
#endif

/* Stands for `stdin` in the library's private Jansson: see cmake/library.cmake. */
FILE *ort_jansson_stdin;

json_t *ort_json_parse(const char *text, size_t size, size_t flags, json_error_t *problem, bool *ran_out) {
    parse_state = PARSING;
    json_t *json = json_loadb(size ? text : "", size, flags, problem);
    *ran_out = parse_state == STARVED;
    parse_state = IDLE;
    if (!*ran_out) return json;
    json_decref(json);
    return NULL;
}

char *ort_json_dump(const json_t *json, size_t flags) {
    size_t size = json_dumpb(json, NULL, 0, flags);
    char *text = size ? calloc(size + 1, 1) : NULL;
    if (text && json_dumpb(json, text, size, flags) == size) return text;
    free(text);
    return NULL;
}
