// What the targets share.
#pragma once

#include "core/base/files.hpp"
#include "core/base/json.hpp"
#include "core/base/random.hpp"

namespace pastor::fuzz {

inline void require(bool holds, const char* rule) {
    if (!holds) {
        throw std::logic_error(rule);
    }
}

/// Nothing if it refuses in one of the two ways that callers expect.
template <typename Work>
auto unless_refused(Work work) -> std::optional<decltype(work())> {
    try {
        return work();
    } catch (const Error&) {
        return std::nullopt;
    } catch (const Json::exception&) {
        return std::nullopt;
    }
}

/// The first line, and the rest.
inline std::pair<std::string, std::string> halves(std::string_view input) {
    const auto end = std::min(input.find('\n'), input.size());
    return {std::string(input.substr(0, end)),
            std::string(input.substr(std::min(end + 1, input.size())))};
}

inline bool has_text(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

/// The input as a stream might bring it. Its own bytes choose the cuts, so the fuzzer moves them.
inline std::vector<std::string_view> pieces_of(std::string_view input) {
    std::vector<std::string_view> pieces;
    for (; !input.empty(); input.remove_prefix(pieces.back().size())) {
        pieces.push_back(input.substr(0, 1 + (input.size() + input[0] % 8U) % 23));
    }
    return pieces;
}

/// A folder that serves as a round's, or as a home.
struct ScratchFolder {
    ScratchFolder() {
        make_private_folder(path);
        write_file(path / "prompt", "Work.");
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ~ScratchFolder() { fs::remove_all(path); }

    fs::path path = fs::temp_directory_path() / ("pastor-fuzz-" + random_hex(12));
};

}  // namespace pastor::fuzz
