#include "cmd/cli/task_description.hpp"

#include "cmd/cli/task_output.hpp"
#include "core/base/json.hpp"
#include "core/spending/limits.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kDescribedPromptChars = 4000;

void add_settings(Fields& fields, const Json& task) {
    const Json& spec = member(task, "spec");
    const auto add_with_origin = [&](const char* key, const std::string& value) {
        const std::string from = text_at(member(task, "origins"), key);
        const bool plain = value.empty() || from.empty() || from == "built-in";
        fields.add(key, plain ? value : fmt::format("{} (from {})", value, from));
    };
    add_with_origin("priority", text_of(task, "priority"));
    for (const char* key : {"job", "flock", "machine"}) {
        fields.add(key, text_of(task, key));
    }
    fields.add_if_any("pool machine", text_of(task, "pool_machine"));
    add_with_origin("agent", text_of(spec, "agent"));
    fields.add_if_any("agent version", text_of(task, "agent_version"));
    fields.add_if_any("provider", text_of(task, "provider"));
    add_with_origin("model", text_of(task, "model"));
    fields.add_if_any("fallback", text_of(task, "fallback"));
    add_with_origin("profile", text_of(task, "profile"));
    fields.add_if_any("mode", text_of(task, "mode"));
    fields.add_rules("allow", member(member(task, "rules"), "allow"));
    fields.add_rules("deny", member(member(task, "rules"), "deny"));
    if (const Json& asks = member(member(task, "rules"), "ask"); !asks.empty()) {
        fields.add_rules("ask", asks);
    }
    fields.add_if_any("ask", member(task, "risky_list") == true ? "the built-in risky list" : "");
    if (member(task, "guard") != "off") {
        add_with_origin("approvals", text_of(task, "approvals"));
    }
    fields.add("guard", text_of(task, "guard"));
    if (!member(task, "pass_env").empty()) {
        add_with_origin("pass_env", text_of(task, "pass_env"));
    }
    add_with_origin("isolation", text_of(task, "isolation"));
    fields.add_if_any("no_touch", text_of(task, "no_touch"));
    fields.add_if_any("writable", text_of(task, "writable"));
    for (const char* key : {"image", "network", "read_only", "env", "home"}) {
        fields.add_if_any(fmt::format("sandbox.{}", key), text_of(member(task, "sandbox"), key));
    }
    fields.add("repo", text_of(spec, "repo"));
    fields.add_if_any("ref", text_of(spec, "ref"));
    fields.add_if_any("tags", text_of(spec, "tags"));
    add_with_origin("timeout", format_duration(spec.at("timeout_secs").get<Seconds>()));
    if (const Json& limits = member(task, "limits"); !limits.is_null()) {
        add_with_origin("budget", limits["budget"].is_null()
                                      ? "none"
                                      : format_dollars(limits["budget"].get<double>()));
        for (const char* key : {"max_tokens", "max_turns"}) {
            if (!limits[key].is_null()) {
                add_with_origin(key, text_of(limits, key));
            }
        }
    }
}

void add_plan(Fields& fields, const Json& task) {
    for (const auto& entry : member(task, "env").items()) {
        fields.add("env", fmt::format("{}={}", entry.key(), text_of(entry.value())));
    }
    fields.add_if_any("command", shell_line(task.value("argv", Strings{})));
    for (const Json& held : member(task, "enforcement")) {
        const std::string gap = text_of(held, "gap");
        fields.add(gap.empty() ? "enforced" : "best effort",
                   fmt::format("{}, by {}{}{}", text_of(held, "restriction"), text_of(held, "by"),
                               gap.empty() ? "" : "; but ", gap));
    }
}

void add_progress(Fields& fields, const Json& task) {
    for (const auto& [label, key] : {std::pair{"created", "created_at"},
                                     {"started", "started_at"},
                                     {"finished", "finished_at"},
                                     {"round", "round"}}) {
        fields.add(label, text_of(task, key));
    }
    fields.add_if_any("started by", text_of(task, "started_by"));
    fields.add_if_any("follow-ups waiting",
                      member(task, "follow_ups") > 0 ? text_of(task, "follow_ups") : "");
    fields.add_if_any("retry of",
                      member(task, "retry_of").is_null() ? "" : "t-" + text_of(task, "retry_of"));
    fields.add_if_any("exit code", text_of(task, "exit_code"));
    if (const Json& usage = member(task, "usage"); !usage.is_null()) {
        fields.add("cost", cost_of(usage));
        fields.add("turns", text_of(usage, "turns"));
        fields.add(
            "tokens",
            fmt::format("{} in, {} out, {} read from cache, {} written to cache",
                        text_of(usage, "input_tokens"), text_of(usage, "output_tokens"),
                        text_of(usage, "cache_read_tokens"), text_of(usage, "cache_write_tokens")));
    }
}

void add_workspace(Fields& fields, const Json& task) {
    if (const Json& resources = member(task, "resources"); !resources.is_null()) {
        fields.add("uses", resources_line(resources));
    }
    const Json& workspace = member(task, "workspace");
    if (workspace.is_null()) {
        return;
    }
    const std::string state = text_of(workspace, "state");
    const bool in_pool = !member(task, "pool_machine").is_null();
    if (!contains(std::array{"unchanged", "kept", "discarded"}, state) ||
        member(workspace, "stays") == true) {
        fields.add("workspace", member(workspace, "path").is_null() ? "gone with its machine"
                                                                    : text_of(workspace, "path"));
    }
    fields.add_if_any("base", text_of(workspace, "base"));
    fields.add("changes", state == "changed"
                              ? fmt::format("wait for `pastor task keep {}{}` or `discard`",
                                            name_of_task(task), in_pool ? " --here" : "")
                          : state == "kept" ? "kept as " + text_of(workspace, "kept_as")
                          : state == "open" ? "not collected yet"
                                            : state);
    fields.add_text(text_of(workspace, "stat"));
    for (const Json& sentence : member(workspace, "left")) {
        fields.add("left", sentence.get<std::string>());
    }
    fields.add_if_any("not kept", text_of(workspace, "error"));
}

void add_summary(Fields& fields, const Json& summary) {
    const std::string source = text_of(summary, "source");
    fields.add("summary", fmt::format("{} (round {}, from {} {}, {})", text_of(summary, "outcome"),
                                      text_of(summary, "round"), source == "person" ? "a" : "the",
                                      source, text_of(summary, "at")));
    fields.add_text(text_of(summary, "text"));
}

void add_outcome(Fields& fields, const Json& task, bool all_summaries) {
    const Json& latest = member(task, "summary");
    for (const Json& summary : member(task, "summaries")) {
        if (all_summaries || summary == latest) {
            add_summary(fields, summary);
        }
    }
    if (member(latest, "round") != member(task, "round") && !text_of(task, "pane").empty()) {
        fields.add("pane", "its last lines");
        fields.add_text(text_of(task, "pane"));
    }
    if (const Json& approval = member(task, "approval"); !approval.is_null()) {
        add_request(fields, approval);
    }
}

/// What a keeper knows of its own task is less than the head does.
void add_own_view(Fields& fields, const Json& task) {
    for (const char* key : {"job", "flock", "machine", "agent", "profile", "mode", "isolation",
                            "repo", "timeout", "round"}) {
        fields.add(key, text_of(task, key));
    }
    fields.add_rules("allow", member(member(task, "rules"), "allow"));
    fields.add_rules("deny", member(member(task, "rules"), "deny"));
}

}  // namespace

void print_description(const Json& task, bool all_summaries) {
    const bool dry_run = task.contains("dry_run");
    Fields fields;
    fields.add("id", dry_run ? "none: this is a dry run" : name_of_task(task));
    fields.add_if_any("state", dry_run ? "" : text_of(task, "state"));
    if (!task.contains("spec")) {
        add_own_view(fields, task);
        return fields.print();
    }
    fields.add_if_any(member(task, "finished_at").is_null() && member(task, "state") != "queued"
                          ? "note"
                          : "error",
                      text_of(task, "error"));
    fields.add_if_any("caveat", text_of(task, "caveat"));
    for (const Json& warning : member(task, "warnings")) {
        fields.add("warning", text_of(warning));
    }
    fields.add_if_any(dry_run ? "would wait" : "waiting",
                      member(task, "error").is_null() ? text_of(task, "why") : "");
    fields.add_if_any("description",
                      task["description"] != task["title"] ? text_of(task, "description") : "");
    if (const Json& item = member(task, "item"); !item.is_null()) {
        fields.add("item", fmt::format("{} {} {}", text_of(item, "key"), text_of(task, "title"),
                                       text_of(item, "url")));
    }
    add_settings(fields, task);
    add_plan(fields, task);
    if (!dry_run) {
        add_progress(fields, task);
        add_workspace(fields, task);
    }
    const std::string prompt = text_of(task, "prompt");
    const std::string shown = clip(prompt, kDescribedPromptChars);
    fields.add("prompt", fmt::format("{} bytes{}", prompt.size(),
                                     shown == prompt ? "" : ", whole with --json"));
    fields.add_text(shown);
    add_outcome(fields, task, all_summaries);
    fields.print();
}

}  // namespace pastor::cli
