#include "tarn/sql/duck_catalog.h"

#include <functional>
#include <map>

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/similar_catalog_entry.hpp>
#include <duckdb/main/attached_database.hpp>
#include <duckdb/parser/parsed_data/attach_info.hpp>
#include <duckdb/parser/parsed_data/create_schema_info.hpp>
#include <duckdb/planner/tableref/bound_at_clause.hpp>
#include <duckdb/storage/database_size.hpp>
#include <duckdb/storage/storage_extension.hpp>
#include <duckdb/transaction/transaction.hpp>
#include <duckdb/transaction/transaction_manager.hpp>

#include "tarn/base/text.h"
#include "tarn/engine/duck_errors.h"
#include "tarn/sql/duck_entries.h"
#include "tarn/sql/lockdown.h"
#include "tarn/sql/table_changes.h"

namespace tarn::sql {
namespace {

using duckdb::CatalogEntry;
using duckdb::CatalogTransaction;
using duckdb::CatalogType;
using duckdb::ClientContext;
using duckdb::optional_ptr;
using duckdb::PhysicalOperator;
using duckdb::PhysicalPlanGenerator;
using duckdb::unique_ptr;

// Tarn runs the statements that change its catalog itself, so DuckDB only gets here with others.
[[noreturn]] void Refuse(std::string_view what) {
  throw ToDuck(Unsupported("{} is not supported in a warehouse", what)
                   .Hint("macros, sequences and types can be TEMPORARY"));
}

// Lives for one statement, and with it the entries that the statement has looked up.
class SchemaEntry final : public duckdb::SchemaCatalogEntry {
 public:
  using SchemaCatalogEntry::SchemaCatalogEntry;

  optional_ptr<CatalogEntry> LookupEntry(CatalogTransaction transaction,
                                         const duckdb::EntryLookupInfo& lookup) override {
    if (!IsRelation(lookup.GetCatalogType())) return nullptr;
    return ForDuck([&] {
      Context& context = Context::Of(transaction.GetContext());
      std::optional<AsOf> when;
      std::string key = lookup.GetEntryName();
      if (const auto at = lookup.GetAtClause()) {
        when = context.ToAsOf(at->GetValue(), EqualsIgnoreCase(at->Unit(), "TIMESTAMP"));
        key += " at " + at->Unit() + at->GetValue().ToString();
      }
      const TableRef ref = TableRef::Parse(name, lookup.GetEntryName());
      auto entry = Find(context, key, ref, when);
      if (entry && entry->type == CatalogType::VIEW_ENTRY)
        context.caller().Require(Privilege::kSelect, ref.name);
      return entry;
    });
  }

  void Scan(ClientContext& client, CatalogType kind,
            const std::function<void(CatalogEntry&)>& visit) override {
    if (!IsRelation(kind)) return;
    Context& context = Context::Of(client);
    for (const Pointer& pointer : ForDuck([&] { return context.transaction().List(name); })) {
      optional_ptr<CatalogEntry> entry;
      try {
        entry = FromDuck([&] { return Find(context, pointer.name.name, {pointer.name}, {}); });
      } catch (const Error&) {
        continue;  // One table that cannot be read does not hide the others.
      }
      if (entry) visit(*entry);
    }
  }

  duckdb::SimilarCatalogEntry GetSimilarEntry(CatalogTransaction transaction,
                                              const duckdb::EntryLookupInfo& lookup) override {
    duckdb::SimilarCatalogEntry best;
    if (!IsRelation(lookup.GetCatalogType())) return best;
    for (const Pointer& pointer : Context::Of(transaction.GetContext()).transaction().List(name)) {
      const double score =
          duckdb::StringUtil::SimilarityRating(pointer.name.name, lookup.GetEntryName());
      if (score > best.score) best = {pointer.name.name, score};
    }
    return best;
  }

  void Scan(CatalogType, const std::function<void(CatalogEntry&)>&) override {}
  optional_ptr<CatalogEntry> CreateIndex(CatalogTransaction, duckdb::CreateIndexInfo&,
                                         duckdb::TableCatalogEntry&) override {
    Refuse("an index");
  }
  optional_ptr<CatalogEntry> CreateFunction(CatalogTransaction,
                                            duckdb::CreateFunctionInfo&) override {
    Refuse("a function");
  }
  optional_ptr<CatalogEntry> CreateTable(CatalogTransaction,
                                         duckdb::BoundCreateTableInfo&) override {
    Refuse("this form of CREATE TABLE");
  }
  optional_ptr<CatalogEntry> CreateView(CatalogTransaction, duckdb::CreateViewInfo&) override {
    Refuse("this form of CREATE VIEW");
  }
  optional_ptr<CatalogEntry> CreateSequence(CatalogTransaction,
                                            duckdb::CreateSequenceInfo&) override {
    Refuse("a sequence");
  }
  optional_ptr<CatalogEntry> CreateTableFunction(CatalogTransaction,
                                                 duckdb::CreateTableFunctionInfo&) override {
    Refuse("a function");
  }
  optional_ptr<CatalogEntry> CreateCopyFunction(CatalogTransaction,
                                                duckdb::CreateCopyFunctionInfo&) override {
    Refuse("a function");
  }
  optional_ptr<CatalogEntry> CreatePragmaFunction(CatalogTransaction,
                                                  duckdb::CreatePragmaFunctionInfo&) override {
    Refuse("a function");
  }
  optional_ptr<CatalogEntry> CreateCollation(CatalogTransaction,
                                             duckdb::CreateCollationInfo&) override {
    Refuse("a collation");
  }
  optional_ptr<CatalogEntry> CreateType(CatalogTransaction, duckdb::CreateTypeInfo&) override {
    Refuse("a named type");
  }
  void DropEntry(ClientContext&, duckdb::DropInfo&) override { Refuse("this form of DROP"); }
  void Alter(CatalogTransaction, duckdb::AlterInfo&) override { Refuse("this form of ALTER"); }

 private:
  static bool IsRelation(CatalogType kind) {
    return kind == CatalogType::TABLE_ENTRY || kind == CatalogType::VIEW_ENTRY;
  }

  optional_ptr<CatalogEntry> Find(Context& context, const std::string& key, const TableRef& ref,
                                  const std::optional<AsOf>& when) {
    const std::scoped_lock lock(mutex_);
    auto& entry = entries_[key];
    if (!entry) entry = MakeEntry(context, *this, ref, when);
    return entry.get();
  }

  std::mutex mutex_;
  std::map<std::string, unique_ptr<CatalogEntry>> entries_;
};

struct StatementState final : duckdb::Transaction {
  using duckdb::Transaction::Transaction;
  std::mutex mutex;
  std::map<std::string, unique_ptr<SchemaEntry>> schemas;
};

class DuckCatalog final : public duckdb::Catalog {
 public:
  using duckdb::Catalog::Catalog;

  void Initialize(bool) override {}
  std::string GetCatalogType() override { return "tarn"; }
  bool InMemory() override { return false; }
  std::string GetDBPath() override { return ""; }
  bool SupportsTimeTravel() const override { return true; }
  duckdb::DatabaseSize GetDatabaseSize(ClientContext&) override { return {}; }

  optional_ptr<duckdb::SchemaCatalogEntry> LookupSchema(
      CatalogTransaction transaction, const duckdb::EntryLookupInfo& lookup,
      duckdb::OnEntryNotFound if_missing) override {
    const std::string& space = lookup.GetEntryName();
    // DuckDB needs its default schema, whether or not there is such a namespace.
    if (space == DEFAULT_SCHEMA) return &SchemaFor(transaction.GetContext(), space);
    return ForDuck([&]() -> optional_ptr<duckdb::SchemaCatalogEntry> {
      const Names names = Context::Of(transaction.GetContext()).catalog().names();
      const auto found = if_missing == duckdb::OnEntryNotFound::RETURN_NULL
                             ? names.FindNamespace(space)
                             : names.RequireNamespace(space);
      return found ? &SchemaFor(transaction.GetContext(), *found) : nullptr;
    });
  }

  void ScanSchemas(ClientContext& client,
                   std::function<void(duckdb::SchemaCatalogEntry&)> visit) override {
    Context* context = Context::Find(client);
    if (context == nullptr) return;
    for (const std::string& space :
         ForDuck([&] { return context->catalog().names().Namespaces(); }))
      visit(SchemaFor(client, space));
  }

  PhysicalOperator& PlanInsert(ClientContext&, PhysicalPlanGenerator& planner,
                               duckdb::LogicalInsert& insert,
                               optional_ptr<PhysicalOperator> rows) override {
    return ForDuck([&]() -> PhysicalOperator& { return PlanInsertInto(planner, insert, *rows); });
  }

  optional_ptr<CatalogEntry> CreateSchema(CatalogTransaction, duckdb::CreateSchemaInfo&) override {
    Refuse("this form of CREATE SCHEMA");
  }
  void DropSchema(ClientContext&, duckdb::DropInfo&) override {
    Refuse("this form of DROP SCHEMA");
  }
  PhysicalOperator& PlanCreateTableAs(ClientContext&, PhysicalPlanGenerator&,
                                      duckdb::LogicalCreateTable&, PhysicalOperator&) override {
    Refuse("this form of CREATE TABLE");
  }
  PhysicalOperator& PlanDelete(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalDelete&,
                               PhysicalOperator&) override {
    Refuse("this form of DELETE");
  }
  PhysicalOperator& PlanUpdate(ClientContext&, PhysicalPlanGenerator&, duckdb::LogicalUpdate&,
                               PhysicalOperator&) override {
    Refuse("this form of UPDATE");
  }
  unique_ptr<duckdb::LogicalOperator> BindCreateIndex(
      duckdb::Binder&, duckdb::CreateStatement&, duckdb::TableCatalogEntry&,
      unique_ptr<duckdb::LogicalOperator>) override {
    Refuse("an index");
  }

 private:
  SchemaEntry& SchemaFor(ClientContext& client, const std::string& space) {
    auto& state = duckdb::Transaction::Get(client, *this).Cast<StatementState>();
    const std::scoped_lock lock(state.mutex);
    auto& schema = state.schemas[space];
    if (!schema) {
      duckdb::CreateSchemaInfo info;
      info.schema = space;
      schema = duckdb::make_uniq<SchemaEntry>(*this, info);
    }
    return *schema;
  }
};

// DuckDB's transactions last one statement each. Tarn's own are the session's business.
class StatementManager final : public duckdb::TransactionManager {
 public:
  using TransactionManager::TransactionManager;

  duckdb::Transaction& StartTransaction(ClientContext& client) override {
    const std::scoped_lock lock(mutex_);
    return *running_.emplace_back(duckdb::make_uniq<StatementState>(*this, client));
  }
  duckdb::ErrorData CommitTransaction(ClientContext&, duckdb::Transaction& transaction) override {
    RollbackTransaction(transaction);
    return {};
  }
  void RollbackTransaction(duckdb::Transaction& transaction) override {
    const std::scoped_lock lock(mutex_);
    std::erase_if(running_, [&](const auto& state) { return state.get() == &transaction; });
  }
  void Checkpoint(ClientContext&, bool) override {}

 private:
  std::mutex mutex_;
  std::vector<unique_ptr<StatementState>> running_;
};

// Once for each database.
void AttachCatalog(duckdb::Connection& connection) {
  duckdb::DatabaseInstance& database = *connection.context->db;
  if (duckdb::StorageExtension::Find(database.config, "tarn")) return;
  auto extension = duckdb::make_shared_ptr<duckdb::StorageExtension>();
  extension->attach = [](auto, auto&, duckdb::AttachedDatabase& attached, const auto&, auto&,
                         auto&) -> unique_ptr<duckdb::Catalog> {
    return duckdb::make_uniq<DuckCatalog>(attached);
  };
  extension->create_transaction_manager = [](auto, duckdb::AttachedDatabase& attached,
                                             auto&) -> unique_ptr<duckdb::TransactionManager> {
    return duckdb::make_uniq<StatementManager>(attached);
  };
  duckdb::StorageExtension::Register(database.config, "tarn", std::move(extension));
  RegisterTableChanges(database);
  Checked(connection.Query("ATTACH ':memory:' AS tarn (TYPE tarn)"));
}

}  // namespace

std::unique_ptr<duckdb::Connection> Connect(Engine& engine, bool is_remote) {
  auto connection = std::make_unique<duckdb::Connection>(engine.database());
  AttachCatalog(*connection);
  Checked(connection->Query("USE tarn.main"));
  if (is_remote) LockDown(*connection);
  return connection;
}

}  // namespace tarn::sql
