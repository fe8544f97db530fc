#include "store/web/aws.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "store/url.h"

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static const char *either(const char *first, const char *second) { return first ? first : second; }

static char *trim(char *text) {
    while (isspace((uint8_t)*text)) text++;
    for (char *end = strchr(text, 0); end > text && isspace((uint8_t)end[-1]);) *--end = 0;
    return text;
}

typedef struct section {
    const char *kind, *name; /* "profile " or "services " */
    ort_arena *arena;
    ort_aws_settings settings;
    const char *services; /* the name of the section with this profile's endpoints */
    bool exists;
} section;

static const char **setting_named(section *in, const char *name) {
    ort_aws_settings *settings = &in->settings;
    if (!strcasecmp(name, "services")) return &in->services;
    if (!strcasecmp(name, "endpoint_url")) return &settings->endpoint;
    if (!strcasecmp(name, "region")) return &settings->region;
    if (!strcasecmp(name, "aws_access_key_id")) return &settings->key_id;
    if (!strcasecmp(name, "aws_secret_access_key")) return &settings->secret;
    if (!strcasecmp(name, "aws_session_token")) return &settings->session_token;
    return strcasecmp(name, "ca_bundle") ? NULL : &settings->ca_bundle;
}

/* "[NAME]" in the credentials, and "[KIND NAME]" in the configuration. */
static bool is_start_of(const section *wanted, char *line) {
    line[strcspn(line, "]")] = 0;
    line = trim(line + 1);
    if (!strncmp(line, wanted->kind, strlen(wanted->kind))) line = trim(line + strlen(wanted->kind));
    return strcmp(line, wanted->name) == 0;
}

/* A name without a value, as in "s3 =", opens the indented settings of one service. */
static bool read_lines(FILE *file, section *wanted) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *buffer = NULL;
    size_t capacity = 0;
    bool inside = false, has_memory = true;
    ptrdiff_t other_service = PTRDIFF_MAX; /* the indentation of its name */
    while (has_memory && getline(&buffer, &capacity, file) > 0) {
        char *line = trim(buffer + strspn(buffer, byte_order_mark)), *value = strchr(line, '=');
        if (*line == '[') {
            wanted->exists |= inside = is_start_of(wanted, line);
            other_service = PTRDIFF_MAX;
        } else if (inside && value && !strchr("#;", *line) && line - buffer <= other_service) {
            *value = 0;
            value = trim(value + 1);
            const char **setting = setting_named(wanted, trim(line));
            other_service = *value || setting || !strcasecmp(line, "s3") ? PTRDIFF_MAX : line - buffer;
            if (setting && *value) has_memory = (*setting = ort_arena_text(wanted->arena, value, strlen(value)));
        }
    }
    free(buffer);
    return has_memory;
}

static ort_status read_file(const char *named_by, const char *usual_name, section *wanted, ort_error *err) {
    char usual[PATH_MAX];
    snprintf(usual, sizeof usual, "%s/.aws/%s", either(variable("HOME"), ""), usual_name);
    const char *path = either(variable(named_by), usual);
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOENT ? ORTHANT_OK : ort_fail(err, ORTHANT_IO, "cannot read '%s': %s", path, ort_cause(errno));
    bool has_memory = read_lines(file, wanted);
    fclose(file);
    return has_memory ? ORTHANT_OK : ort_no_memory(err);
}

static ort_status read_profile(ort_arena *arena, ort_aws_settings *out, ort_error *err) {
    section profile = {"profile ", either(variable("AWS_PROFILE"), "default"), arena};
    ORTHANT_TRY(read_file("AWS_CONFIG_FILE", "config", &profile, err));
    ORTHANT_TRY(read_file("AWS_SHARED_CREDENTIALS_FILE", "credentials", &profile, err));
    if (variable("AWS_PROFILE") && !profile.exists)
        return ort_fail(err, ORTHANT_INVALID, "AWS_PROFILE is '%s', and AWS's files have no such profile",
                        profile.name);
    *out = profile.settings;
    if (!profile.services) return ORTHANT_OK;
    section services = {"services ", profile.services, arena};
    ORTHANT_TRY(read_file("AWS_CONFIG_FILE", "config", &services, err));
    if (!services.exists)
        return ort_fail(err, ORTHANT_INVALID, "AWS's configuration has no section [services %s]", services.name);
    out->endpoint = either(services.settings.endpoint, out->endpoint);
    return ORTHANT_OK;
}

/* Builds Amazon's endpoint, but only if the user gave an Amazon region: no default may send a request there. */
static ort_status form_amazon_endpoint(ort_arena *arena, ort_aws_settings *settings, ort_error *err) {
    regex_t form;
    if (regcomp(&form, "^[a-z]{2}(-gov)?-[a-z]{1,20}-[0-9]{1,3}$", REG_EXTENDED | REG_NOSUB)) return ort_no_memory(err);
    bool is_amazon = settings->region && regexec(&form, settings->region, 0, NULL, 0) == 0;
    regfree(&form);
    if (!is_amazon)
        return ort_fail(err, ORTHANT_INVALID,
                        "s3:// needs the service's address: set AWS_ENDPOINT_URL, or for Amazon set AWS_REGION to the "
                        "bucket's region, such as eu-west-1");
    char url[128];
    int size = snprintf(url, sizeof url, "https://s3.%s.amazonaws.com%s", settings->region,
                        strncmp(settings->region, "cn-", strlen("cn-")) == 0 ? ".cn" : "");
    return (settings->endpoint = ort_arena_text(arena, url, (size_t)size)) ? ORTHANT_OK : ort_no_memory(err);
}

static ort_status check(const ort_aws_settings *settings, ort_error *err) {
    if (!settings->key_id != !settings->secret)
        return ort_fail(err, ORTHANT_INVALID, "S3 needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
    const char *in_headers[] = {settings->region, settings->key_id, settings->session_token};
    for (size_t i = 0; i < ORTHANT_COUNT(in_headers); i++)
        if (in_headers[i] && !ort_is_token(in_headers[i]))
            return ort_fail(err, ORTHANT_INVALID,
                            "the AWS region, key id and session token may hold only visible ASCII characters");
    return ORTHANT_OK;
}

ort_status ort_aws_settings_load(ort_arena *arena, ort_aws_settings *out, ort_error *err) {
    ORTHANT_TRY(read_profile(arena, out, err));
    if (variable("AWS_ACCESS_KEY_ID") || variable("AWS_SECRET_ACCESS_KEY")) {
        out->key_id = variable("AWS_ACCESS_KEY_ID");
        out->secret = variable("AWS_SECRET_ACCESS_KEY");
        out->session_token = variable("AWS_SESSION_TOKEN");
    }
    out->endpoint = either(either(variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL")), out->endpoint);
    out->region = either(either(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION")), out->region);
    if (!out->endpoint) ORTHANT_TRY(form_amazon_endpoint(arena, out, err));
    out->region = either(out->region, "us-east-1");
    out->ca_bundle = either(variable("AWS_CA_BUNDLE"), out->ca_bundle);
    return check(out, err);
}
