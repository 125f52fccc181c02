#include "core/config/editor.hpp"
#include "core/config/table.hpp"
#include "core/config/values.hpp"
#include "core/jobs/cron.hpp"
#include "core/jobs/prompts.hpp"
#include "tests/fuzz/checks.hpp"
#include "tests/fuzz/targets.hpp"

namespace pastor::fuzz {
namespace {

void templates(std::string_view input) {
    const auto [value, text] = halves(input);
    const auto parsed = unless_refused([&, source = text] { return Template(source, true); });
    if (!parsed || !is_utf8(input)) {
        return;
    }
    const Json values{{"item", {{"title", value}, {"labels", {value, 1}}}},
                      {"job", {{"name", "j"}}},
                      {"task", {{"id", "t-1"}}}};
    unless_refused([&] { return parsed->expand(values); });
    unless_refused([&] { return parsed->expand_path(values); });
    unless_refused([&] { return agent_prompt(*parsed, values); });
    unless_refused([&] { return shell_script(*parsed, values); });
}

void cron(std::string_view input) {
    const auto [expression, rest] = halves(input);
    const auto zone = std::array{"UTC", "Europe/Oslo", "Australia/Lord_Howe"}.at(rest.size() % 3);
    if (const auto parsed = unless_refused([&, text = expression] { return Cron(text, zone); })) {
        const Time now = Time(std::chrono::days(20'000)) +
                         std::chrono::minutes(std::hash<std::string>()(rest) % 1'000'000);
        require(parsed->next_after(now) > now, "the next run is later");
    }
    if (const auto duration = parse_duration(expression)) {
        require(parse_duration(format_duration(*duration)) == duration,
                "a duration survives being shown");
    }
}

/// Null if it is not TOML.
Json toml_in(const std::string& text) {
    Problems problems;
    const auto table = Table::parse("fuzz.toml", text, problems);
    return table ? unless_refused([&] { return table->json(); }).value_or(Json()) : Json();
}

/// Without empty tables, since a table that only its keys implied goes with the last of them.
Json without_empty_tables(Json json) {
    if (json.is_structured()) {
        for (Json& part : json) {
            part = without_empty_tables(std::move(part));
        }
    }
    if (json.is_object()) {
        std::erase_if(json.get_ref<Json::object_t&>(),
                      [](const auto& entry) { return entry.second == Json::object(); });
    }
    return json;
}

/// Makes one edit, and compares the file with `wanted`. False if the editor refuses.
template <typename Edit>
bool edits_to(Editor& editor, const Json& wanted, Edit edit) {
    if (!unless_refused([&] {
            edit();
            return true;
        })) {
        return false;
    }
    const Json edited = toml_in(editor.text());
    require(!edited.is_null(), "an edited file is TOML");
    require(without_empty_tables(edited) == without_empty_tables(wanted),
            "an edit changes what it is meant to, and nothing else");
    return true;
}

/// The first line is a value to write. The edits are those of `pastor flock` and `pastor repo add`.
void toml_edits(std::string_view input) {
    const auto [first, text] = halves(input);
    const std::string value = is_utf8(first) ? first : "";
    Json file = toml_in(text);
    Editor editor(text);
    if (member(file, "repos").is_object() && member(file["repos"], "r").is_object()) {
        const Json variables{{value, Json::array({value, 1})}};
        file["repos"]["r"]["env"] = variables;
        edits_to(editor, file, [&] { editor.set({"repos", "r"}, {"env"}, variables); });
        return;
    }
    // The config is checked before it is edited, so names are unique and members are a table.
    const Json& listed = member(file, "flock");
    const auto is_chosen = [](const Json& flock) { return member(flock, "name") == "f"; };
    if (!listed.is_array() || std::count_if(listed.begin(), listed.end(), is_chosen) != 1) {
        return;
    }
    Json& flocks = file["flock"];
    const auto place = std::find_if(flocks.begin(), flocks.end(), is_chosen);
    Json& flock = *place;
    if (!member(flock, "machines").is_null() && !flock["machines"].is_object()) {
        return;
    }
    const Editor::Entry entry{"flock", "f"};
    flock["description"] = value;
    if (!edits_to(editor, file, [&] { editor.set(entry, {"description"}, value); })) {
        return;
    }
    flock["machines"]["x.1"] = 3;
    edits_to(editor, file, [&] { editor.set(entry, {"machines", "x.1"}, 3); });
    flock["machines"].erase("a");
    edits_to(editor, file, [&] { editor.erase(entry, {"machines", "a"}); });
    flocks.erase(place);
    if (flocks.empty()) {
        file.erase("flock");
    }
    edits_to(editor, file, [&] { editor.erase(entry); });
}

}  // namespace

Targets config_targets() {
    return {
        {"templates",
         {templates,
          {"a'b $(c)\necho {{ item.title }} \"{{ task.id }}\" '{{job.name}}' # x\ncat <<EOF\n$({{ "
           "item.labels }})\nEOF",
           "x\nsrc/{{ item.title }}"}}},
        {"cron", {cron, {"*/5 2-4,7 * jan-mar mon\n", "30 2 29 2 *\nx", "@daily\nxx", "1h30m"}}},
        {"toml_edits",
         {toml_edits,
          {"new\n[[flock]]\nname = 'f' # é\nmachines = { 'é' = 2, a = 1 }\n\n[[flock]]\nname = "
           "\"g\"\n",
           "a \"b\"\n[[flock]]\r\nname = 'f'\r\ndescription = \"\"\"\r\nx\"\"\"\r\nmachines.a = "
           "1\r\n[flock.env]\r\nA = ''",
           "\n\xef\xbb\xbf[[flock]]\nname = 'f'\ntags = [\n  'a', # "
           "b\n]\n[[machine]]\n[flock.machines.a]\nshare = 1.5\n",
           "A\n[repos.r]\npath = '~/r'\n[repos.r.env]\nB = 'c'\n[[repos.r.services]]\nport = "
           "1\n"}}}};
}

}  // namespace pastor::fuzz
