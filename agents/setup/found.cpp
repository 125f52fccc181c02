#include "agents/setup/found.hpp"

#include <set>

#include "core/base/process.hpp"

namespace pastor {
namespace {

constexpr const char* kSharedSkills = ".agents/skills";
constexpr std::size_t kMostSetupItems = 2000;
constexpr int kDeepestSetupFolder = 4;

class SetupFinder {
public:
    explicit SetupFinder(fs::path within) : within_(std::move(within)) {}

    void add(AgentSetup kind, const std::string& name, const fs::path& path) {
        if (items_.size() < kMostSetupItems && is_readable(path)) {
            items_.push_back(
                {kind, name, path, within_, path.parent_path().native().ends_with(kSharedSkills)});
        }
    }

    void add_skills(const fs::path& folder) {
        for (const fs::path& skill : entries_of(folder)) {
            if (std::error_code absent; fs::is_regular_file(skill / "SKILL.md", absent)) {
                add(AgentSetup::skills, skill.filename(), skill);
            }
        }
    }

    /// One in a folder of its own is called FOLDER:NAME.
    void add_files(AgentSetup kind, const fs::path& folder, const std::string& prefix = "",
                   int depth = 0) {
        for (const fs::path& file : entries_of(folder)) {
            if (std::error_code absent;
                fs::is_directory(file, absent) && depth < kDeepestSetupFolder) {
                add_files(kind, file, prefix + file.filename().string() + ":", depth + 1);
            } else if (fs::is_regular_file(file, absent) &&
                       (file.extension() == ".md" || file.extension() == ".toml")) {
                add(kind, prefix + file.stem().string(), file);
            }
        }
    }

    void add_all(const SetupFolders& folders, const fs::path& own, const fs::path& top) {
        add_skills(own / "skills");
        if (folders.shares_skills) {
            add_skills(top / kSharedSkills);
        }
        for (const auto& folder : folders.subagents) {
            add_files(AgentSetup::subagents, own / folder);
        }
        for (const auto& folder : folders.commands) {
            add_files(AgentSetup::commands, own / folder);
        }
    }

    std::vector<SetupItem> take() { return std::move(items_); }

private:
    bool is_readable(const fs::path& path) const {
        std::error_code absent;
        return fs::exists(path, absent) && (within_.empty() || lies_within(path, within_));
    }

    std::set<fs::path> entries_of(const fs::path& folder) const {
        std::set<fs::path> entries;
        std::error_code absent;
        for (const auto& entry :
             fs::directory_iterator(is_readable(folder) ? folder : "", absent)) {
            if (!entry.path().filename().native().starts_with('.') &&
                items_.size() < kMostSetupItems) {
                entries.insert(entry);
            }
        }
        return entries;
    }

    fs::path within_;
    std::vector<SetupItem> items_;
};

}  // namespace

Strings repo_setup_folders(const Traits& traits) {
    // Even an agent that does not look in the shared folder often has links to it.
    const SetupFolders& folders = traits.setup_folders;
    Strings all{folders.in_repo + "/skills", kSharedSkills};
    for (const Strings& some : {folders.subagents, folders.commands}) {
        for (const auto& folder : some) {
            all.push_back(folders.in_repo + "/" + folder);
        }
    }
    return all;
}

std::vector<SetupItem> users_setup(const Adapter& adapter, const StringMap& environment) {
    const SetupFolders& folders = adapter.traits.setup_folders;
    const fs::path own = adapter.settings_folder(environment);
    SetupFinder finder({});
    finder.add(AgentSetup::instructions, folders.instructions, own / folders.instructions);
    if (folders.instructions == "CLAUDE.md") {
        finder.add_files(AgentSetup::instructions, own / "rules", "rules/");
    }
    finder.add_all(folders, own, variable(environment, "HOME"));
    return finder.take();
}

std::vector<SetupItem> repos_setup(const Traits& traits, const fs::path& folder) {
    SetupFinder finder(folder);
    finder.add_all(traits.setup_folders, folder / traits.setup_folders.in_repo, folder);
    return finder.take();
}

}  // namespace pastor
