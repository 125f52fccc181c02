#include "core/store/button_store.hpp"

#include "core/base/json.hpp"
#include "core/store/connection.hpp"

namespace pastor {

void ButtonStore::add(const std::string& notifier, const std::string& token, const Button& button,
                      Time forget_at) {
    db_.run("INSERT INTO buttons VALUES (?, ?, ?, ?)", token, notifier, forget_at,
            json_line(button));
}

std::optional<Button> ButtonStore::find(const std::string& notifier, const std::string& token) {
    const auto body =
        db_.text("SELECT body FROM buttons WHERE token = ? AND notifier = ?", token, notifier);
    return body ? std::optional(parse_json(*body).get<Button>()) : std::nullopt;
}

void ButtonStore::remove(const std::string& token) {
    db_.run("DELETE FROM buttons WHERE token = ?", token);
}

void ButtonStore::forget_old(Time now) { db_.run("DELETE FROM buttons WHERE forget_at <= ?", now); }

std::map<std::string, Time> ButtonStore::notifiers() {
    std::map<std::string, Time> last;
    for (auto rows = db_.query("SELECT notifier, max(forget_at) FROM buttons GROUP BY 1");
         rows.next();) {
        last[rows.text(0)] = Time(Time::duration(rows.number(1)));
    }
    return last;
}

}  // namespace pastor
