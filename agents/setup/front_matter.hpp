#pragma once

#include "core/base/text.hpp"

namespace pastor {

/// A Markdown file that may begin with YAML between two lines of dashes. The YAML is only cut up by
/// its top keys, so what is kept reaches the agent as it was written.
class FrontMatter {
public:
    explicit FrontMatter(std::string_view file);

    /// As one line, for a key that has text. Empty if there is no such key.
    std::string value(std::string_view key) const;
    const std::string& body() const { return body_; }

    /// Returns the keys that it has dropped. Whatever is not plainly `key:` is dropped too.
    Strings keep_only(const Strings& keys);

    void set(const std::string& key, const std::string& value);

    std::string text() const;

private:
    /// Each key, and its lines.
    std::vector<std::pair<std::string, std::string>> entries_;
    std::string body_;
};

}  // namespace pastor
