#include "core/config/client.hpp"

#include "core/config/table.hpp"
#include "core/config/values.hpp"

namespace pastor {

std::optional<RemoteHead> read_client(const std::string& file, std::string_view text,
                                      Problems& problems) {
    auto client = Table::parse(file, text, problems);
    auto table = client ? client->table("head") : std::nullopt;
    if (client) {
        client->finish();
    }
    if (!table) {
        return std::nullopt;
    }
    const RemoteHead head{table->text("ssh").value_or(""),
                          table->text("pastor").value_or("pastor")};
    table->finish();
    if (!is_ssh_target(head.ssh)) {
        table->error("ssh", "must be one word that ssh takes for a destination", kSshTargetHelp);
    }
    return head;
}

}  // namespace pastor
