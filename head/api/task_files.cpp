#include "core/api/task_files.hpp"

#include "head/api/operation.hpp"

namespace pastor::api {
namespace {

void require_piece(Store& store, TaskId id, Piece kind, const std::string& name) {
    if (const Strings known = keys_of(store.piece_sizes(id, kind)); !contains(known, name)) {
        throw Error("unknown_" + name_of(kind), "{} has no {} \"{}\"{}", task_name(id),
                    name_of(kind), clip(name, 80),
                    known.empty() ? "" : "; " + suggest(name, known));
    }
}

TaskFiles::Reply task_files(Call& call, const TaskFiles& request) {
    const Task task = call.ledger.task(request.id);
    if (task.live()) {
        call.warnings.emplace_back("a round's files come when it ends");
    }
    std::vector<FileRow> rows;
    for (const auto& [name, digits] : call.ledger.store().piece_sizes(task.id, Piece::file)) {
        rows.push_back({name, digits / 2});
    }
    return rows;
}

FileContent task_file(Call& call, const TaskFile& request) {
    Store& store = call.ledger.store();
    require_piece(store, call.ledger.task(request.id).id, Piece::file, request.name);
    return {store.joined_pieces(request.id, {Piece::file, request.name})};
}

/// All that follows `cursor`, which it moves on.
ServiceLog read_service_log(Store& store, const TaskServiceLog& request, std::int64_t& cursor) {
    ServiceLog log{request.id, request.service};
    while (const auto piece =
               store.piece_after(request.id, {Piece::service, request.service}, cursor)) {
        log.text += piece->text;
        cursor = piece->cursor;
        if (request.lines) {
            log.text = std::string(last_lines(log.text, *request.lines));
        }
    }
    log.cursor = cursor;
    return log;
}

LongAnswer<TaskServiceLog> task_service_log(Call& call, const TaskServiceLog& request) {
    Ledger& ledger = call.ledger;
    if (!ledger.task(request.id).live() || !request.follow) {
        require_piece(ledger.store(), request.id, Piece::service, request.service);
    }
    return [&ledger, rest = request](bool) mutable -> Next<TaskServiceLog> {
        const ServiceLog log = read_service_log(ledger.store(), rest, rest.cursor);
        rest.lines.reset();
        if (!rest.follow || !ledger.board().live.contains(rest.id)) {
            return ServiceLogEnd{log};
        }
        return log.text.empty() ? std::nullopt : Next<TaskServiceLog>(log);
    };
}

}  // namespace

Operations task_file_operations() {
    return {
        operation(task_files, Effect::reads),
        operation(task_file, Effect::reads),
        operation(task_service_log, Effect::reads),
    };
}

}  // namespace pastor::api
