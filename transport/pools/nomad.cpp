#include "transport/pools/drivers.hpp"
#include "transport/pools/nomad_exec.hpp"

namespace pastor::pools {
namespace {

constexpr const char* kTaskName = "machine";
/// The task's own folder goes with the allocation, as a user's home would not.
constexpr const char* kEnterHome = R"(export HOME="$NOMAD_TASK_DIR"; cd || exit; )";
constexpr Seconds kStopTimeout{60};

/// Its presence says that Nomad cannot have the job, so that there is nothing to destroy.
fs::path never_submitted(const Subject& subject) { return subject.folder.path / "never-submitted"; }

std::string job_path(const Subject& subject, const char* below = "") {
    return "/job/" + subject.lease.name + below;
}

std::string on_node(const Json& allocation, const char* what) {
    return fmt::format("/client/allocation/{}/{}", text_at(allocation, "ID"), what);
}

Json job_for(const driver::Nomad& driver, const Subject& subject) {
    const Lease& lease = subject.lease;
    Json config{{"command", "/bin/sh"}, {"args", {"-c", kEnterHome + subject.wait_script()}}};
    if (!driver.image.empty()) {
        config["image"] = driver.image;
    }
    Json constraints = Json::array();
    for (const auto& [attribute, operand, value] : driver.constraints) {
        constraints.push_back({{"LTarget", attribute}, {"Operand", operand}, {"RTarget", value}});
    }
    const Json task{{"Name", kTaskName},
                    {"Driver", driver.task_driver},
                    {"User", driver.user},
                    {"Config", config},
                    {"LogConfig", {{"Disabled", true}}},
                    {"Resources", {{"CPU", driver.megahertz}, {"MemoryMB", driver.memory >> 20}}}};
    const Json group{
        {"Name", kTaskName},
        {"Count", 1},
        {"RestartPolicy", {{"Attempts", 0}, {"Mode", "fail"}}},
        {"ReschedulePolicy", {{"Attempts", 0}, {"Unlimited", false}}},
        {"Disconnect",
         {{"LostAfter", std::chrono::nanoseconds(lease.lifetime).count()}, {"Replace", false}}},
        {"Tasks", Json::array({task})}};
    return {{"ID", lease.name},
            {"Type", "batch"},
            {"Datacenters", driver.datacenters},
            {"NodePool", driver.node_pool},
            {"Meta", {{"pastor_head", subject.head_id()}, {"pastor_pool", lease.pool}}},
            {"Constraints", constraints},
            {"TaskGroups", Json::array({group})}};
}

/// As `nomad job status` words it.
std::string placement_failure(const Json& metrics) {
    Strings reasons;
    if (count_at(metrics, "NodesEvaluated") == 0) {
        reasons.emplace_back("No nodes were eligible for evaluation");
    }
    for (const auto& [key, wording] :
         {std::pair{"ClassFiltered", R"(Class "{}": {} nodes excluded by filter)"},
          {"ConstraintFiltered", R"(Constraint "{}": {} nodes excluded by filter)"},
          {"DimensionExhausted", R"(Dimension "{}" exhausted on {} nodes)"}}) {
        for (const auto& entry : member(metrics, key).items()) {
            reasons.push_back(
                fmt::format(fmt::runtime(wording), entry.key(), entry.value().dump()));
        }
    }
    for (const Json& quota : member(metrics, "QuotaExhausted")) {
        reasons.push_back("Quota limit hit " + quota.dump());
    }
    return join(reasons, "; ");
}

/// A later one would be Nomad's replacement for it, which has nothing of the task.
Json first_of(const Json& allocations) {
    const auto found =
        std::min_element(allocations.begin(), allocations.end(), [](const Json& a, const Json& b) {
            return count_at(a, "CreateIndex") < count_at(b, "CreateIndex");
        });
    return found != allocations.end() ? *found : Json();
}

bool has_ended(const Json& allocation) {
    return contains(std::array{"complete", "failed", "lost"}, text_at(allocation, "ClientStatus"));
}

std::string how_it_ended(const Json& allocation) {
    std::string words = "its allocation is " + text_at(allocation, "ClientStatus");
    for (const Json& event :
         member(member(member(allocation, "TaskStates"), kTaskName), "Events")) {
        if (const std::string type = text_at(event, "Type");
            type.ends_with("Failure") || type == "Terminated" || type.starts_with("Failed")) {
            words += fmt::format("; {}: {}", type, text_at(event, "DisplayMessage"));
        }
    }
    return words;
}

/// Its node knows this up to half a second before the servers do.
bool is_running(NomadApi& nomad, const Json& allocation) {
    if (allocation.is_null() || text_at(allocation, "ClientStatus") != "pending") {
        return !allocation.is_null() && text_at(allocation, "ClientStatus") == "running";
    }
    try {
        const Json use = nomad.send("GET", on_node(allocation, "stats"));
        return member(use, "Tasks").contains(kTaskName);
    } catch (const Error&) {
        return false;  // The node has yet to hear of it.
    }
}

/// Returns its evaluation's path.
std::string submit(NomadApi& nomad, const driver::Nomad& driver, const Subject& subject) {
    try {
        const Json request{
            {"Job", job_for(driver, subject)}, {"EnforceIndex", true}, {"JobModifyIndex", 0}};
        return "/evaluation/" + text_at(nomad.send("POST", "/jobs", {}, request), "EvalID");
    } catch (const Error& failure) {
        if (failure.code() == "unreachable" || failure.code() == "refused") {
            write_file(never_submitted(subject), "");
        }
        throw;
    }
}

}  // namespace

void create(const driver::Nomad& driver, const Subject& subject) {
    NomadApi nomad(driver);
    const Time deadline = current_time() + subject.lease.terms.start_timeout;
    const auto await = [&](const std::string& path, const auto& is_settled) {
        Json seen = nomad.send("GET", path);
        for (int wait_ms = 10; !is_settled(seen); wait_ms = std::min(wait_ms * 6 / 5, 5000)) {
            seen = current_time() < deadline
                       ? nomad.await_change(path, {{"wait", fmt::format("{}ms", wait_ms)}})
                       : throw Error("timeout", "Nomad did not start it within start_timeout");
        }
        return seen;
    };
    const Json evaluation = await(submit(nomad, driver, subject), [](const Json& seen) {
        return text_at(seen, "Status") != "pending";
    });
    if (const Json& metrics = member(member(evaluation, "FailedTGAllocs"), kTaskName);
        !metrics.is_null()) {
        throw Error("runtime_error", "Nomad cannot place it: {}", placement_failure(metrics));
    }
    const Json allocation =
        first_of(await(job_path(subject, "/allocations"), [&](const Json& seen) {
            return has_ended(first_of(seen)) || is_running(nomad, first_of(seen));
        }));
    if (has_ended(allocation)) {
        throw Error("runtime_error", "Nomad cannot start it: {}", how_it_ended(allocation));
    }
}

void connect(const driver::Nomad& driver, const Subject& subject) {
    NomadApi nomad(driver);
    const Json allocation = first_of(nomad.send("GET", job_path(subject, "/allocations")));
    if (allocation.is_null() || has_ended(allocation)) {
        throw Error(
            "gone", "{}",
            allocation.is_null() ? "Nomad no longer has its allocation" : how_it_ended(allocation));
    }
    const Json command{"/bin/sh", "-c", fmt::format("{}{}sh", kAnnounceEnd, kEnterHome)};
    relay_exec(nomad.connect(on_node(allocation, "exec"),
                             {{"task", kTaskName}, {"command", command.dump()}, {"tty", "false"}}));
}

void destroy(const driver::Nomad& driver, const Subject& subject) {
    if (fs::exists(never_submitted(subject))) {
        return;
    }
    NomadApi nomad(driver);
    nomad.send("DELETE", job_path(subject), {{"purge", "true"}});
    // It counts towards `max` until it has stopped. One on a node that is cut off stops on its
    // return.
    const auto occupies = [](const Json& one) {
        return !has_ended(one) && text_at(one, "ClientStatus") != "unknown";
    };
    const std::string path = job_path(subject, "/allocations");
    const StringMap all{{"all", "true"}};
    const Time deadline = current_time() + kStopTimeout;
    Json allocations = nomad.send("GET", path, all);
    while (std::any_of(allocations.begin(), allocations.end(), occupies)) {
        allocations = current_time() < deadline
                          ? nomad.await_change(path, all)
                          : throw Error("timeout", "Nomad has yet to stop its allocation");
    }
    for (const Json& allocation : allocations) {
        try {
            nomad.send("PUT", on_node(allocation, "gc"));
        } catch (const Error&) {
            // Nomad removes the task's files in its own time, then.
        }
    }
}

}  // namespace pastor::pools
