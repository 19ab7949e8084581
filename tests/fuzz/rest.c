/* These targets fuzz the REST API's parsers of request bodies, addresses and headers. */
#include "fuzz.h"
#include "web/api/submission.h"
#include "web/http/guard.h"
#include "web/routes.h"

#include <string.h>

FUZZ(rest_bodies,
     "{\"command\": \"hostname\", \"options\": {\"time\": 5, \"hold\": true, \"array\": \"1-9%2\"}}",
     "{\"script\": \"#!sh\\r\\n#SBATCH -c2 --mem=1G\\n\", \"arguments\": [\"a\"], \"environment\": {\"A\": "
     "\"\\u00e9\"}}")
{
    /* A host list may name a file, and no input may be allowed to open a file. */
    if (memchr(text, '/', size) || strcasestr(text, "\\u002f"))
        return;
    struct submit_request message;
    if (submission_read((struct bytes){ text, size }, "/home", arena, &message, err)) {
        assert(text_after(message.script.data, "#!") && *message.submission.spec.work_dir == '/');
        return;
    }
    AUTO_BUFFER struct buffer body = { 0 };
    failure_from_error(err, &body);
    json_auto_t *failure = json_loads(body.data, 0, NULL);
    assert(json_is_string(json_object_get(json_object_get(failure, "error"), "message")));
}

FUZZ(rest_addresses, "/api/v1/jobs?state=r,pd&q=a+b%20c&offset=5&limit=10",
     "/api/v1/jobs/12_%5B1-3%5D/tasks?limit=1", "[::1]:7683", "Bearer rota_00")
{
    guard_allows_host(text, &(string_vector){ 0 });
    guard_allows_origin(text, "localhost");
    guard_is_token(text_or(guard_bearer_token(text), text));
    size_t length = strcspn(text, "?");
    const char *path = arena_copy(arena, text, length);
    struct call call = { .query = text + length + (text[length] == '?') };
    for (size_t i = 0; i < route_count; i++) {
        struct api_call api = { .call = &call, .arena = arena };
        struct page_range range;
        if (!route_has_path(&routes[i], path, arena, &call.subject) ||
            !api_call_read_query(&api, routes[i].parameters, err))
            continue;
        api_call_states(&api, &(uint32_t){ 0 }, err);
        if (call.subject)
            api_call_job(&api, &(struct job_ref){ 0 }, err);
        if (api_call_page_range(&api, 50, &range, err))
            assert(range.first <= range.end && range.end <= 50);
    }
}
