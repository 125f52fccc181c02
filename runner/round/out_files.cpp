#include "runner/round/out_files.hpp"

#include <unistd.h>

#include "core/config/sandbox.hpp"
#include "runner/workspace/file_tree.hpp"

namespace pastor {
namespace {

constexpr std::size_t kFilePieceBytes = 256 << 10;
constexpr std::size_t kMostNamedLeft = 6;

void send_out_file(const std::string& name, std::string_view bytes, Journal& journal) {
    for (std::size_t at = 0; at == 0 || at < bytes.size(); at += kFilePieceBytes) {
        journal.record(event::FilePiece{name, at == 0, to_hex(bytes.substr(at, kFilePieceBytes))});
    }
}

}  // namespace

void send_out_files(const RoundFolder& round, const fs::path& out, const Redactor& redactor,
                    Journal& journal) {
    if (::rmdir(out.c_str()) == 0 || !fs::is_directory(fs::symlink_status(out))) {
        return;
    }
    // The smallest first, so that one huge file holds back no other.
    std::multimap<std::uintmax_t, fs::path> files;
    std::size_t left = 0;
    Strings examples;
    const auto leave = [&](const fs::path& file, const std::string& why) {
        if (++left <= kMostNamedLeft) {
            examples.push_back(
                fmt::format("{} ({})", clip(file.lexically_relative(out).native(), 200), why));
        }
    };
    const std::string past_limit = fmt::format("a round sends at most {} files and {}",
                                               kMostOutFiles, format_size(kMaxOutBytes));
    for_each_file(out, [&](const fs::path& file, fs::file_type type) {
        const std::string name = file.lexically_relative(out);
        if (type != fs::file_type::regular || ::access(file.c_str(), R_OK) != 0) {
            return leave(file, "not a plain, readable file");
        }
        if (!is_inner_path(name) || redactor(name) != name) {
            return leave(file, "its name is not plain text");
        }
        files.emplace(fs::file_size(file), file);
        if (files.size() > kMostOutFiles) {
            leave(files.extract(std::prev(files.end())).mapped(), past_limit);
        }
    });
    std::uintmax_t room = kMaxOutBytes;
    std::size_t sent = 0;
    for (const auto& [size, file] : files) {
        const std::string bytes = size <= room ? read_file(file, room).value_or("") : "";
        const std::string redacted = redactor(bytes);
        const bool is_text = is_utf8(bytes) && !contains(bytes, '\0');
        const std::string& content = is_text ? redacted : bytes;
        if (size > room || content.size() > room) {
            leave(file, past_limit);
        } else if (!is_text && redacted.find("[redacted") != std::string::npos) {
            leave(file, "it holds a secret, and is not text");
        } else {
            room -= content.size();
            send_out_file(file.lexically_relative(out), content, journal);
            ++sent;
        }
    }
    if (sent > 0) {
        journal.show(fmt::format("[it left {} file{}; see `pastor task files`]\n", sent,
                                 sent == 1 ? "" : "s"));
    }
    if (left == 0) {
        journal.sync();
        return remove_tree(out);
    }
    journal.warn(fmt::format(
        "{}{} did not come back; unless it is a pool's, the machine keeps {} for 30 days",
        join(examples, ", "),
        left > kMostNamedLeft ? fmt::format(" and {} more", left - kMostNamedLeft) : "",
        round.kept_out().string()));
}

}  // namespace pastor
