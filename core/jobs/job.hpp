#pragma once

#include "core/config/load.hpp"
#include "core/jobs/connector.hpp"
#include "core/jobs/cron.hpp"
#include "core/jobs/item_origin.hpp"
#include "core/jobs/template.hpp"
#include "core/tasks/setup.hpp"

namespace pastor {

/// Whose items a job takes. `vetted` admits a stranger's only into a contained task, or once a
/// writer has vouched for it.
enum class Authors { vetted, writers, anyone };
constexpr auto names(Authors) { return std::array{"vetted", "writers", "anyone"}; }

/// A job's `[dispatch.pr]`.
struct PullTemplates {
    std::optional<Template> title;
    std::optional<Template> body;
    std::optional<Template> base;
    std::vector<Template> labels;
    std::vector<Template> reviewers;
};

/// One file of `jobs/`.
struct Job {
    std::string name;
    /// The file, as it was read.
    std::string text;
    std::optional<std::string> description;
    bool enabled = true;
    /// Exactly one of these two.
    std::optional<Seconds> every;
    std::optional<Cron> cron;

    std::string connector;
    /// The `[connector]` table without `use`, as JSON.
    std::string connector_config;
    /// The connector, and those of its settings that decide what it finds.
    std::string query;
    Authors authors = Authors::vetted;
    Commenting comment = Commenting::off;
    /// The repo that its items are in, if that is on a forge.
    std::optional<ForgeRepo> forge;
    /// Empty if no comment is to address it.
    std::string mention = kDefaultMention;
    FollowSettings follow;

    /// What is the same for every item.
    Request request;
    /// Names of `Unread`.
    Strings deliver_unread;
    Template prompt;
    std::optional<Template> repo;
    std::optional<Template> branch;
    std::optional<Template> ref;
    std::optional<Template> task_description;
    std::optional<Template> model;
    std::optional<Template> priority;
    PullTemplates pull;
    int max_tasks_per_run = 5;
    Seconds backfill{0};
    bool each_machine = false;

    /// "every 10m", or "0 3 * * * (Europe/Oslo)".
    std::string schedule() const;
    /// Whether a template has `item.comments`, which cost a request for each item.
    bool uses_comments() const;
};

/// Has the last word on a job that reads well; `dispatch` is where to report.
using JobCheck = std::function<void(const Job& job, Table& dispatch)>;

/// Nothing if the file has an error.
std::optional<Job> read_job(const fs::path& file, std::string_view text, const Config& config,
                            const Connectors& connectors, const JobCheck& check,
                            Problems& problems);

/// The file with `enabled` set, and all else as it was.
std::string with_enabled(std::string_view text, bool enabled);

}  // namespace pastor
