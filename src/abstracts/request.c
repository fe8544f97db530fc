#include "abstracts/request.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"

const ort_abstract_kind *ort_abstract_kind_named(const char *name) {
    const ort_abstract_kind *const *kind = ort_abstract_kinds;
    while (*kind && strcmp((*kind)->name, name) != 0) kind++;
    return *kind;
}

ort_status ort_abstract_check_name(const char *name, ort_error *err) {
    if (!*name || name[ort_named_name_size(name)] || strlen(name) > ORTHANT_MAX_ABSTRACT_NAME)
        return ort_fail(err, ORTHANT_INVALID,
                        "an abstract's name is a letter or '_' and then those, digits and '-', at most %d in all; "
                        "'%s' is not",
                        ORTHANT_MAX_ABSTRACT_NAME, name);
    return ORTHANT_OK;
}

ort_status ort_abstract_requests_add(ort_abstract_requests *requests, const char *name, ort_error *err) {
    ORTHANT_TRY(ort_abstract_check_name(name, err));
    for (size_t i = 0; i < requests->count; i++)
        if (strcmp(requests->items[i].name, name) == 0)
            return ort_fail(err, ORTHANT_INVALID, "abstract '%s' is named twice", name);
    ort_abstract_request *items = realloc(requests->items, (requests->count + 1) * sizeof *items);
    if (!items) return ort_no_memory(err);
    requests->items = items;
    items[requests->count] = (ort_abstract_request){name, json_object()};
    return items[requests->count++].options ? ORTHANT_OK : ort_no_memory(err);
}

static ort_status add_setting(json_t *options, const char *text, ort_error *err) {
    if (!json_object_get(options, "set")) json_object_set_new(options, "set", json_array());
    return json_array_append_new(json_object_get(options, "set"), json_string(text)) == 0 ? ORTHANT_OK
                                                                                          : ort_no_memory(err);
}

/* A flag is stored as true, and the values of a list are joined with commas. */
static ort_status add_option(json_t *options, ort_given_option given, const ort_option_spec *row, ort_error *err) {
    const char *name = given.name, *text = given.value, *before = json_string_value(json_object_get(options, name));
    if (text && ort_text_valid_prefix(text, strlen(text)) < strlen(text))
        return ort_fail(err, ORTHANT_INVALID, "the value of --%s is not UTF-8", name);
    if (strcmp(name, "set") == 0) return add_setting(options, text, err);
    if (before && row && row->type == ORTHANT_OPTION_TEXT)
        return ort_fail(err, ORTHANT_INVALID, "give --%s once", name);
    json_t *value = !text ? json_true() : before ? json_sprintf("%s,%s", before, text) : json_string(text);
    return json_object_set_new(options, name, value) == 0 ? ORTHANT_OK : ort_no_memory(err);
}

/* Whether an abstract's option is a mistake before any --abstract. A build has some of them for itself. The C API
 * ignores them in a query, since one set of options may serve several calls. */
static bool needs_abstract(const ort_options *options, uint32_t command, const char *name) {
    return command == ORTHANT_FOR_BUILD ? !ort_option_for(command, name) : options->is_for_command;
}

ort_status ort_abstract_requests_fill(ort_abstract_requests *requests, const ort_options *options, uint32_t command,
                                      ort_error *err) {
    for (const ort_given_option *given = options->given; given < options->given + options->given_count; given++) {
        const char *name = given->name;
        const ort_option_spec *row = ort_option_for(ORTHANT_FOR_KINDS, name);
        bool is_stored = row || strcmp(name, "columns") == 0, is_alone = command == ORTHANT_FOR_ABSTRACT;
        ort_abstract_request *last = requests->count ? &requests->items[requests->count - 1] : NULL;
        if (strcmp(name, "abstract") == 0 && !is_alone)
            ORTHANT_TRY(ort_abstract_requests_add(requests, given->value, err));
        else if (!last && is_stored && needs_abstract(options, command, name))
            return ort_fail(err, ORTHANT_INVALID, "--%s must follow --abstract NAME", name);
        else if (!last) continue;
        else if (is_stored ||
                 (strcmp(name, "set") == 0 && (is_alone || (command == ORTHANT_FOR_BUILD && options->is_for_command))))
            ORTHANT_TRY(add_option(last->options, *given, row, err));
        else if (strcmp(name, "replace") == 0) last->replace = command != ORTHANT_FOR_BUILD;
        else if (strcmp(name, "drop") == 0) last->drop = is_alone;
    }
    return ORTHANT_OK;
}

void ort_abstract_requests_free(ort_abstract_requests *requests) {
    for (size_t i = 0; i < requests->count; i++) json_decref(requests->items[i].options);
    free(requests->items);
    *requests = (ort_abstract_requests){0};
}

static const char *foreign_option(const ort_abstract_kind *kind, json_t *options) {
    for (void *at = json_object_iter(options); at; at = json_object_iter_next(options, at)) {
        const char *name = json_object_iter_key(at);
        const ort_option_spec *row = ort_option_for(ORTHANT_FOR_KINDS, name);
        if (row && strcmp(row->kind, kind->name) != 0) return name;
    }
    return NULL;
}

ort_status ort_abstract_request_kind(const ort_abstract_request *request, const ort_abstract_kind **out,
                                     ort_error *err) {
    *out = NULL;
    if (request->drop)
        return json_object_size(request->options) || request->replace
                   ? ort_fail(err, ORTHANT_INVALID, "--drop takes no other options")
                   : ORTHANT_OK;
    ort_error choices = {""};
    for (const ort_abstract_kind *const *kind = ort_abstract_kinds; *kind; kind++) {
        size_t size = strlen(choices.message);
        snprintf(choices.message + size, sizeof choices.message - size, "%s--%s", size ? ", " : "", (*kind)->name);
        if (json_object_get(request->options, (*kind)->name) && (!*out || foreign_option(*out, request->options)))
            *out = *kind;
    }
    if (!*out)
        return ort_fail(err, ORTHANT_INVALID, "say what abstract '%s' is to be, with one of %s", request->name,
                        choices.message);
    const char *foreign = foreign_option(*out, request->options);
    return foreign ? ort_fail(err, ORTHANT_INVALID, "--%s does not go with --%s", foreign, (*out)->name) : ORTHANT_OK;
}
