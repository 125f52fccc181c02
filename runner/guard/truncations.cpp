#include "runner/guard/truncations.hpp"

#include <unistd.h>

#include "core/base/error.hpp"
#include "runner/guard/caller.hpp"
#include "runner/walls/landlock.hpp"
#include "runner/walls/stage.hpp"

namespace pastor {

Truncations::Truncations(const Plan& plan, const RoundContext& context) {
    if (!plan.limits_writes() || !misses_truncation()) {
        return;
    }
    // Now, before the task can put a link in the place of one. A sandbox's paths are its own.
    for (const auto& path : layout_of({context.folder}).writable.value_or(Strings{})) {
        std::error_code absent;
        writable_.push_back(
            plan.containment.enclosed() ? path : fs::weakly_canonical(path, absent).string());
    }
}

int Truncations::perform(const Notice& notice) const {
    if (!notice.native) {
        return EACCES;
    }
    try {
        Caller caller(notice.thread);
        const std::string path = caller.text_at(notice.path);
        const Fd file = path.empty() ? Fd() : caller.open(path);
        if (!file) {
            return path.empty() ? ENOENT : errno;
        }
        const fs::path real = path_of(file);
        if (std::none_of(writable_.begin(), writable_.end(),
                         [&](const std::string& root) { return begins_with(real, root); })) {
            return EACCES;
        }
        // The descriptor is on the task's own mount, so what is read-only there stays so.
        const std::string opened = fmt::format("/proc/self/fd/{}", file.get());
        return ::truncate(opened.c_str(), notice.length) == 0 ? 0 : errno;
    } catch (const Error&) {
        return EACCES;
    }
}

}  // namespace pastor
