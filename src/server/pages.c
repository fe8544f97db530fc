#include "server/pages.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "admin/info.h"
#include "base/format.h"
#include "dataset/named.h"
#include "dataset/provenance.h"
#include "store/url.h"

static const char style[] =
    ":root{color-scheme:light dark}body{font:15px/1.5 system-ui,sans-serif;margin:2rem auto;max-width:64rem;"
    "padding:0 1rem}h1{margin:.3rem 0;overflow-wrap:anywhere}table{border-collapse:collapse;width:100%}"
    "th,td{text-align:left;padding:.3rem .8rem .3rem 0;border-bottom:1px solid #8884}"
    ".n{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}";

static void add_escaped(ort_buffer *html, const char *text) {
    for (; text && *text; text++)
        if (strchr("&<>\"'", *text)) ort_buffer_print(html, "&#%d;", *text);
        else ort_buffer_add_byte(html, (uint8_t)*text);
}

static void add_element(ort_buffer *html, const char *tag, const char *text) {
    ort_buffer_print(html, "<%s>", tag);
    add_escaped(html, text);
    ort_buffer_print(html, "</%s>", tag);
}

static void begin_page(ort_reply *reply, const char *title) {
    reply->type = "text/html; charset=utf-8";
    ort_reply_header(reply, "Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'");
    ort_buffer_print(
        &reply->body,
        "<!doctype html>\n<html lang=en><meta name=viewport content='width=device-width'><style>%s</style>", style);
    add_element(&reply->body, "title", title);
}

static void add_size(ort_buffer *html, const ort_dataset *dataset) {
    if (!dataset->is_grid) ort_buffer_print(html, "%" PRIu64 " events", ort_dataset_rows(dataset));
    for (size_t i = 0; i < dataset->dimension_count; i++) {
        ort_buffer_print(html, "%s", i ? ", " : "");
        add_escaped(html, dataset->dimensions[i].name);
        ort_buffer_print(html, "&nbsp;%" PRIu64, dataset->dimensions[i].length);
    }
}

static uint64_t bytes_of(const ort_column *column) {
    uint64_t bytes = 0;
    for (unsigned level = 0; level <= column->depth; level++) bytes += column->streams[level].root.abstract.bytes;
    return bytes;
}

static bool is_shown(const ort_column *column) { return strcmp(column->name, ORTHANT_FILE_COLUMN) != 0; }

typedef struct totals {
    size_t columns;
    uint64_t bytes;
} totals;

static ort_status add_up(ort_dataset *dataset, totals *out, ort_error *err) {
    *out = (totals){0};
    for (size_t i = 0; i < dataset->column_count; i++) {
        const ort_column *column;
        ORTHANT_TRY(ort_dataset_column(dataset, i, &column, err));
        if (is_shown(column)) out->columns++, out->bytes += bytes_of(column);
    }
    return ORTHANT_OK;
}

/* With no `dataset`, it could not be read. */
static void add_dataset_row(ort_buffer *html, const char *name, const ort_dataset *dataset, totals all) {
    ort_buffer_print(html, "<tr><td><a href='");
    ort_url_encode(html, name, "");
    ort_buffer_print(html, "'>");
    add_escaped(html, name);
    ort_buffer_print(html, "</a><td>%s", dataset ? "" : "cannot be read<td><td><td>\n");
    if (!dataset) return;
    add_size(html, dataset);
    ort_buffer_print(html, "<td class=n>%zu<td class=n>%s<td class=n>%" PRIu64 "\n", all.columns,
                     ort_format_bytes(all.bytes).text, dataset->version);
}

static json_t *dataset_json(const char *name, const ort_dataset *dataset, totals all) {
    if (!dataset) return json_pack("{ss}", "name", name);
    return json_pack("{ss ss sI sI}", "name", name, "kind", dataset->is_grid ? "grid" : "events", "version",
                     (json_int_t)dataset->version, "bytes", (json_int_t)all.bytes);
}

static bool has_head(const ort_server_site *site, const char *name) {
    ort_site_key key;
    return ort_site_find(site, name, ORTHANT_HEAD_KEY, &key) &&
           site->store->calls->get_size(site->store, key.text, &(uint64_t){0}, &(ort_error){0}) == ORTHANT_OK;
}

/* One damaged dataset must not hide the others. Those with no head are folders of something else. */
static ort_status add_dataset(const ort_server_site *site, const char *name, json_t *list, ort_buffer *html,
                              ort_error *err) {
    ort_dataset *dataset = NULL;
    totals all = {0};
    ort_status status = ort_site_open_dataset(site, name, &dataset, err);
    if ((status == ORTHANT_NOT_FOUND || status == ORTHANT_INVALID) && !has_head(site, name)) return ORTHANT_OK;
    if (status == ORTHANT_UNAVAILABLE) return status;
    bool is_sound = status == ORTHANT_OK && add_up(dataset, &all, err) == ORTHANT_OK;
    if (list) html->failed |= json_array_append_new(list, dataset_json(name, is_sound ? dataset : NULL, all)) != 0;
    else add_dataset_row(html, name, is_sound ? dataset : NULL, all);
    ort_dataset_close(dataset);
    return ORTHANT_OK;
}

ort_status ort_page_of_site(const ort_server_site *site, bool as_json, ort_reply *reply, ort_error *err) {
    ort_listing names = {0};
    json_t *all = as_json ? json_pack("{s[]}", "datasets") : NULL;
    if (!as_json) {
        begin_page(reply, "Orthant datasets");
        ort_buffer_print(&reply->body, "<h1>Datasets</h1><p><a href='?format=json'>JSON</a><table><tr><th>Name<th>Holds"
                                       "<th class=n>Columns<th class=n>Size<th class=n>Version\n");
    }
    ort_status status = as_json && !all ? ort_no_memory(err) : ort_site_list(site, &names, err);
    for (size_t i = 0; status == ORTHANT_OK && i < names.count; i++)
        status = add_dataset(site, names.items[i].key, json_object_get(all, "datasets"), &reply->body, err);
    if (as_json) reply->type = "application/json", ort_provenance_write(all, &reply->body);
    else ort_buffer_print(&reply->body, "</table>\n");
    json_decref(all);
    ort_listing_free(&names);
    return status;
}

static void add_column_row(ort_buffer *html, const ort_dataset *dataset, const ort_column *column, const char *base) {
    json_t *attributes = json_loads(column->attributes, 0, NULL);
    const char *title = json_string_value(json_object_get(attributes, "title"));
    ort_buffer_print(html, "<tr>");
    add_element(html, "td", column->name);
    ort_buffer_print(html, "<td>");
    add_escaped(html, ort_column_type_text(column->dtype, column->depth).text);
    for (unsigned d = 0; d < column->facts.rank; d++) {
        ort_buffer_print(html, "%s", d ? ", " : " (");
        add_escaped(html, dataset->dimensions[column->facts.dimensions[d]].name);
    }
    ort_buffer_print(html, "%s<td class=n>%s", column->facts.rank ? ")" : "", ort_format_bytes(bytes_of(column)).text);
    add_element(html, "td", json_string_value(json_object_get(attributes, "units")));
    add_element(html, "td", title ? title : json_string_value(json_object_get(attributes, "long_name")));
    ort_buffer_print(html, "<td><a href='%sstripe.npy?column=", base);
    ort_url_encode(html, column->name, "");
    ort_buffer_print(html, "'>.npy</a>\n");
    json_decref(attributes);
}

static ort_status add_abstracts(ort_buffer *html, ort_dataset *dataset, const char *name, bool ends_with_slash,
                                ort_error *err) {
    const ort_named *all;
    size_t count;
    ORTHANT_TRY(ort_named_list(dataset, &all, &count, err));
    if (count) ort_buffer_print(html, "<table><tr><th>Abstract<th>Kind<th>Parts\n");
    for (size_t i = 0; i < count; i++) {
        ort_buffer_print(html, "<tr>");
        add_element(html, "td", all[i].name);
        add_element(html, "td", all[i].kind);
        ort_buffer_print(html, "<td>");
        for (size_t part = 1; part <= all[i].child_count; part++) {
            ort_buffer_print(html, "<a href='%s", ends_with_slash ? "../" : "./");
            ort_url_encode(html, name, "");
            ort_buffer_print(html, "%%23");
            ort_url_encode(html, all[i].name, "");
            ort_buffer_print(html, ".%zu'>%zu</a>\n", part, part);
        }
    }
    if (count) ort_buffer_print(html, "</table>\n");
    return ORTHANT_OK;
}

static ort_status write_info(ort_dataset *dataset, ort_reply *reply, ort_error *err) {
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    if (!file) return ort_no_memory(err);
    ort_status status = ort_info_write(dataset, true, file, err);
    reply->body.failed |= fclose(file) != 0;
    reply->type = "application/json";
    ort_buffer_add(&reply->body, text, size);
    free(text);
    return status;
}

ort_status ort_page_of_dataset(ort_dataset *dataset, const char *name, bool ends_with_slash, bool as_json,
                               ort_reply *reply, ort_error *err) {
    if (as_json) return write_info(dataset, reply, err);
    totals all;
    ORTHANT_TRY(add_up(dataset, &all, err));
    ort_buffer *html = &reply->body, base = {0};
    begin_page(reply, name);
    ort_buffer_print(html, "<a href='%s'>All datasets</a>", ends_with_slash ? "../" : "./");
    add_element(html, "h1", name);
    ort_buffer_print(html, "<p>");
    add_size(html, dataset);
    ort_buffer_print(html,
                     "; %s; version %" PRIu64 ". <a href='?format=json'>JSON</a><table><tr><th>Column<th>Type"
                     "<th class=n>Size<th>Units<th>Title<th>First stripe\n",
                     ort_format_bytes(all.bytes).text, dataset->version);
    ort_url_encode(&base, ends_with_slash ? "." : name, "");
    ort_buffer_print(&base, "/");
    ort_status status = ort_buffer_status(&base, err);
    for (size_t i = 0; status == ORTHANT_OK && i < dataset->column_count; i++) {
        const ort_column *column;
        status = ort_dataset_column(dataset, i, &column, err);
        if (status == ORTHANT_OK && is_shown(column)) add_column_row(html, dataset, column, (const char *)base.bytes);
    }
    ort_buffer_print(html, "</table>\n");
    ort_buffer_free(&base);
    return status == ORTHANT_OK ? add_abstracts(html, dataset, name, ends_with_slash, err) : status;
}
