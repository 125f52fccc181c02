#include "runner/sandbox/proxy_settings.hpp"

#include <unistd.h>

#include "core/base/files.hpp"
#include "core/base/process.hpp"

namespace pastor {
namespace {

constexpr std::size_t kMaxSettingsBytes = 64 << 10;

}  // namespace

StringMap files_naming_proxy(const StringMap& environment, const std::string& inner) {
    Strings urls;
    for (const char* name :
         {"https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}) {
        if (const std::string url = variable(environment, name); contains(url, ':')) {
            urls.push_back(url.substr(0, url.find_last_not_of('/') + 1));
        }
    }
    if (urls.empty()) {
        return {};
    }
    std::error_code absent;
    std::vector<fs::path> files;
    for (const char* folder : {"/etc", "/etc/profile.d", "/etc/apt/apt.conf.d",
                               "/etc/environment.d", "/etc/zsh", "/etc/dnf"}) {
        files.insert(files.end(), fs::directory_iterator(folder, absent), {});
    }
    StringMap changed;
    for (const fs::path& file : files) {
        if (!fs::is_regular_file(fs::symlink_status(file, absent)) ||
            ::access(file.c_str(), R_OK) != 0 || fs::file_size(file, absent) > kMaxSettingsBytes) {
            continue;
        }
        const std::string before = read_file(file, 2 * kMaxSettingsBytes).value_or("");
        std::string text = before;
        for (const std::string& url : urls) {
            text = replace_all(text, url, inner);
        }
        if (text != before) {
            changed[file] = std::move(text);
        }
    }
    return changed;
}

}  // namespace pastor
