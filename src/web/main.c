/* rota-web, the program behind `rota web`. It serves the dashboard, the API, events and metrics. */
#include "base/number.h"
#include "cli/rota/diagnosis/verbs.h"
#include "web/monitor.h"

#include <signal.h>

enum {
    DEFAULT_DAYS = 7,
    MAX_DAYS = 3660,
};

static const struct option_def options[] = {
    { .name = "listen",
      .arg = "ADDRESS",
      OPTION_SETS(web_settings, listen),
      .help = "HOST, HOST:PORT or :PORT; by default 127.0.0.1:7684, or any free port" },
    { .name = "cert",
      .arg = "FILE",
      OPTION_SETS(web_settings, certificate),
      .help = "serve HTTPS with this chain of certificates, in PEM" },
    { .name = "key", .arg = "FILE", OPTION_SETS(web_settings, key), .help = "and this private key" },
    { .name = "insecure",
      OPTION_SETS(web_settings, insecure),
      .help = "allow plain HTTP on an address other than loopback" },
    { .name = "host",
      .arg = "LIST",
      OPTION_SETS(web_settings, hosts),
      .help = "further names by which browsers reach it, as through a proxy" },
    { .name = "days",
      .arg = "COUNT",
      OPTION_SETS(web_settings, days),
      .help = "how long ended jobs stay in the list; 7 by default" },
    { .name = "no-token",
      OPTION_SETS(web_settings, no_token),
      .help = "print the address with no token, as for a service" },
    { .name = "run-as",
      .arg = "USER",
      OPTION_SETS(web_settings, run_as),
      .help = "as root, whom the process that reads HTTP becomes; nobody by default" },
    { .name = "dir", .arg = "FOLDER", OPTION_SETS(web_settings, dir), .help = "the cluster's folder" },
};

static int serve(struct invocation *cmd)
{
    static const struct verb_usage usage = {
        "Serve the dashboard, REST, events and metrics, and print an address that signs you in.",
        OPTION_TABLE(options)
    };
    struct web_settings settings = { .days = DEFAULT_DAYS };
    struct error err;
    int status;
    if (!verb_parse(cmd, &usage, &settings, &status))
        return status;
    if (!settings.certificate != !settings.key)
        return command_fail(cmd, VERB_MISUSED, "--cert and --key go together; give both");
    settings.days = MIN(settings.days, MAX_DAYS);
    return monitor_run(&settings, cmd->arena, &err) ? 0 : command_fail(cmd, VERB_FAILED, "%s", err.text);
}

int main(int count, char **words)
{
    AUTO_ARENA struct arena arena = { 0 };
    signal(SIGPIPE, SIG_IGN);
    string_vector rest = { .items = (const char **)words + 1, .count = (size_t)MAX(count - 1, 0) };
    return serve(&(struct invocation){ "rota web", rest, &arena });
}
