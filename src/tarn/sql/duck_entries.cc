#include "tarn/sql/duck_entries.h"

#include <atomic>
#include <numeric>

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/execution/operator/order/physical_order.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/function/scalar/nested_functions.hpp>
#include <duckdb/function/scalar/struct_utils.hpp>
#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/operator/logical_insert.hpp>
#include <duckdb/storage/table_storage_info.hpp>

#include "tarn/engine/duck_errors.h"
#include "tarn/engine/duck_types.h"
#include "tarn/engine/table_scan.h"

namespace tarn::sql {
namespace {

using duckdb::ClientContext;
using duckdb::FunctionData;
using duckdb::make_uniq;
using duckdb::unique_ptr;

duckdb::CreateTableInfo InfoOf(duckdb::SchemaCatalogEntry& schema, const TableRef& ref,
                               const std::vector<Field>& fields) {
  duckdb::CreateTableInfo info(schema, ref.Entry());
  for (size_t i = 0; const Field& field : fields) {
    duckdb::ColumnDefinition column(field.name, DuckType(field.type));
    if (!field.write_default.is_null())
      column.SetDefaultValue(
          make_uniq<duckdb::ConstantExpression>(DuckValue(field.type, field.write_default)));
    if (!field.doc.empty()) column.SetComment(field.doc);
    info.columns.AddColumn(std::move(column));
    if (field.required)
      info.constraints.push_back(make_uniq<duckdb::NotNullConstraint>(duckdb::LogicalIndex(i)));
    ++i;
  }
  return info;
}

class Entry : public duckdb::TableCatalogEntry {
 public:
  Entry(duckdb::SchemaCatalogEntry& space, duckdb::CreateTableInfo&& info)
      : TableCatalogEntry(space.catalog, space, info) {}

  unique_ptr<duckdb::BaseStatistics> GetStatistics(ClientContext&, duckdb::column_t) override {
    return nullptr;
  }
  duckdb::TableStorageInfo GetStorageInfo(ClientContext&) override { return {}; }
  duckdb::virtual_column_map_t GetVirtualColumns() const override { return {}; }
  duckdb::vector<duckdb::column_t> GetRowIdColumns() const override { return {}; }
};

class TableEntry final : public Entry {
 public:
  TableEntry(duckdb::SchemaCatalogEntry& space, const TableRef& ref,
             std::shared_ptr<ScanSource> source)
      : Entry(space, InfoOf(space, ref, source->schema().fields)),
        source_(std::move(source)),
        scan_(source_->ScanWith({})) {
    if (const auto text = GetText(table().properties(), property::kComment, ""); !text.empty())
      comment = text;
  }

  const Table& table() const { return source_->table(); }

  duckdb::TableFunction GetScanFunction(ClientContext& client,
                                        unique_ptr<FunctionData>& bound) override {
    ForDuck([&] { Context::Of(client).caller().Require(Privilege::kSelect, table().name()); });
    return BindTableScan(*this, scan_, bound);
  }
  duckdb::virtual_column_map_t GetVirtualColumns() const override { return HiddenColumns(table()); }

 private:
  std::shared_ptr<ScanSource> source_;
  std::shared_ptr<Scan> scan_;
};

class ListingEntry final : public Entry {
 public:
  ListingEntry(duckdb::SchemaCatalogEntry& space, const TableRef& ref, Listing listing)
      : Entry(space, InfoOf(space, ref, listing.columns)),
        listing_(std::make_shared<Listing>(std::move(listing))) {}

  duckdb::TableFunction GetScanFunction(ClientContext&, unique_ptr<FunctionData>& bound) override {
    bound = make_uniq<Bound>(listing_);
    duckdb::TableFunction function("tarn_metadata", {}, Read);
    function.init_global =
        [](auto&,
           duckdb::TableFunctionInitInput& input) -> unique_ptr<duckdb::GlobalTableFunctionState> {
      const auto& data = input.bind_data->Cast<Bound>();
      data.handover.Receive();
      return make_uniq<State>(input.column_ids, data.listing->size());
    };
    function.init_local = [](auto&, auto&, auto*) -> unique_ptr<duckdb::LocalTableFunctionState> {
      return make_uniq<Batch>();
    };
    // Lets DuckDB put the rows of several threads back in order.
    function.get_partition_data = [](auto&, duckdb::TableFunctionGetPartitionInput& input) {
      return duckdb::OperatorPartitionData(input.local_state->Cast<Batch>().number);
    };
    function.projection_pushdown = true;
    function.verify_serialization = false;
    return function;
  }

 private:
  // TSan cannot see DuckDB hand an object to a worker. As the object's last member, this shows it
  // that construction comes before whatever follows `Receive`.
  struct Handover {
    Handover() { made.store(true); }
    void Receive() const { (void)made.load(); }
    std::atomic<bool> made;
  };
  struct Bound final : duckdb::TableFunctionData {
    explicit Bound(std::shared_ptr<const Listing> listing) : listing(std::move(listing)) {}
    std::shared_ptr<const Listing> listing;
    Handover handover;
  };
  struct State final : duckdb::GlobalTableFunctionState {
    State(const duckdb::vector<duckdb::column_t>& chosen, size_t rows)
        : columns(chosen.begin(), chosen.end()), batches(rows / STANDARD_VECTOR_SIZE + 1) {}
    duckdb::idx_t MaxThreads() const override { return batches; }

    std::vector<size_t> columns;
    size_t batches;
    std::atomic<size_t> next = 0;
    Handover handover;
  };
  struct Batch final : duckdb::LocalTableFunctionState {
    size_t number = 0;
  };

  static void Read(ClientContext&, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
    auto& state = input.global_state->Cast<State>();
    state.handover.Receive();
    const Listing& listing = *input.bind_data->Cast<Bound>().listing;
    const size_t first =
        (input.local_state->Cast<Batch>().number = state.next++) * STANDARD_VECTOR_SIZE;
    size_t count = 0;
    ForDuck([&] {
      for (; count < STANDARD_VECTOR_SIZE && first + count < listing.size(); ++count) {
        const Values row = listing.Row(first + count, state.columns);
        for (size_t i = 0; i < row.size(); ++i)
          PutValue(output.data[i], count, listing.columns[state.columns[i]].type, row[i]);
      }
    });
    output.SetCardinality(count);
  }

  std::shared_ptr<const Listing> listing_;
};

// Listings show its stored columns. Binding its query for them would fail the whole listing
// wherever the caller cannot read one of its tables.
class StoredViewEntry final : public duckdb::ViewCatalogEntry {
 public:
  StoredViewEntry(duckdb::SchemaCatalogEntry& space, duckdb::CreateViewInfo& info,
                  std::vector<Field> columns)
      : ViewCatalogEntry(space.catalog, space, info), columns_(std::move(columns)) {}

  void BindView(ClientContext&, duckdb::BindViewAction) override {
    duckdb::vector<duckdb::LogicalType> types;
    for (const Field& column : columns_)
      types.push_back(ForDuck([&] { return DuckType(column.type); }));
    UpdateBinding(types, aliases);
  }

 private:
  std::vector<Field> columns_;
};

unique_ptr<duckdb::CatalogEntry> ViewEntry(Context& context, duckdb::SchemaCatalogEntry& schema,
                                           const TableName& name, const View& view) {
  std::vector<Token> tokens = Tokenize(view.sql);
  duckdb::CreateViewInfo info(schema, name.name);
  info.sql = view.sql;
  info.query = duckdb::CreateViewInfo::ParseSelect(
      Rewrite({context.transaction(), Script{view.sql}, view.default_namespace}, tokens).text());
  for (const Field& column : view.columns) info.aliases.push_back(column.name);
  return make_uniq<StoredViewEntry>(schema, info, view.columns);
}

class InsertOperator final : public duckdb::PhysicalOperator {
 public:
  InsertOperator(duckdb::PhysicalPlan& plan, duckdb::PhysicalOperator& rows)
      : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION,
                         {duckdb::LogicalType::BIGINT}, 1) {
    children.push_back(rows);
  }

  std::string GetName() const override { return "INSERT"; }
  bool IsSink() const override { return true; }
  bool IsSource() const override { return true; }
  bool SinkOrderDependent() const override { return true; }

  duckdb::SinkResultType Sink(duckdb::ExecutionContext& execution, duckdb::DataChunk& rows,
                              duckdb::OperatorSinkInput&) const override {
    ForDuck([&] {
      const RowSink& sink = Context::Of(execution.client).insert_sink;
      if (!sink)
        throw Unsupported("an INSERT into a table cannot be prepared, analysed or nested")
            .Hint("run it as a statement of its own");
      sink(rows);
    });
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

 protected:
  duckdb::SourceResultType GetDataInternal(duckdb::ExecutionContext&, duckdb::DataChunk&,
                                           duckdb::OperatorSourceInput&) const override {
    return duckdb::SourceResultType::FINISHED;
  }
};

unique_ptr<duckdb::Expression> FieldExpression(const Schema& schema, FieldId id) {
  unique_ptr<duckdb::Expression> expression;
  const std::vector<Field>* siblings = &schema.fields;
  for (const Field* field : schema.Ancestry(id)) {
    const auto index = static_cast<duckdb::idx_t>(field - siblings->data());
    siblings = &field->type.fields;
    if (!expression) {
      expression = make_uniq<duckdb::BoundReferenceExpression>(DuckType(field->type), index);
      continue;
    }
    duckdb::vector<unique_ptr<duckdb::Expression>> arguments;
    arguments.push_back(std::move(expression));
    arguments.push_back(make_uniq<duckdb::BoundConstantExpression>(field->name));
    expression = make_uniq<duckdb::BoundFunctionExpression>(
        DuckType(field->type), duckdb::GetKeyExtractFunction(), std::move(arguments),
        make_uniq<duckdb::StructExtractBindData>(index));
  }
  return expression;
}

}  // namespace

unique_ptr<duckdb::CatalogEntry> MakeEntry(Context& context, duckdb::SchemaCatalogEntry& schema,
                                           const TableRef& ref, const std::optional<AsOf>& when) {
  const TablePtr table = context.transaction().Find(ref.name);
  if (!table) {
    const auto view = context.catalog().views().Find(ref.name);
    if (!view) return nullptr;
    if (when || ref.Entry() != ref.name.name)
      throw Invalid("{} is a view, which has no snapshots", ref.name.ToString());
    return ViewEntry(context, schema, ref.name, CurrentOf(view->metadata));
  }
  if (when && !ref.ref.empty())
    throw Invalid("{} names both a branch and a point in time", ref.Entry())
        .Hint("leave out one of them");
  ReadPoint point = table->Resolve(when.value_or(ref.branch()));
  if (ref.listing.empty())
    return make_uniq<TableEntry>(
        schema, ref, std::make_shared<ScanSource>(context.engine(), table, std::move(point)));
  context.caller().Require(Privilege::kSelect, ref.name);
  auto listing = table->Inspect(ref.listing, point);
  if (!listing) {
    throw NotFound("{} has no metadata table \"{}\"", table->name().ToString(), ref.listing)
        .Hint("there are files, snapshots, history, manifests, partitions, refs and properties");
  }
  return make_uniq<ListingEntry>(schema, ref, *std::move(listing));
}

duckdb::PhysicalOperator& PlanInsertInto(duckdb::PhysicalPlanGenerator& planner,
                                         duckdb::LogicalInsert& insert,
                                         duckdb::PhysicalOperator& rows) {
  if (insert.return_chunk) throw Unsupported("RETURNING is not supported");
  const auto* entry = dynamic_cast<const TableEntry*>(&insert.table);
  if (entry == nullptr) throw Invalid("a metadata table cannot be changed");
  duckdb::PhysicalOperator* input =
      insert.column_index_map.empty() ? &rows : &planner.ResolveDefaultsProjection(insert, rows);
  duckdb::vector<duckdb::BoundOrderByNode> keys;
  for (const SortField& key : entry->table().sort_order().fields) {
    if (!key.transform.keeps_order() || !entry->table().schema().IsScalar(key.source)) continue;
    keys.emplace_back(key.descending ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
                      key.nulls_first ? duckdb::OrderByNullType::NULLS_FIRST
                                      : duckdb::OrderByNullType::NULLS_LAST,
                      FieldExpression(entry->table().schema(), key.source));
  }
  if (!keys.empty()) {
    duckdb::vector<duckdb::idx_t> all(input->types.size());
    std::iota(all.begin(), all.end(), 0);
    auto& sort = planner.Make<duckdb::PhysicalOrder>(input->types, std::move(keys), std::move(all),
                                                     input->estimated_cardinality);
    sort.children.push_back(*input);
    input = &sort;
  }
  return planner.Make<InsertOperator>(*input);
}

}  // namespace tarn::sql
