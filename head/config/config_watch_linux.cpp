#include <sys/inotify.h>

#include <vector>

#include "core/base/error.hpp"
#include "head/config/config_watch.hpp"

namespace pastor {
namespace {

/// An editor saves in several steps, and between them the file may be empty or missing.
constexpr std::chrono::milliseconds kSettle{100};

int open_queue() {
    const int queue = ::inotify_init1(IN_CLOEXEC);
    return queue >= 0 ? queue : throw system_failure("watch the config folder");
}

}  // namespace

ConfigWatch::ConfigWatch(Loop& loop, Places places, Callback changed)
    : places_(std::move(places)),
      changed_(std::move(changed)),
      queue_(open_queue()),
      settle_(loop),
      notices_(loop, Fd(queue_), {[this](std::string_view) {
                   settle_.set(kSettle, [this] {
                       watch();
                       changed_();
                   });
               }}) {
    watch();
}

/// Each file's real folder, since dotfiles are often links; failing that, its nearest ancestor.
void ConfigWatch::watch() {
    constexpr auto kChanges =
        IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_DELETE_SELF | IN_MOVE_SELF;
    std::error_code ignored;
    std::vector<fs::path> files{places_.config / "-", places_.config / "pastor.toml",
                                places_.config / "flock.toml", places_.jobs() / "-",
                                places_.connectors() / "-"};
    files.insert(files.end(), fs::directory_iterator(places_.jobs(), ignored), {});
    for (const auto& connector : fs::directory_iterator(places_.connectors(), ignored)) {
        files.push_back(connector.path() / "-");
    }
    files.push_back(places_.config / "connectors/-");
    for (const auto& connector : fs::directory_iterator(places_.config / "connectors", ignored)) {
        files.push_back(places_.env_file(connector.path().filename()));
    }
    for (const fs::path& file : files) {
        fs::path folder = fs::weakly_canonical(file, ignored).parent_path();
        while (::inotify_add_watch(queue_, folder.c_str(), kChanges) < 0 &&
               folder.has_relative_path()) {
            folder = folder.parent_path();
        }
    }
}

}  // namespace pastor
