#include "abstracts/request.h"

#include <stdlib.h>
#include <string.h>

#include "base/limits.h"

static const ort_abstract_flag *flag_of(const ort_abstract_kind *kind, const char *name) {
    for (const ort_abstract_flag *flag = kind->flags; flag->name; flag++)
        if (strcmp(flag->name, name) == 0) return flag;
    return NULL;
}

const ort_abstract_flag *ort_abstract_flag_named(const char *name) {
    const ort_abstract_flag *flag = NULL;
    for (const ort_abstract_kind *const *kind = ort_abstract_kinds; *kind && !flag; kind++) flag = flag_of(*kind, name);
    return flag;
}

const ort_abstract_kind *ort_abstract_kind_named(const char *name) {
    const ort_abstract_kind *const *kind = ort_abstract_kinds;
    while (*kind && strcmp((*kind)->flags->name, name) != 0) kind++;
    return *kind;
}

static ort_status start(ort_abstract_requests *requests, const char *name, ort_error *err) {
    if (!*name || name[ort_named_name_size(name)] || strlen(name) > ORTHANT_MAX_ABSTRACT_NAME)
        return ort_fail(err, ORTHANT_INVALID,
                        "an abstract's name is a letter or '_' and then those, digits and '-', at most %d in all; "
                        "'%s' is not",
                        ORTHANT_MAX_ABSTRACT_NAME, name);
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

static ort_status add_flag(json_t *options, const char *name, ort_flag_form form, const char *text, ort_error *err) {
    const char *before = json_string_value(json_object_get(options, name));
    if ((form == ORTHANT_FLAG_ALONE) != !text)
        return ort_fail(err, ORTHANT_INVALID, "--%s takes %s value", name, text ? "no" : "a");
    if (before && form == ORTHANT_FLAG_TEXT) return ort_fail(err, ORTHANT_INVALID, "give --%s once", name);
    json_t *value = !text ? json_true() : before ? json_sprintf("%s,%s", before, text) : json_string(text);
    return json_object_set_new(options, name, value) == 0 ? ORTHANT_OK : ort_no_memory(err);
}

ort_status ort_abstract_choose(ort_abstract_requests *requests, const char *option, const char *text, ort_error *err) {
    if (strcmp(option, "abstract") == 0) return start(requests, text ? text : "", err);
    if (!requests->count) return ort_fail(err, ORTHANT_INVALID, "--%s must follow --abstract NAME", option);
    if (text && ort_text_valid_prefix(text, strlen(text)) < strlen(text))
        return ort_fail(err, ORTHANT_INVALID, "the value of --%s is not UTF-8", option);
    ort_abstract_request *last = &requests->items[requests->count - 1];
    const ort_abstract_flag *flag = ort_abstract_flag_named(option);
    if (strcmp(option, "replace") == 0) last->replace = true;
    else if (strcmp(option, "drop") == 0) last->drop = true;
    else if (strcmp(option, "set") == 0 && text) return add_setting(last->options, text, err);
    else if (strcmp(option, "columns") == 0) return add_flag(last->options, option, ORTHANT_FLAG_LIST, text, err);
    else if (flag) return add_flag(last->options, option, flag->form, text, err);
    else return ort_fail(err, ORTHANT_INVALID, "an abstract has no option '%s'", option);
    return ORTHANT_OK;
}

bool ort_abstract_wants(const ort_abstract_requests *requests, const char *option) {
    return strcmp(option, "abstract") == 0 ||
           (requests->count && (ort_abstract_flag_named(option) || strcmp(option, "columns") == 0));
}

void ort_abstract_requests_free(ort_abstract_requests *requests) {
    for (size_t i = 0; i < requests->count; i++) json_decref(requests->items[i].options);
    free(requests->items);
    *requests = (ort_abstract_requests){0};
}

static const char *foreign_option(const ort_abstract_kind *kind, json_t *options) {
    for (void *at = json_object_iter(options); at; at = json_object_iter_next(options, at)) {
        const char *name = json_object_iter_key(at);
        if (!flag_of(kind, name) && strcmp(name, "columns") != 0 && strcmp(name, "set") != 0) return name;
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
        snprintf(choices.message + size, sizeof choices.message - size, "%s--%s", size ? ", " : "",
                 (*kind)->flags->name);
        if (json_object_get(request->options, (*kind)->flags->name) &&
            (!*out || foreign_option(*out, request->options)))
            *out = *kind;
    }
    if (!*out)
        return ort_fail(err, ORTHANT_INVALID, "say what abstract '%s' is to be, with one of %s", request->name,
                        choices.message);
    const char *foreign = foreign_option(*out, request->options);
    return foreign ? ort_fail(err, ORTHANT_INVALID, "--%s does not go with --%s", foreign, (*out)->flags->name)
                   : ORTHANT_OK;
}
