#pragma once

#include <list>

#include "core/base/json.hpp"
#include "head/connectors/step_output.hpp"
#include "head/jobs/run_driver.hpp"
#include "head/outbox/replies.hpp"
#include "head/outbox/sender.hpp"
#include "tests/unit/desk_head.hpp"

namespace pastor::test {

/// The real job runs, outbox and connector protocol, with programs that are only text.
class JobsDesk : public DeskHead {
public:
    struct Started {
        /// The last word of its command.
        std::string step;
        Json input;
    };
    struct Printed {
        std::string out = {};
        int exit_code = 0;
    };

    explicit JobsDesk(const Config& config = config_of("")) : DeskHead(config) {
        make_private_folder(services.places.state);
        fill_outbox_from(ledger, services.catalog);
        services.log = [](std::string_view) {};
        restart_sender();
        add_connector("");
    }

    /// "feed", whose source is the step "list".
    void add_connector(const std::string& more) {
        sources.manifests["feed"] = {
            "id = 'feed'\nversion = '1.0.0'\n[connector]\ncommand = ['list']\n" + more};
        services.catalog.load(sources, ledger.board());
    }

    /// The job "work", which is due each second.
    void write_job(const std::string& dispatch, const std::string& connector = "use = 'feed'") {
        sources.jobs["work"] = {
            fmt::format("every = '1s'\n[connector]\n{}\n[dispatch]\n{}\n", connector, dispatch)};
        services.catalog.load(sources, ledger.board());
        if (const Problem* error = first_error(services.catalog.entry("work").problems)) {
            FAIL(to_string(*error));
        }
    }

    /// Returns the keys that became tasks, and leaves the rest in `last_run`.
    Strings run(RunPurpose purpose = RunPurpose::by_hand) {
        Loop loop;
        loop_ = &loop;
        now += Seconds(1);
        const auto job = services.catalog.job("work");
        const RunDriver driver(
            loop, services, {ledger, job, services.catalog.connector(job->connector), purpose, now},
            [&] { loop.stop(); });
        loop.run();
        loop_ = nullptr;
        last_run = *driver.report();
        Strings keys;
        for (const TaskId id : last_run.tasks) {
            keys.push_back(text_at(parse_json(store.source(id).value().item), "key"));
        }
        return keys;
    }

    /// Sends all that is due, and returns when more will be.
    std::optional<Time> send() {
        std::optional<Time> next;
        do {
            woken_ = false;
            next = sender->poll(now);
            answer_steps();
        } while (woken_);
        return next;
    }

    /// As a crash does: the steps that are running are never heard of again.
    void restart_sender() {
        sender.emplace(services, [this] { woken_ = true; });
    }

    JobStore& jobs() { return ledger.job_store(); }

    /// What each step prints, by its name. One that is not named prints nothing and succeeds.
    std::map<std::string, Printed> programs;
    std::vector<Started> started;
    RunReport last_run;
    /// How many more transactions can be stored.
    int commits_left = INT_MAX;
    JobSources sources;
    TemporaryFolder folder;
    SavedFiles saved_files;
    JobServices services{{folder.path / "config", folder.path / "state", folder.path / "data"},
                         saved_files,
                         ledger,
                         [this](const Callback& work) { commit(work); },
                         [this](const StepRequest& request, const StepHandlers& handlers) {
                             return std::make_unique<FakeStep>(*this, request, handlers);
                         }};

private:
    struct FakeStep : RunningStep {
        FakeStep(JobsDesk& owner, const StepRequest& request, const StepHandlers& handlers)
            : desk(owner),
              name(request.step.command.back()),
              output(request, {owner.folder.path / "logs", {}}, handlers),
              on_end(handlers.on_end) {
            desk.started.push_back({name, parse_json(request.input)});
            desk.running_.push_back(this);
            if (desk.loop_ != nullptr) {
                desk.loop_->post([&owner] { owner.answer_steps(); });
            }
        }
        ~FakeStep() override { desk.running_.remove(this); }

        JobsDesk& desk;
        std::string name;
        StepOutput output;
        std::function<void(const StepResult&)> on_end;
    };

    void commit(const Callback& work) {
        transaction([&] {
            work();
            if (commits_left-- <= 0) {
                throw std::runtime_error("the disk is full");
            }
        });
    }

    void answer_steps() {
        constexpr std::size_t kPipeBytes = 64 << 10;
        while (!running_.empty()) {
            FakeStep& step = *running_.front();
            running_.pop_front();
            const Printed& printed = programs[step.name];
            for (std::size_t at = 0; at < printed.out.size(); at += kPipeBytes) {
                step.output.on_stdout(std::string_view(printed.out).substr(at, kPipeBytes));
            }
            step.output.flush();
            const auto on_end = step.on_end;
            on_end(step.output.finish(printed.exit_code << 8));
        }
    }

    Loop* loop_ = nullptr;
    bool woken_ = false;
    std::list<FakeStep*> running_;

public:
    /// After `running_`, which its steps leave as they go.
    std::optional<OutboxSender> sender;
};

constexpr const char* kTrueInShell = "agent = 'shell'\nprompt = 'true'\n";

/// An item line for each key, with `more` members.
inline std::string item_lines(const Strings& keys, const std::string& more = "") {
    std::string lines;
    for (const auto& key : keys) {
        lines += fmt::format("{{\"type\":\"item\",\"key\":\"{}\"{}}}\n", key, more);
    }
    return lines;
}

}  // namespace pastor::test
