#include "runner/walls/hints.hpp"

#include <unistd.h>

#include "core/base/json.hpp"
#include "core/base/process.hpp"
#include "runner/walls/no_touch.hpp"
#include "runner/walls/stage.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMostHints = 10;
constexpr std::size_t kMostEventBytes = 1 << 20;
constexpr std::size_t kMostErrorBytes = 2000;
constexpr std::size_t kLinesAbove = 4;

constexpr std::array kGpgFailures{"gpg failed to sign"};
/// What ssh-keygen says when the key is only in an agent, or has a passphrase.
constexpr std::array kSshSigningFailures{"Couldn't get agent socket", "No private key found for",
                                         "incorrect passphrase supplied"};

template <typename Phrases>
bool says_any(std::string_view text, const Phrases& phrases) {
    return std::any_of(phrases.begin(), phrases.end(), [&](const char* phrase) {
        return text.find(phrase) != std::string_view::npos;
    });
}

bool may_need_hint(std::string_view text) {
    return may_hold_file_error(text) || says_any(text, kGpgFailures) ||
           says_any(text, kSshSigningFailures);
}

bool is_below_any(const fs::path& path, const Strings& roots) {
    return std::any_of(roots.begin(), roots.end(),
                       [&](const std::string& root) { return begins_with(path, root); });
}

bool has_word(const std::string& command, const std::string& word) {
    return (command + " ").find(" " + shell_quote(word) + " ") != std::string::npos;
}

/// Whether the user's own rights explain no error there. The keeper is outside the walls.
bool is_open_to_user(fs::path path) {
    while (::access(path.c_str(), F_OK) != 0 && errno == ENOENT && path.has_relative_path()) {
        path = path.parent_path();
    }
    return ::access(path.c_str(), R_OK | W_OK) == 0;
}

/// The texts in an agent's event, but for what a person or a model wrote and a file tool read.
void collect_results(const Json& event, Strings& texts) {
    if (event.is_string()) {
        texts.push_back(event.get<std::string>());
    }
    const std::string type = text_at(event, "type");
    if (!event.is_structured() || type == "assistant" || type == "stream_event" ||
        type == "result" || type == "message" || type == "agent_message" || type == "reasoning") {
        return;
    }
    for (const auto& part : event.items()) {
        if (!contains(std::array{"prompt", "command", "tool_input", "file"}, part.key())) {
            collect_results(part.value(), texts);
        }
    }
}

}  // namespace

Hints::Hints(const Plan& plan, const RoundContext& context, const Guard* guard)
    : plan_(plan),
      context_(context),
      guard_(guard),
      layout_(layout_of({context.folder})),
      no_touch_(no_touch_paths(plan, context)) {}

Strings Hints::on_output(std::string_view bytes) {
    const auto whole = bytes.rfind('\n') + 1;
    Strings hints;
    if (whole > 0) {
        hints = about(unfinished_.append(bytes.substr(0, whole)));
        unfinished_.clear();
    }
    if (unfinished_.size() < kMostEventBytes) {
        unfinished_ += bytes.substr(whole);
    }
    return hints;
}

Strings Hints::about(std::string_view lines) {
    Strings hints;
    if (given_.size() >= kMostHints || !may_need_hint(lines)) {
        before_.append(lines.substr(lines.size() - std::min(lines.size(), kMostErrorBytes)));
        before_.erase(0, before_.size() - std::min(before_.size(), kMostErrorBytes));
    } else if (!adapter_for(plan_.kind).converses()) {
        read_text(lines, hints);
    } else {
        Strings texts;
        for (const auto& line : split(lines, '\n')) {
            try {
                collect_results(line.size() < kMostEventBytes ? parse_json(line) : Json(), texts);
            } catch (const Error&) {
                texts.push_back(line);
            }
        }
        for (const auto& text : texts) {
            before_.clear();
            read_text(text, hints);
        }
    }
    return hints;
}

void Hints::read_text(std::string_view text, Strings& hints) {
    for (const auto& line : split(without_colours(text), '\n')) {
        if (line.size() > kMostErrorBytes) {
            continue;
        }
        const auto error = file_error_in(line, without_colours(last_lines(before_, kLinesAbove)));
        const auto hint = error ? hint_for(*error) : hint_for_signing(line);
        if (hint && given_.size() < kMostHints && given_.insert(*hint).second) {
            hints.push_back(printable_line(*hint));
        }
        before_ = std::string(last_lines(before_, kLinesAbove)) + line + "\n";
    }
}

/// A relative path is from the folder of the last command that names it, or else of the last of
/// all. Nothing for a program that could not be started, which gives the same error.
std::optional<fs::path> Hints::locate(const std::string& printed) const {
    fs::path folder = context_.workdir;
    if (guard_ != nullptr) {
        bool is_named = !is_open_to_user(context_.workdir / printed);
        for (const AuditRecord& start : guard_->latest_starts()) {
            if (start.kind == AuditRecord::Kind::refused) {
                if (start.command == printed) {
                    return std::nullopt;
                }
            } else if (const bool names = has_word(start.command, printed); names || !is_named) {
                folder = start.folder;
                is_named = names;
            }
        }
    }
    const fs::path path = (folder / printed).lexically_normal();
    std::error_code failure;
    const fs::path real = plan_.containment.enclosed() ? path : fs::weakly_canonical(path, failure);
    return failure || printed.empty() ? std::nullopt : std::optional(real);
}

std::optional<std::string> Hints::hint_for(const FileError& error) const {
    std::optional<std::string> hint;
    for (const auto& printed : error.paths) {
        const auto path = locate(printed);
        if (!path || (error.number == EACCES && !is_open_to_user(*path))) {
            return std::nullopt;
        }
        auto why =
            error.number == EACCES ? why_not_writable(*path) : why_read_only(*path, error.number);
        if (layout_.by_mounts && error.number == EROFS && (!why || plan_.containment.enclosed()) &&
            is_open_to_user(*path)) {
            why = why_not_writable(*path);
        }
        if (why) {
            hint = fmt::format("pastor refused a write to {}: {}", clip(path->native(), 200), *why);
        }
    }
    // As after a shell's own `cd`, which starts no program.
    if (!hint && error.number == EROFS && !no_touch_.empty() && !error.paths.empty() &&
        !error.paths[0].starts_with('/')) {
        return "pastor keeps these read-only, since `no_touch` names them: " +
               join(plan_.containment.no_touch, ", ");
    }
    return hint;
}

std::optional<std::string> Hints::why_not_writable(const fs::path& path) const {
    if (!layout_.writable || context_.walls.no_write_limits || begins_with(path, "/proc") ||
        std::any_of(layout_.writable->begin(), layout_.writable->end(),
                    [&](const std::string& root) { return lies_within(path, root); })) {
        return std::nullopt;
    }
    if (plan_.mode == Mode::read_only) {
        return "the task's `profile` only reads; one such as develop may write";
    }
    if (is_below_any(path, no_touch_)) {
        return why_read_only(path, EROFS);
    }
    return "it is outside the workspace; to allow it, add a folder that exists and holds it to "
           "`writable`, in [defaults] or on the flock";
}

std::optional<std::string> Hints::why_read_only(const fs::path& path, int error) const {
    // A mount point is busy, and so are the folders that are pinned above it.
    if (std::any_of(no_touch_.begin(), no_touch_.end(), [&](const std::string& root) {
            return error == EBUSY ? begins_with(root, path) : begins_with(path, root);
        })) {
        return "`no_touch` protects it";
    }
    if (error == EBUSY) {
        return std::nullopt;
    }
    if (!plan_.containment.enclosed()) {
        const Covers& covers = layout_.covers;
        const bool is_covered =
            is_below_any(path, covers.hidden) || is_below_any(path, covers.read_only);
        if (is_covered && !context_.walls.no_mounts) {
            return "it is pastor's own or git's settings, which no key opens to a task with "
                   "restrictions";
        }
        return std::nullopt;
    }
    for (const auto& written : plan_.containment.sandbox.read_only) {
        if (begins_with(path, expand_home(written, variable(context_.environment, "HOME")))) {
            return "`sandbox.read_only` shows it, and no key makes it writable; copy it to /tmp";
        }
    }
    if (is_below_any(path, {context_.workdir, "/tmp", "/var/tmp", kBoxHome})) {
        return std::nullopt;
    }
    return "under this `isolation` only the workspace, /tmp, /var/tmp and the home can be written; "
           "`sandbox.home` keeps a home between tasks";
}

std::optional<std::string> Hints::hint_for_signing(std::string_view line) const {
    const bool is_gpgs = says_any(line, kGpgFailures);
    if (!is_gpgs && !says_any(line, kSshSigningFailures)) {
        return std::nullopt;
    }
    if (plan_.containment.enclosed()) {
        return "pastor gives a sandbox none of your keys; commit there with --no-gpg-sign";
    }
    if (is_gpgs) {
        return "pastor cannot enter a passphrase; if the key has one, sign something by hand on "
               "this machine, so that gpg-agent has it for the next round";
    }
    if (!context_.environment.contains("SSH_AUTH_SOCK")) {
        return "pastor keeps ssh-agent from a task; to sign with it, set `pass_env = "
               "[\"SSH_AUTH_SOCK\"]` in [defaults] or on the flock";
    }
    return std::nullopt;
}

}  // namespace pastor
