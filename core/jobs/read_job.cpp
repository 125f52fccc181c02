#include "core/base/json.hpp"
#include "core/config/sections.hpp"
#include "core/jobs/job.hpp"
#include "core/jobs/read_delivery.hpp"

namespace pastor {
namespace {

void read_schedule(Table& file, Job& job) {
    job.every = file.duration("every");
    const auto cron = file.text("cron");
    const auto zone = file.text("timezone");
    if (file.has("every") == file.has("cron")) {
        file.error("cron", "a job needs exactly one schedule",
                   R"(write every = "10m", or cron = "0 3 * * *")");
    }
    if (zone && !cron) {
        file.warning("timezone", "has no effect without `cron`", "remove it");
    }
    try {
        job.cron = cron ? std::optional(Cron(*cron, zone.value_or(""))) : std::nullopt;
    } catch (const Error& flaw) {
        const bool of_zone = flaw.code() == "unknown_timezone";
        file.error(
            of_zone ? "timezone" : "cron", flaw.what(),
            of_zone ? R"(write a name such as timezone = "Europe/Stockholm")"
                    : R"(write minute, hour, day, month and weekday, such as "30 2 * * mon-fri")");
    }
}

void read_connector(Table& table, const Connectors& connectors, Job& job) {
    if (!table.has("use")) {
        return table.error("", "names no connector",
                           R"(add use = "github-issues", or use = "clock")");
    }
    job.connector = table.one_of("use", "connector", keys_of(connectors)).value_or("");
    Json config = table.json();
    config.erase("use");
    job.connector_config = json_line(config);
    config.erase("authors");
    config.erase("comment");
    config.erase("mention");
    job.query = job.connector + json_line(config);
    if (job.connector.empty()) {
        return;
    }
    const Connector& connector = connectors.at(job.connector);
    if (!connector.source) {
        table.error("use", connector.id + " finds no items",
                    "choose one that has a [connector] table");
    }
    for (const auto& [key, declared] : connector.config) {
        if (declared.required && !table.has(key)) {
            table.error(
                key, "is required by " + connector.id,
                declared.description.empty() ? "add it" : "add it: " + declared.description);
        }
    }
    if (connector.check) {
        if (connector.config.contains("authors")) {
            job.authors = table.choice<Authors>("authors").value_or(job.authors);
        }
        if (connector.comment) {
            job.comment = table.choice<Commenting>("comment").value_or(job.comment);
        }
        if (lists_a_forge(connector.id)) {
            job.forge = forge_repo_in(job.connector_config);
            job.mention = trim(table.text("mention").value_or(job.mention));
        }
        connector.check(table);
        // A mistyped `label` or `authors` would let in more than was meant.
        table.finish();
    }
}

void read_place(Table& table, const Config& config, Job& job) {
    job.request.flock = table.one_of("flock", "flock", names_of(config.flocks));
    job.request.machine = table.one_of("machine", "machine", names_of(config.machines));
    job.request.tags = table.texts("tags").value_or(Strings{});
    job.each_machine = table.flag("each_machine").value_or(false);

    job.repo = read_template(table, "repo", true);
    if (job.repo && config.repos.contains(job.repo->source())) {
        job.repo = Template(config.repo(job.repo->source()).path, true);
    }
    if (const std::string start = job.repo ? job.repo->parts()[0].text : "/";
        !start.starts_with('/') && !start.starts_with("~/") && job.repo->source() != "~" &&
        !(is_repo_address(start) && std::count(start.begin(), start.end(), '/') > 2)) {
        table.error("repo", "must begin with /, ~/ or https://HOST/",
                    "write the path as it is on the machine, an address to clone, or the name of a "
                    "[repos.NAME]");
    }
    job.branch = read_template(table, "branch", true);
    if (job.branch) {
        for (const auto& [text, variable] : job.branch->parts()) {
            if (contains(text, '/')) {
                break;
            }
            if (is_item_variable(variable)) {
                table.error("branch", "lets an item choose the branch's first part",
                            R"(begin with your own, as in "pastor/{{ item.key }}")");
                break;
            }
        }
    }
}

void read_workspace(Table& table, Job& job) {
    job.ref = read_template(table, "ref", false);
    auto& isolation = job.request.layer.isolation;
    if (table.flag("worktree").value_or(false)) {
        isolation = std::max(Isolation::worktree, isolation.value_or(Isolation::none));
    }
    read_delivery(table, job);
    for (const char* key : {"worktree", "ref", "deliver"}) {
        if (!job.repo && table.has(key) && member(table.json(), key) != false) {
            table.error(key, "needs a repo", "add repo = \"…\"");
        }
    }
}

void read_dispatch(Table& table, const Config& config, Job& job) {
    if (!table.has("prompt")) {
        table.error("prompt", "is required", "add prompt = \"…\"");
    }
    job.prompt = read_template(table, "prompt", true).value_or(Template());
    job.task_description = read_template(table, "description", false);
    job.model = read_template(table, "model", false);
    job.priority = read_template(table, "priority", false);
    if (job.model && job.model->is_constant() && !job.model->source().empty()) {
        table.one_of("model", "model", keys_of(config.models));
    }
    if (job.priority && job.priority->is_constant() && !job.priority->source().empty()) {
        table.choice<Priority>("priority");
    }
    job.request.origin = "job " + job.name;
    job.request.layer = read_job_layer(table, config);
    job.max_tasks_per_run = table.number("max_tasks_per_run", 1).value_or(config.max_tasks_per_run);
    job.backfill = table.duration("backfill", Table::Zero::as_number).value_or(job.backfill);
    read_place(table, config, job);
    read_workspace(table, job);
    table.belong({"title", "body", "base", "ready", "labels", "reviewers"}, "under [dispatch.pr]");
    table.belong({"label", "authors", "comment", "mention"}, "under [connector]");
    table.unused({"preempt", "no_fetch", "workdir_set", "workdir_bundles"}, kNotSupported);
    table.finish();
}

}  // namespace

std::string Job::schedule() const {
    return cron ? fmt::format("{} ({})", cron->expression(), cron->zone())
                : "every " + format_duration(every.value());
}

bool Job::uses_comments() const {
    const auto has_them = [](const std::optional<Template>& source) {
        return source &&
               std::any_of(source->parts().begin(), source->parts().end(),
                           [](const auto& part) { return part.variable == "item.comments"; });
    };
    return has_them(prompt) || has_them(pull.body);
}

std::optional<Job> read_job(const fs::path& file, std::string_view text, const Config& config,
                            const Connectors& connectors, const JobCheck& check,
                            Problems& problems) {
    auto table = Table::parse(file, text, problems);
    if (!table) {
        return std::nullopt;
    }
    Job job;
    job.name = file.stem();
    job.text = text;
    check_name(*table, "", job.name, false);
    if (job.name == "run") {
        table->error("", "the name \"run\" belongs to tasks that people start", "rename the file");
    }
    if (table->text("name").value_or(job.name) != job.name) {
        table->error("name", "differs from the file's name", "remove it");
    }
    job.description = table->text("description");
    job.enabled = table->flag("enabled").value_or(true);
    read_schedule(*table, job);

    auto connector = table->table("connector");
    auto dispatch = table->table("dispatch");
    if (connector) {
        read_connector(*connector, connectors, job);
    } else {
        table->error("", "has no [connector]", "add one, with use = \"…\"");
    }
    if (dispatch) {
        read_dispatch(*dispatch, config, job);
        table->belong(dispatch->asked(), "under [dispatch]");
    } else {
        table->error("", "has no [dispatch]", "add one, with prompt = \"…\"");
    }
    table->finish();
    if (first_error(problems) == nullptr) {
        check(job, *dispatch);
    }
    return first_error(problems) == nullptr ? std::optional(std::move(job)) : std::nullopt;
}

}  // namespace pastor
