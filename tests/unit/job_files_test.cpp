#include "head/config/job_files.hpp"

#include <fcntl.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "tests/unit/support.hpp"

namespace pastor::test {

TEST_CASE("a job's file is opened again only when it may have changed") {
    const TemporaryFolder folder;
    const Places places{folder.path, folder.path / "state", folder.path / "data"};
    make_private_folder(places.jobs());
    const auto save = [&](const char* name, const char* text) {
        write_all(open_file(places.job(name), O_WRONLY | O_CREAT | O_TRUNC).get(), text);
        fs::last_write_time(places.job(name), fs::file_time_type::clock::now() - Seconds(60));
    };
    const auto before = JobFiles::Clock::now();
    save("a", "every = '1d'\n");

    const Fd notices(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
    REQUIRE(::inotify_add_watch(notices.get(), places.job("a").c_str(), IN_OPEN) >= 0);
    const auto was_opened = [&] {
        std::array<char, 4096> bytes{};
        return ::read(notices.get(), bytes.data(), bytes.size()) > 0;
    };
    SavedFiles saved_files;
    JobFiles files(places, saved_files);
    CHECK(files.refresh(before));
    CHECK(was_opened());
    // So soon after an edit, another could leave the same size and times.
    CHECK_FALSE(files.refresh(before));
    CHECK(was_opened());

    const auto later = before + std::chrono::hours(1);
    files.refresh(later);
    was_opened();
    save("b", "every = '2d'\n");
    CHECK(files.refresh(later));
    CHECK_FALSE(files.refresh(later));
    CHECK_FALSE(was_opened());

    save("a", "every = '10d'\n");
    fs::remove(places.job("b"));
    CHECK(files.refresh(later));
    CHECK(keys_of(files.sources().jobs) == Strings{"a"});
    CHECK(files.sources().jobs.at("a").text == "every = '10d'\n");
}

}  // namespace pastor::test
