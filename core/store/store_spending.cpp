#include "core/base/json.hpp"
#include "core/store/connection.hpp"

namespace pastor {

void Store::add_spending(const std::string& day, const Task& task, const Charge& charge) {
    const Usage& usage = charge.usage;
    db_->run(
        "INSERT INTO spending VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO "
        "UPDATE SET"
        " cost = cost + excluded.cost, input = input + excluded.input,"
        " output = output + excluded.output, cache_read = cache_read + excluded.cache_read,"
        " cache_write = cache_write + excluded.cache_write, turns = turns + excluded.turns,"
        " unpriced = unpriced + excluded.unpriced,"
        " unpriced_cost = unpriced_cost + excluded.unpriced_cost",
        day, task.id, charge.provider.value_or(""), charge.model, task.flock, task.job,
        task.setup->agent, usage.cost_usd, usage.input_tokens, usage.output_tokens,
        usage.cache_read_tokens, usage.cache_write_tokens, usage.turns, usage.unpriced_tokens,
        usage.unpriced_usd);
}

std::int64_t Store::add_reply_in_flight(const ReplyInFlight& reply) {
    const Charge& charge = reply.estimate;
    db_->database.exec("PRAGMA synchronous = NORMAL");
    std::exception_ptr failure;
    try {
        db_->run("INSERT INTO replies_in_flight VALUES (NULL, ?, ?, ?, ?)", reply.task,
                 charge.provider.value(), charge.model, json_line(charge.usage));
    } catch (const std::exception&) {
        failure = std::current_exception();
    }
    db_->database.exec("PRAGMA synchronous = FULL");
    if (failure) {
        std::rethrow_exception(failure);
    }
    return db_->database.getLastInsertRowid();
}

void Store::remove_reply_in_flight(std::int64_t id) {
    db_->run("DELETE FROM replies_in_flight WHERE id = ?", id);
}

std::vector<ReplyInFlight> Store::take_replies_in_flight() {
    std::vector<ReplyInFlight> replies;
    for (auto rows =
             db_->query("DELETE FROM replies_in_flight RETURNING task, provider, model, usage");
         rows.next();) {
        replies.push_back(
            {rows.number(0), {rows.text(1), rows.text(2), parse_json(rows.text(3)).get<Usage>()}});
    }
    return replies;
}

std::vector<SpendingRow> Store::spending(const std::vector<SpendingKey>& by,
                                         const std::string& since, std::optional<int> costliest) {
    Strings keys;
    for (const SpendingKey key : by) {
        keys.push_back(name_of(key));
    }
    auto rows = db_->query(
        fmt::format("SELECT sum(cost), sum(input), sum(output), sum(cache_read), sum(cache_write),"
                    " sum(turns), sum(unpriced), sum(unpriced_cost), {0} FROM {1}"
                    " WHERE day >= ? GROUP BY {0} ORDER BY {2}{0} LIMIT ?",
                    join(keys, ", "),
                    contains(by, SpendingKey::task) ? "spending" : "spending_sums",
                    costliest ? "sum(cost + unpriced_cost) DESC, " : ""),
        since, costliest.value_or(-1));
    std::vector<SpendingRow> sums;
    while (rows.next()) {
        sums.push_back({{},
                        {rows.real(0), rows.number(1), rows.number(2), rows.number(3),
                         rows.number(4), rows.number(5), rows.number(6), rows.real(7)}});
        for (int key = 0; key < std::ssize(keys); ++key) {
            sums.back().keys.push_back(rows.text(8 + key));
        }
    }
    return sums;
}

Strings Store::models_of(const Task& task) {
    Strings models;
    for (auto rows =
             db_->query("SELECT model FROM spending WHERE day >= ? AND task = ? AND model != ''"
                        " GROUP BY 1 ORDER BY sum(cost + unpriced_cost) DESC",
                        local_date(task.created_at), task.id);
         rows.next();) {
        models.push_back(rows.text(0));
    }
    return models;
}

}  // namespace pastor
