// The arguments of serve, principal, role and audit.
#include <memory>

#include "tarn/base/units.h"
#include "tarn/cli/options.h"

namespace tarn::cli {
namespace {

void AddServe(CLI::App& app, Action& chosen) {
  const auto settings = std::make_shared<server::ServeSettings>();
  CLI::App& command = *app.add_subcommand(
      "serve", "Serve the Iceberg REST catalog, SQL and the API, and run optimizers and pipelines");
  command.callback([&chosen, settings] {
    chosen = [settings](const Environment& env) { return RunServe(env, *settings); };
  });
  const auto number = [&](const char* name, int& value, const char* help, int least, int most) {
    command.add_option(name, value, help)->check(CLI::Range(least, most))->capture_default_str();
  };
  auto& [sign_in, delegation, sql, console_folder] = settings->services;
  command.add_option("--listen", settings->listen, "HOST:PORT")->capture_default_str();
  command
      .add_option("--allow-host", settings->allowed_hosts,
                  "A name by which clients call this server")
      ->take_all();
  command
      .add_option(
          "--peer-url", settings->peer_url,
          "Where other servers on the same PostgreSQL reach this one [its --listen address]")
      ->check([](const std::string& url) {
        return url.starts_with("http://") || url.starts_with("https://")
                   ? ""
                   : "write it like https://HOST:8181";
      })
      ->envname("TARN_PEER_URL");
  auto* certificate = command.add_option("--tls-cert", settings->tls_certificate,
                                         "A PEM file with the certificate chain");
  command.add_option("--tls-key", settings->tls_key, "A PEM file with its key")->needs(certificate);
  certificate->needs("--tls-key");

  command.add_flag("--no-auth", sign_in.is_open,
                   "Make every caller an administrator; only on loopback");
  number("--token-lifetime", sign_in.token_seconds, "Seconds for which a token is good", 1, 86'400);
  auto* issuer = command
                     .add_option("--oidc-issuer", sign_in.oidc.issuer,
                                 "Also take the tokens of this OpenID Connect provider")
                     ->excludes("--no-auth");
  command.add_option("--oidc-audience", sign_in.oidc.audience, "The audience that they must name")
      ->needs(issuer);
  issuer->needs("--oidc-audience");
  command
      .add_option("--oidc-roles-claim", sign_in.oidc.roles_claim,
                  "The claim that lists a caller's roles")
      ->needs(issuer);

  command.add_flag("--no-sts{false}", delegation.uses_sts,
                   "Sign engines' requests, and vend no keys");
  command.add_option("--sts-role", delegation.sts.role,
                     "The ARN of the role that vended keys narrow");
  command.add_option("--sts-endpoint", delegation.sts.endpoint,
                     "The address of STS, if it is not the store's own");
  number("--sts-lifetime", delegation.sts.seconds, "Seconds for which vended keys are good", 900,
         43'200);

  number("--sql-concurrency", sql.running, "Queries that run at once", 1, 1024);
  number("--sql-timeout", sql.seconds, "Seconds that a SQL request may take", 1, 7 * 86'400);
  AddParsed(
      command, "--sql-memory", "Memory for each query [--memory divided by --sql-concurrency]",
      [&sql = settings->services.sql](const std::string& text) { sql.memory = ParseMemory(text); })
      ->type_name("SIZE");
  SchedulerSettings& scheduler = settings->scheduler;
  command.add_flag("--no-maintenance{false}", scheduler.is_enabled,
                   "Schedule no optimizer in this server");
  command
      .add_option("--maintenance-threads", scheduler.budget.threads,
                  "Threads for all scheduled jobs [half of --threads]")
      ->check(CLI::Range(1, 1024));
  AddParsed(command, "--maintenance-memory",
            "Memory for all scheduled jobs [a quarter of --memory]",
            [&scheduler](const std::string& text) { scheduler.budget.memory = ParseMemory(text); })
      ->type_name("SIZE");
  IngestionSettings& ingestion = settings->ingestion;
  command.add_flag("--no-pipelines{false}", ingestion.is_enabled, "Run no pipeline in this server");
  command
      .add_option("--pipeline-threads", ingestion.budget.threads,
                  "Threads that decode and commit for all pipelines [--threads, at least 2]")
      ->check(CLI::Range(1, 1024));
  AddParsed(command, "--pipeline-memory",
            "Memory for all pipelines [a quarter of --memory, at most 1GiB]",
            [&ingestion](const std::string& text) { ingestion.budget.memory = ParseMemory(text); })
      ->type_name("SIZE");
  command
      .add_option("--alert-routes", settings->alerts.routes_file,
                  "A YAML file with the webhooks of the platform and of owners")
      ->type_name("FILE");
  AddParsed(command, "--alert-after", "How long a fault that may pass must last [1m]",
            [&alerts = settings->alerts](const std::string& text) {
              const auto ms = ParseDuration(text);
              if (!ms) throw Invalid("{} is not a duration such as 30s or 5m", text);
              alerts.patience_ms = *ms;
            })
      ->type_name("DURATION");
  command.add_option("--console-dir", console_folder, "Serve the console from this folder")
      ->check(CLI::ExistingDirectory)
      ->envname("TARN_CONSOLE_DIR");
  number("--audit-days", settings->audit_days, "Days for which the audit trail is kept", 1, 36'500);
  number("--report-days", settings->report_days,
         "Days for which optimizer runs and engines' metrics reports are kept", 1, 36'500);
}

void AddAccess(CLI::App& app, Action& chosen) {
  const auto arguments = std::make_shared<AccessArguments>();
  CLI::App* principal =
      app.add_subcommand("principal", "Manage who can sign in to a server")->require_subcommand(1);
  CLI::App* role = app.add_subcommand("role", "Manage roles, which GRANT gives privileges to")
                       ->require_subcommand(1);
  const auto verb = [&](CLI::App* noun, const char* name, const char* help) {
    CLI::App* command = noun->add_subcommand(name, help);
    command->callback([&chosen, arguments, name, run = noun == role ? RunRole : RunPrincipal] {
      arguments->verb = name;
      chosen = [arguments, run](const Environment& env) { return run(env, *arguments); };
    });
    if (command->get_name() != "list")
      command->add_option(noun == role ? "ROLE" : "NAME", arguments->name)->required();
    return command;
  };
  verb(principal, "create", "Create one, and show its secret; oidc:SUBJECT gets none")
      ->add_option("--role", arguments->others, "A role that it has")
      ->allow_extra_args(false)
      ->take_all();
  verb(principal, "list", "List them with their roles");
  verb(principal, "rotate", "Replace its secret, which ends its tokens");
  verb(principal, "delete", "Delete one");
  verb(role, "create", "Create one");
  verb(role, "list", "List them with their grants");
  verb(role, "delete", "Delete one, with its grants");
  for (CLI::App* command : {verb(role, "assign", "Give it to a principal"),
                            verb(role, "unassign", "Take it from a principal")})
    command->add_option("PRINCIPAL", arguments->others)
        ->required()
        ->expected(1)
        ->allow_extra_args(false);
}

void AddAudit(CLI::App& app, Action& chosen) {
  const auto arguments = std::make_shared<AuditArguments>();
  CLI::App& command = *app.add_subcommand("audit", "Show who changed what, newest first");
  command.callback([&chosen, arguments] {
    chosen = [arguments](const Environment& env) { return RunAudit(env, *arguments); };
  });
  command.add_option("TABLE", arguments->table, "Only changes to this one");
  command.add_option("--limit", arguments->page.limit, "How many entries")
      ->check(CLI::Range(1, 10'000))
      ->capture_default_str();
  command.add_option("--before", arguments->page.before, "Only entries older than this id")
      ->check(CLI::PositiveNumber);
}

}  // namespace

void AddServerCommands(CLI::App& app, Action& chosen) {
  AddServe(app, chosen);
  AddAccess(app, chosen);
  AddAudit(app, chosen);
}

}  // namespace tarn::cli
