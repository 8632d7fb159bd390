#include "tarn/service/uploads.h"

#include <filesystem>

#include "tarn/base/problems.h"
#include "tarn/base/scope_exit.h"
#include "tarn/base/text.h"
#include "tarn/engine/constraints.h"
#include "tarn/engine/table_writer.h"
#include "tarn/ingest/input_files.h"
#include "tarn/ingest/text_input.h"
#include "tarn/payload/column.h"
#include "tarn/service/upload_ledger.h"
#include "tarn/storage/local_store.h"
#include "tarn/storage/location.h"

namespace tarn {
namespace {

// Files of any size pass through so much.
constexpr int64_t kUploadMemory = 256 * kMiB;

// The readers' hints name the options of `tarn load`.
Error WithRequestFields(const Error& error) {
  constexpr std::array<std::pair<std::string_view, const char*>, 9> kFields = {
      {{"--date-order", "DateOrder"},
       {"--decimal", "Decimal"},
       {"--delimiter", "Delimiter"},
       {"--encoding", "Encoding"},
       {"--ignore-extra-columns", "IgnoreExtraColumns"},
       {"--input", "Input"},
       {"--no-header", "NoHeader"},
       {"--null", "Nulls"},
       {"--skip", "Skip"}}};
  std::string hint = error.hint();
  // This one is about new tables, and has a clause of its own at the end.
  if (const size_t type = hint.rfind("--type"); type != std::string::npos)
    hint.resize(std::min(hint.find_last_of(",;", type), type));
  for (const auto& [option, field] : kFields) {
    for (size_t at = 0; (at = hint.find(option, at)) != std::string::npos;)
      hint.replace(at, option.size(), field);
  }
  return error.Hint("{}", hint);
}

// Turns uploads into data files of one table.
class UploadWriter {
 public:
  UploadWriter(Engine& engine, TablePtr table, ReadOptions options, std::stop_token stop)
      : engine_(engine),
        reading_({engine.resources().threads, std::min(engine.resources().memory, kUploadMemory)}),
        table_(std::move(table)),
        options_(std::move(options)),
        stop_(std::move(stop)) {}

  // Sets the upload's rows, or else its error.
  void Add(Upload& upload) {
    const std::string stored = UploadLocation(*table_, upload.id);
    // The readers take local files, and read them twice.
    const std::string path =
        IsRemote(stored)
            ? std::string(std::filesystem::temp_directory_path() / ("tarn-upload-" + NewUuid()))
            : Canonical(stored);
    const ScopeExit remove([&] {
      if (IsRemote(stored)) MakeLocalStore()->TryDelete(path);
    });
    try {
      if (IsRemote(stored))
        CopyObject(*table_->store()->Open(stored), *MakeLocalStore()->Create(path), stop_);
      upload.error.clear();
      upload.rows = Write(path, upload.name);
    } catch (const Error& error) {
      if (!BlamesInput(error)) throw;
      std::tie(upload.line, upload.error) = LineAndCause(path, WithRequestFields(error));
    }
  }

  const std::vector<FilePtr>& added() const { return added_; }
  const std::shared_ptr<PendingFiles>& files() const { return files_; }

  // Whether the files are right for this later state of the table too.
  bool Fits(const Table& later) const {
    return later.schema().fields == table_->schema().fields &&
           later.spec().id == table_->spec().id &&
           later.rules().constraints == table_->rules().constraints;
  }

 private:
  int64_t Write(const std::string& path, const std::string& name) {
    options_.name = name;
    const InputFiles input(reading_, {path}, options_, [](int64_t) {}, stop_);
    TableWriter writer(*table_, table_->schema().fields, *files_, reading_.resources());
    input.Read(0, table_->schema().fields, [&](Batch batch) { writer.Append(std::move(batch)); });
    const std::vector<FilePtr> written = writer.Finish();
    CheckNewRows(engine_, table_, written, *files_, stop_);
    int64_t rows = 0;
    for (const FilePtr& file : written) rows += added_.emplace_back(file)->rows;
    return rows;
  }

  Engine& engine_;  // For the table's own SQL. It is locked, and so cannot open an upload.
  Engine reading_;
  TablePtr table_;
  ReadOptions options_;
  std::stop_token stop_;
  std::shared_ptr<PendingFiles> files_ = std::make_shared<PendingFiles>(table_->store());
  std::vector<FilePtr> added_;
};

Change ChangeFor(const Table& table, const std::vector<FilePtr>& added, bool replaces) {
  Change change{.added = added};
  if (!replaces) return change;
  change.kind = Change::kModify;
  change.read_filter = Predicate();
  for (const ScanPlan plan = table.Plan(table.Head(), {}); const FileTask& task : plan.tasks)
    change.removed.push_back(task.file);
  return change;
}

}  // namespace

Uploads::Uploads(const Catalog& catalog, const TableName& table)
    : catalog_(catalog), table_(UploadLedger(catalog, *catalog.LoadTable(table)).table()) {}

Upload Uploads::Receive(const std::string& name, const Body& body) const {
  catalog_.caller().Require(Privilege::kInsert, table_->name());
  table_->RequireWritable();
  const bool has_control =
      std::ranges::any_of(name, [](char c) { return static_cast<uint8_t>(c) < 0x20; });
  if (name.empty() || name.size() > 1024 || has_control || !payload::IsUtf8(name))
    throw Invalid("an upload needs a name: up to 1,024 bytes of UTF-8, without control characters")
        .Hint("add ?name=orders.csv");
  Upload upload{.id = NewUuid(), .name = name, .principal = catalog_.caller().name};
  const auto writer = table_->store()->Create(UploadLocation(*table_, upload.id));
  body([&](std::string_view bytes) {
    writer->Append(bytes);
    upload.size += std::ssize(bytes);
  });
  if (upload.size == 0)
    throw Invalid("{} is empty", name).Hint("send its bytes as the request's body");
  writer->Close();
  upload.uploaded_ms = catalog_.clock().NowMs();
  catalog_.uploads(*table_).Add(upload);
  return upload;
}

std::vector<Upload> Uploads::List(const std::string& status, RecordPage page) const {
  const Caller& caller = catalog_.caller();
  return catalog_.uploads(*table_).List(
      status, caller.Has(Privilege::kSelect, table_->name()) ? "" : caller.name, page);
}

Upload Uploads::Get(const std::string& id, Privilege for_others) const {
  const auto upload = catalog_.uploads(*table_).Find(id);
  if (!upload) throw NotFound("{} has no file {}", table_->name().ToString(), id);
  if (upload->principal != catalog_.caller().name)
    catalog_.caller().Require(for_others, table_->name());
  return *upload;
}

void Uploads::Delete(const std::string& id) const {
  catalog_.caller().Require(Privilege::kInsert, table_->name());
  const Upload upload = Get(id, Privilege::kModify);
  if (!UploadLedger(catalog_, *table_).Remove(upload))
    throw Conflict("cannot delete {}: it is completed", upload.name)
        .Hint("its rows are the table's now; DELETE or RESTORE removes them");
  table_->store()->Delete(UploadLocation(*table_, id));
}

std::vector<Upload> Uploads::Waiting(const ProcessRequest& request) const {
  std::vector<Upload> waiting;
  const std::set ids(request.ids.begin(), request.ids.end());
  for (const std::string& id : ids) {
    if (Upload upload = Get(id, Privilege::kModify); !upload.is_completed())
      waiting.push_back(std::move(upload));
  }
  if (request.replaces && !waiting.empty() && waiting.size() < ids.size())
    throw Conflict("some of these files are completed, and replacing would drop their rows")
        .Hint("upload them again, or choose only files that are pending");
  std::ranges::sort(waiting, {}, &Upload::number);
  return waiting;
}

std::vector<Upload> Uploads::Process(Engine& engine, const ProcessRequest& request,
                                     const std::stop_token& stop) const {
  catalog_.caller().Require(request.replaces ? Privilege::kModify : Privilege::kInsert,
                            table_->name());
  table_->RequireWritable();
  if (request.ids.empty()) throw Invalid("FileIds names no file");
  if (!request.reading.encoding.empty()) RequireEncoding(request.reading.encoding);
  std::optional<UploadWriter> writer;
  std::vector<Upload> written;
  for (int attempt = 1;; ++attempt) {
    UploadLedger ledger(catalog_, *table_);
    const std::vector<Upload> waiting = Waiting(request);
    if (waiting.empty()) break;
    if (!writer || waiting.size() != written.size() || !writer->Fits(*ledger.table())) {
      writer.emplace(engine, ledger.table(), request.reading, stop);
      for (written = waiting; Upload& upload : written) writer->Add(upload);
    }
    Problems failures;
    for (const Upload& upload : written) {
      if (upload.error.empty()) continue;
      ledger.store().NoteFailure(upload);
      failures.Add(upload.line ? fmt::format("{}:{}", upload.name, *upload.line) : upload.name,
                   upload.error);
    }
    // Whoever has just loaded a file deletes it, which makes it look unreadable here.
    if (!failures.all().empty() && Waiting(request).size() != written.size()) continue;
    failures.ThrowIfAny();
    try {
      ledger.Commit(ChangeFor(*ledger.table(), writer->added(), request.replaces), writer->files(),
                    written, stop);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kConflict || attempt >= 30) throw;
    }
  }
  std::vector<Upload> done;
  done.reserve(request.ids.size());
  for (const std::string& id : request.ids) done.push_back(Get(id));
  return done;
}

}  // namespace tarn
