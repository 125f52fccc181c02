#include "head/config/live_config.hpp"

#include <fcntl.h>

#include "tests/unit/support.hpp"

namespace pastor::test {
namespace {

/// A head's view of a config folder, on a clock at which every edit has long been complete.
struct WatchedFolder {
    WatchedFolder() { restart(); }

    void restart() {
        files.emplace([] { return SavedFiles::Clock::time_point::max() - std::chrono::hours(1); });
        live.emplace(folder.path, store, *files);
    }

    std::optional<Config> save(const std::string& text) {
        write_file(folder.path / "pastor.toml", text);
        return live->refresh();
    }

    TemporaryFolder folder;
    Store store{":memory:"};
    std::optional<SavedFiles> files;
    std::optional<LiveConfig> live;
};

}  // namespace

TEST_CASE("a broken edit keeps the last good config, also across a restart, until it is fixed") {
    WatchedFolder watched;
    REQUIRE(watched.save("[defaults]\ndeny = ['WebFetch']\n"));
    CHECK_FALSE(watched.save("[defaults]\ndeny = ['WebFetch'\n"));
    if (GENERATE(false, true)) {
        watched.restart();
        CHECK(watched.live->refresh().value().defaults.deny == Strings{"WebFetch"});
    }
    Strings warnings;
    watched.live->require_usable(warnings);
    CHECK_THAT(warnings.at(0), Catch::Contains("the last good config is in force") &&
                                   Catch::Contains("pastor.toml:2: error"));

    CHECK(watched.save("").value().defaults.deny.empty());
    CHECK(watched.live->error() == nullptr);
}

TEST_CASE("a config file that has gone is an error, and not an empty config") {
    WatchedFolder watched;
    REQUIRE(watched.save("[defaults]\ndeny = ['WebFetch']\n"));
    fs::remove(watched.folder.path / "pastor.toml");
    CHECK_FALSE(watched.live->refresh());
    REQUIRE(watched.live->error() != nullptr);
    CHECK(watched.live->error()->message == "has gone");
}

TEST_CASE("a head that starts in the middle of a save awaits its end") {
    WatchedFolder watched;
    Fd writer = open_file(watched.folder.path / "pastor.toml", O_WRONLY | O_CREAT);
    CHECK_FALSE(watched.live->refresh());
    CHECK(watched.live->awaits_first_reading());
    writer = Fd();
    CHECK(watched.live->refresh());
    CHECK_FALSE(watched.live->awaits_first_reading());
}

}  // namespace pastor::test
