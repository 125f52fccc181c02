#pragma once

#include "core/base/files.hpp"
#include "core/base/redact.hpp"

namespace pastor {

/// What one run of a connector had to say, redacted and cut at 256 KiB. A folder keeps the newest
/// 20, and a run that says nothing makes no file.
class RunLog {
public:
    /// With an empty `folder`, the text is kept in `unwritten` instead.
    RunLog(fs::path folder, const StringMap& secrets)
        : folder_(std::move(folder)), redactor_(secrets) {}

    void add(std::string_view line);
    const std::string& unwritten() const { return unwritten_; }

    /// `text` as it may be shown or stored.
    std::string clean(std::string_view text) const { return redactor_(text); }

private:
    void open();

    fs::path folder_;
    Redactor redactor_;
    Fd file_;
    std::string unwritten_;
    std::size_t written_ = 0;
};

}  // namespace pastor
