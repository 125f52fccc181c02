#include "agents/setup/own_setup.hpp"

#include <set>

#include "agents/setup/front_matter.hpp"
#include "agents/setup/slash_command.hpp"
#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "core/config/table.hpp"
#include "core/config/values.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxSetupFileBytes = 1 << 20;
/// For all skills together.
constexpr std::uintmax_t kMaxSkillBytes = 64 << 20;
constexpr std::uintmax_t kCostOfASkillFile = 16 << 10;
constexpr std::size_t kMostNamesShown = 8;
constexpr int kDeepestImport = 4;

/// Those that only describe, or choose among what the task has anyway.
const Strings& harmless_keys() {
    static const Strings keys = split(
        "name description display_name when_to_use argument-hint arguments license version author "
        "metadata compatibility tags color disable-model-invocation user-invocable model effort "
        "temperature tools disallowedTools permission mode skills maxTurns max_turns steps "
        "timeout_mins hidden disable developer_instructions model_reasoning_effort",
        ' ');
    return keys;
}

std::string read_setup_file(const fs::path& file) {
    return read_file(file, kMaxSetupFileBytes).value_or("");
}

Json read_setup_toml(const fs::path& file) {
    Problems problems;
    const auto table = Table::parse(file, read_setup_file(file), problems);
    return table ? table->json() : throw Error("config_error", "it is not TOML");
}

/// With each file that a line `@path` brings in.
std::string with_imports(const fs::path& file, const std::string& home, std::set<fs::path>& seen,
                         int depth = 0) {
    std::string text = read_setup_file(file);
    for (const auto& word : split(replace_all(replace_all(text, "\r", " "), "\n", " "), ' ')) {
        const fs::path other = file.parent_path() / expand_home(word.substr(1), home);
        if (std::error_code absent; word[0] == '@' && other.extension() == ".md" &&
                                    depth < kDeepestImport && fs::is_regular_file(other, absent) &&
                                    seen.insert(fs::canonical(other)).second) {
            text += fmt::format("\n\n{}:\n{}", word, with_imports(other, home, seen, depth + 1));
        }
    }
    return text;
}

std::string some_names(const Strings& all) {
    const std::set<std::string> distinct(all.begin(), all.end());
    return some_of({distinct.begin(), distinct.end()}, kMostNamesShown);
}

class SetupLoader {
public:
    SetupLoader(const Plan& plan, RoundContext& context)
        : plan_(plan),
          context_(context),
          adapter_(adapter_for(plan.kind)),
          folder_(setup_in(context.folder)) {}

    void load(const SetupItem& item) {
        const std::string whose =
            fmt::format("{} {}", item.is_users() ? "your" : "the repo's", name_of(item.kind));
        const bool is_asked_for = plan_.is_given(item.kind);
        if (is_asked_for &&
            (item.kind == AgentSetup::commands || item.kind == AgentSetup::skills)) {
            commands_.emplace(item.name, item);
        }
        if (adapter_.loads_itself(plan_, item)) {
            return;
        }
        if (!is_asked_for) {
            return left_out_[whose + ", for want of agent_setup"].push_back(item.name);
        }
        try {
            if (taken_.emplace(item.kind, item.name).second) {
                copy(item);
            } else {
                left_out_[whose + " whose names are taken"].push_back(item.name);
            }
        } catch (const std::exception& failure) {
            left_out_[whose + " that could not be read"].push_back(
                fmt::format("{} ({})", item.name, clip(failure.what(), 80)));
        }
    }

    /// For one that is in the checkout.
    void note_unless_loaded(const SetupItem& item, bool may_have_repos) {
        const char* why = !plan_.is_given(item.kind) ? ", for want of agent_setup"
                          : may_have_repos           ? " that are not on its default branch"
                                                     : ", since it is not trusted here";
        if (!seen_in_repo_.contains({item.kind, item.name}) &&
            !adapter_.loads_itself(plan_, item)) {
            left_out_[fmt::format("the repo's {}{}", name_of(item.kind), why)].push_back(item.name);
        }
    }

    void load_repos(const SetupItem& item) {
        seen_in_repo_.emplace(item.kind, item.name);
        load(item);
    }

    void expand_command(const std::string& name) const {
        const auto found = commands_.find(name);
        if (found == commands_.end()) {
            throw Error(
                "unknown_command",
                "{} has no command \"{}\" there, of yours or on a trusted repo's default branch{}",
                plan_.kind, name,
                commands_.empty() ? "" : "; " + suggest(name, keys_of(commands_)));
        }
        const SetupItem& item = found->second;
        const bool is_skill = item.kind == AgentSetup::skills;
        const fs::path file = is_skill ? item.path / "SKILL.md" : item.path;
        if (!item.is_users() && !lies_within(file, item.within)) {
            throw Error("unknown_command", "the command {} is a link that leads out of its repo",
                        name);
        }
        std::string text = file.extension() == ".toml" ? text_at(read_setup_toml(file), "prompt")
                                                       : FrontMatter(read_setup_file(file)).body();
        if (is_skill) {
            text += fmt::format(
                "\nThis skill's files are in {}.",
                (fs::exists(folder_ / "skills" / name) ? folder_ / "skills" / name : item.path)
                    .string());
        }
        write_file(context_.prompt_file(),
                   expand_slash_command(text, context_.read_prompt(),
                                        adapter_.traits.setup_folders.first_argument));
    }

    Strings warnings() {
        Strings servers = adapter_.unloaded_mcp_servers(plan_, context_);
        std::erase_if(servers, [&](const std::string& name) { return contains(plan_.mcp, name); });
        if (!servers.empty()) {
            left_out_["MCP servers, which need an [mcp.NAME]"] = std::move(servers);
        }
        Strings parts;
        for (const auto& [what, names] : left_out_) {
            parts.push_back(fmt::format("{}: {}", what, some_names(names)));
        }
        return parts.empty() ? Strings{} : Strings{"not loaded: " + join(parts, "; ")};
    }

private:
    void copy(const SetupItem& item) {
        const std::string name = replace_all(item.name, ":", "-");
        if (item.kind == AgentSetup::instructions) {
            context_.users_instructions += fmt::format(
                "\nThe user's own instructions, from {}:\n{}\n", item.path.string(),
                with_imports(item.path, variable(context_.environment, "HOME"), imported_));
        } else if (!is_name(name, true)) {
            throw Error("config_error", "its name is not plain");
        } else if (item.kind == AgentSetup::skills) {
            copy_skill(item);
        } else if (item.kind == AgentSetup::subagents || plan_.interactive) {
            // A headless agent needs no command, since pastor expands the one that it is to run.
            copy_definition(item, item.path,
                            folder_ / name_of(item.kind) / (name + item.path.extension().string()));
        }
    }

    void copy_skill(const SetupItem& skill) {
        const fs::path into = folder_ / "skills" / skill.name;
        const std::uintmax_t before = skill_bytes_;
        try {
            copy_skill_folder(skill, skill.path, into);
        } catch (const std::exception&) {
            skill_bytes_ = before;
            fs::remove_all(into);
            throw;
        }
        const FrontMatter file(read_setup_file(into / "SKILL.md"));
        if (file.value("disable-model-invocation") != "true") {
            context_.skills[skill.name] = file.value("description");
        }
    }

    void copy_skill_folder(const SetupItem& skill, const fs::path& from, const fs::path& into) {
        fs::create_directories(into);
        for (const auto& entry : fs::directory_iterator(from)) {
            const fs::path name = entry.path().filename();
            // A hidden folder could make a plugin of it, with hooks.
            if (name.native().starts_with('.') || !entry.exists()) {
                continue;
            }
            if (!skill.is_users() && !lies_within(entry, skill.within)) {
                throw Error("config_error", "a link leads out of the repo");
            }
            if ((skill_bytes_ +=
                 kCostOfASkillFile + (entry.is_regular_file() ? entry.file_size() : 0)) >
                kMaxSkillBytes) {
                throw Error("too_large", "it is too large");
            }
            if (entry.is_directory()) {
                copy_skill_folder(skill, entry, into / name);
            } else if (entry.is_regular_file() && lower(name.native()) == "skill.md") {
                copy_definition(skill, entry, into / name);
            } else if (entry.is_regular_file()) {
                fs::copy_file(entry, into / name);
            }
        }
    }

    void copy_definition(const SetupItem& item, const fs::path& from, const fs::path& to) {
        std::string text;
        Strings dropped;
        if (from.extension() == ".toml") {
            const Json keys = read_setup_toml(from);
            for (const auto& entry : keys.items()) {
                if (entry.value().is_string() &&
                    (contains(harmless_keys(), entry.key()) || entry.key() == "prompt")) {
                    text += fmt::format("{} = {}", entry.key(), json_line(entry.value()));
                } else {
                    dropped.push_back(entry.key());
                }
            }
        } else {
            FrontMatter file(read_setup_file(from));
            dropped = file.keep_only(harmless_keys());
            if (item.kind == AgentSetup::skills && file.value("name").empty()) {
                file.set("name", to.parent_path().filename());
            }
            text = file.text();
        }
        for (const auto& key : dropped) {
            left_out_["keys that could lift a rule or are not known"].push_back(
                fmt::format("{} of {}", clip(key, 40), item.name));
        }
        fs::create_directories(to.parent_path());
        write_file(to, text);
    }

    const Plan& plan_;
    RoundContext& context_;
    const Adapter& adapter_;
    fs::path folder_;
    std::set<std::pair<AgentSetup, std::string>> taken_;
    std::set<std::pair<AgentSetup, std::string>> seen_in_repo_;
    std::set<fs::path> imported_;
    std::map<std::string, SetupItem> commands_;
    std::uintmax_t skill_bytes_ = 0;
    /// The names of what is not loaded, by what they are and why.
    std::map<std::string, Strings> left_out_;
};

}  // namespace

Strings load_own_setup(const Plan& plan, RoundContext& context,
                       const std::optional<fs::path>& repos) {
    const Adapter& adapter = adapter_for(plan.kind);
    SetupLoader loader(plan, context);
    for (const SetupItem& item : users_setup(adapter, context.environment)) {
        loader.load(item);
    }
    for (const SetupItem& item :
         repos ? repos_setup(adapter.traits, *repos) : std::vector<SetupItem>{}) {
        loader.load_repos(item);
    }
    for (const SetupItem& item :
         plan.repo ? repos_setup(adapter.traits, context.workdir) : std::vector<SetupItem>{}) {
        loader.note_unless_loaded(item, repos.has_value());
    }
    if (plan.command) {
        loader.expand_command(*plan.command);
    }
    return loader.warnings();
}

}  // namespace pastor
