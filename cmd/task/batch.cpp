#include "cmd/task/batch.hpp"

#include "cmd/cli/arguments.hpp"
#include "cmd/cli/output.hpp"
#include "cmd/cli/waiting.hpp"
#include "cmd/task/setting_flags.hpp"
#include "core/protocol/frames.hpp"
#include "core/tasks/summary.hpp"

namespace pastor::cli {
namespace {

constexpr std::size_t kMaxBatchBytes = 4 << 20;

/// `{ make; }` is a script, and `{"prompt": …` is JSON.
bool looks_like_json(std::string_view line) {
    return line.starts_with('{') && trim(line.substr(1)).starts_with('"');
}

bool opens_json_document(std::string_view line) {
    return line == "{" || line == "[" || line.starts_with("[{") || line.starts_with("[\"");
}

/// A single text stands for a list of one.
Json as_texts(const std::string& key, const Json& value) {
    Json list = value.is_array() ? value : Json::array({value});
    if (!std::all_of(list.begin(), list.end(), [](const Json& one) { return one.is_string(); })) {
        throw Error("usage_error", "\"{}\" must be a string, or a list of strings", key);
    }
    return list;
}

/// As a change to the request that the flags make.
Json entry_from(const Json& line) {
    const Strings own{"prompt", "description", "name", "after", "from", "check"};
    const Strings of_request{"flock", "machine", "repo", "branch", "ref"};
    const Strings of_layer = batch_settings();
    if (!line.is_object() || !line.contains("prompt")) {
        throw Error("usage_error", R"(it has no "prompt")");
    }
    Json entry;
    for (const auto& field : line.items()) {
        const std::string& key = field.key();
        if (!contains(own, key) && !contains(of_request, key) && !contains(of_layer, key)) {
            Strings known = own;
            known.insert(known.end(), of_request.begin(), of_request.end());
            known.insert(known.end(), of_layer.begin(), of_layer.end());
            throw Error("usage_error", "there is no key \"{}\"; {}", clip(key, 80),
                        suggest(key, known));
        }
        if (key == "after" || key == "check") {
            entry[key] = as_texts(key, field.value());
            continue;
        }
        if (!field.value().is_string()) {
            throw Error("usage_error", "\"{}\" must be a string", key);
        }
        Json& parent = contains(own, key) ? entry
                                          : (contains(of_layer, key) ? entry["request"]["layer"]
                                                                     : entry["request"]);
        parent[key] =
            key == "repo" ? repo_argument(text_at(line, "repo")) : text_at(line, key.c_str());
    }
    if (line.contains("repo")) {
        entry["repo_name"] = line["repo"];
        entry["request"]["is_heads_repo"] = nullptr;
    }
    if (line.contains("repo") || line.contains("ref")) {
        entry["request"]["commit"] = nullptr;
    }
    return entry;
}

Json entries_in(std::string_view text, const std::string& file) {
    const bool is_json = looks_like_json(first_line(text));
    Json entries = Json::array();
    for (int number = 1; !text.empty(); ++number) {
        const std::string_view line = trim(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
        if (line.empty()) {
            continue;
        }
        const std::string place = fmt::format("{}:{}", file, number);
        if (entries.size() == kMaxBatchTasks) {
            throw Error("too_large", "{}: a batch may have {} tasks; split the file", place,
                        kMaxBatchTasks);
        }
        try {
            if (!is_utf8(line) || contains(line, '\0')) {
                throw Error("usage_error",
                            "it is not UTF-8 text; convert it, for example with iconv");
            }
            if (contains(line, '\r')) {
                throw Error("usage_error", "its lines end in CR alone; save it with LF or CRLF");
            }
            if (entries.empty() && opens_json_document(line)) {
                throw Error(
                    "usage_error",
                    "it looks like one JSON document; write an object to a line, as `jq -c` does");
            }
            if (!is_json && looks_like_json(line)) {
                throw Error("usage_error",
                            "it looks like JSON, and the first line is a plain prompt; use one "
                            "form throughout");
            }
            entries.push_back(is_json ? entry_from(parse_json(line)) : Json{{"prompt", line}});
            entries.back()["line"] = number;
        } catch (const Error& flaw) {
            throw Error("usage_error", "{}: {}; nothing was queued", place, flaw.what());
        }
    }
    return entries.empty() ? throw Error("usage_error", "{} has no prompt in it", file) : entries;
}

}  // namespace

void await_batch(const Invocation& call, const FanOut& range) {
    const auto outcomes = await_tasks(call, {{range.first, range.last}});
    Table table{"TASK", "STATE", "RESULT", "MACHINE", "ERROR"};
    int not_done = 0;
    for (const api::EndedRow& task : outcomes) {
        if (task.state != State::done || is_incomplete(task.outcome.value_or(""))) {
            table.add({task_name(task.id), task.state, task.outcome, task.machine, task.error});
            ++not_done;
        }
    }
    if (call.json()) {
        print_json(outcomes);
    } else if (not_done == 0) {
        print(fmt::format("{} done\n", outcomes.size()));
    } else {
        table.print();
    }
    if (not_done > 0) {
        throw Error("task_not_done", "{} of {} tasks are not done", not_done, outcomes.size());
    }
}

void run_batch(const Invocation& call, const api::TaskRun& request) {
    for (const char* other : {"PROMPT", "--prompt-file", "--each", "--interactive", "--dry-run"}) {
        if (call.has(other)) {
            throw UsageError(fmt::format("--batch cannot go with {}", other));
        }
    }
    const std::string file = call.value("--batch") == "-" ? "stdin" : call.value("--batch").value();
    const std::string text = call.file_content("--batch", kMaxBatchBytes, "the batch");
    const auto range = call.head.call(
        api::TaskRunBatch{request, entries_in(without_byte_order_mark(text), file), file});
    const std::string names = fmt::format("{}..{}", task_name(range.first), task_name(range.last));
    if (!call.has("--wait")) {
        return call.json() ? print_json(range) : print(fmt::format("queued {}\n", names));
    }
    notify(fmt::format("waiting for {}; they run on if you interrupt this", names));
    await_batch(call, range);
}

}  // namespace pastor::cli
