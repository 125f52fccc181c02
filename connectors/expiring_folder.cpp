#include "connectors/expiring_folder.hpp"

#include "core/base/process.hpp"

namespace pastor::connectors {

fs::path expiring_folder(const char* name, Seconds age) {
    fs::path folder = fs::path(variable("PASTOR_CONNECTOR_STATE_DIR")) / name;
    fs::create_directories(folder);
    for (const auto& entry : fs::directory_iterator(folder)) {
        std::error_code gone;
        if (entry.last_write_time(gone) < fs::file_time_type::clock::now() - age) {
            fs::remove(entry, gone);
        }
    }
    return folder;
}

}  // namespace pastor::connectors
