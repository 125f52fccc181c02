#pragma once

#include "core/base/json.hpp"
#include "head/api/identity.hpp"
#include "head/api/screens.hpp"
#include "head/config/live_config.hpp"
#include "head/jobs/jobs.hpp"
#include "head/views/tasks.hpp"

namespace pastor {

/// How many records go into one message.
constexpr int kPage = 200;

/// Gives the next message of a long answer, or nothing while there is none to give. The message
/// that has "ok" is the last. `expired` says that the call's patience has run out.
using Feed = std::function<std::optional<Json>(bool expired)>;

/// One request being answered, inside a turn of the ledger.
struct Call {
    const Json& request;
    Ledger& ledger;
    const LiveConfig& config;
    Jobs& jobs;
    /// False when no head is running, and this answer comes from the database alone.
    bool online;
    ClientIdentity visitor;
    /// Null for a task's question.
    Screens* screens = nullptr;

    /// Set by a handler that answers bit by bit; what it returns is then unused.
    Feed feed = {};
    /// Takes the lines that the caller sends meanwhile.
    std::function<void(const Json&)> hear = {};
    std::optional<Seconds> patience = {};
    Strings warnings = {};
    /// Machines that it would be worth trying again at once.
    Strings wanted_machines = {};
    bool stop_head = false;

    template <typename T>
    std::optional<T> optional(const char* key) const {
        try {
            return member(request, key).get<std::optional<T>>();
        } catch (const Json::type_error&) {
            throw Error("usage_error", "the request has a value of the wrong type in \"{}\"", key);
        }
    }

    template <typename T>
    T required(const char* key) const {
        auto value = optional<T>(key);
        return value ? std::move(*value)
                     : throw Error("usage_error", "the request lacks \"{}\"", key);
    }

    bool flag(const char* key) const { return member(request, key) == true; }
    TaskId id() const { return required<TaskId>("id"); }
    Prompt prompt() const { return flag("brief") ? Prompt::brief : Prompt::whole; }

    /// The machine for which `pastor bridge --agent` speaks.
    std::optional<std::string> agent_of() const { return optional<std::string>("as_machine"); }
    /// The task from inside which the request comes. One that says so is believed too.
    std::optional<TaskId> inside() const {
        return visitor.task ? visitor.task : optional<TaskId>("as_task");
    }
    bool by_person() const { return !agent_of() && !inside(); }
};

/// Checks the caller's rights and runs the request's "op".
Json handle(Call& call);

/// Answers a task that asks about the others, if its flock has `read_fleet`.
void answer_question(Ledger& ledger, const LiveConfig& config, Jobs& jobs,
                     const std::string& machine, const frame::Question& question);

namespace api {

Json task_run(Call& call);
Json task_run_each(Call& call);
Json task_run_batch(Call& call);
Json task_wait_batch(Call& call);
Json task_dry_run(Call& call);
Json task_retry(Call& call);
Json task_send(Call& call);
Json task_resume(Call& call);
Json task_answer(Call& call);
Json task_done(Call& call);
Json task_close(Call& call);
Json task_close_unfinished(Call& call);
Json task_priority(Call& call);
Json task_prune(Call& call);
Json task_attach(Call& call);
Json task_shell(Call& call);

Json task_list(Call& call);
Json task_describe(Call& call);
Json task_read(Call& call);
Json task_wait(Call& call);
Json task_results(Call& call);
Json queue(Call& call);
Json events(Call& call);

Json task_diff(Call& call);
Json task_keep(Call& call);
Json task_kept(Call& call);
Json task_discard(Call& call);
Json sandbox_probe(Call& call);
Json sandbox_findings(Call& call);

Json approvals(Call& call);
Json audit_trail(Call& call);
Json policy_test(Call& call);

Json usage(Call& call);
Json account_list(Call& call);
Json account_release(Call& call);
Json provider_describe(Call& call);

Json machine_list(Call& call);
Json machine_describe(Call& call);
Json machine_cordon(Call& call);
Json pool_list(Call& call);
Json pool_destroy(Call& call);
Json flock_list(Call& call);
Json flock_describe(Call& call);
Json profile_list(Call& call);
Json profile_describe(Call& call);
Json trust_set(Call& call);
Json trust_list(Call& call);
Json status(Call& call);
Json ping(Call& call);

Json watch(Call& call);
Json inbox(Call& call);
Json inbox_dismiss(Call& call);
Json board(Call& call);
Json changes(Call& call);
Json known_names(Call& call);
Json metrics(Call& call);

Json machine_await(Call& call);
Json doctor(Call& call);
Json fleet_edit(Call& call);
Json config_read(Call& call);
Json config_save(Call& call);
/// Keeps a link, and the file's mode.
void save_config_file(const fs::path& file, const std::string& text);

Json job_list(Call& call);
Json job_describe(Call& call);
Json job_run(Call& call);
Json job_dry_run(Call& call);
Json job_enable(Call& call);

Json job_forget(Call& call);
Json connector_list(Call& call);
Json connector_describe(Call& call);
Json connector_inspect(Call& call);
Json connector_try(Call& call);

Json outbox_list(Call& call);
Json outbox_show(Call& call);
Json outbox_send(Call& call);
Json outbox_drop(Call& call);

}  // namespace api
}  // namespace pastor
