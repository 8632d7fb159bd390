// ALTER TABLE: columns, properties, partitioning, order, branches and tags.
#include <algorithm>

#include "tarn/base/text.h"
#include "tarn/engine/constraints.h"
#include "tarn/sql/grammar.h"
#include "tarn/sql/statements.h"

namespace tarn::sql {
namespace {

// Each clause is staged as it is parsed, so that the next one sees it.
class AlterParser {
 public:
  AlterParser(Context& context, Parser& in, TablePtr table)
      : context_(context), in_(in), table_(std::move(table)) {}

  TablePtr Run() {
    if (!Partitioning() && !Settings() && !Refs() && !Constraints() && !Columns()) {
      throw in_.Expected("ADD, DROP, RENAME, CHANGE, ALTER, SET, UNSET, REPLACE, WRITE or CREATE");
    }
    in_.ExpectEnd();
    return table_;
  }

 private:
  void Stage(const Alteration& alteration) { table_ = table_->Stage(alteration); }

  std::optional<alter::Position> Position() {
    if (in_.Accept("FIRST")) return alter::Position{alter::Position::kFirst};
    if (in_.Accept("AFTER")) return alter::Position{alter::Position::kAfter, in_.Path().back()};
    return std::nullopt;
  }

  void AddColumn(bool if_missing) {
    FieldPath path = in_.Path();
    Field field = ParseColumn(context_, in_, path.back());
    const auto position = Position();
    if (if_missing && table_->schema().Find(path) != nullptr) return;

    Stage(alter::AddColumn{{path.begin(), path.end() - 1}, std::move(field)});
    if (position) Stage(alter::ChangeColumn{.column = std::move(path), .position = position});
  }

  // What follows `ALTER COLUMN name`. False if it is Hive's form, which gives a new name and type.
  bool ColumnAction(alter::ChangeColumn& change) {
    if (has_hive_form_ && LooksLikeRename()) return false;
    if (in_.AcceptAny({"TYPE", "SET DATA TYPE"})) {
      change.type = ParseType(in_);
    } else if (in_.Accept("SET NOT NULL")) {
      change.required = true;
    } else if (in_.Accept("DROP NOT NULL")) {
      change.required = false;
    } else if (in_.Accept("COMMENT")) {
      change.doc = in_.Text();
    } else if (in_.Accept("SET DEFAULT")) {
      change.write_default = ParseDefault(context_, in_, table_->schema().Get(change.column).type);
    } else if (in_.Accept("DROP DEFAULT")) {
      change.write_default = Value();
    } else {
      change.position = Position();
      return change.position.has_value();
    }
    return true;
  }

  // `CHANGE old comment string` renames a column to "comment".
  bool LooksLikeRename() const {
    return in_.Peek().IsAnyOf({"COMMENT", "FIRST"}) && in_.Peek(1).kind == Token::kWord;
  }

  void ChangeColumn() {
    alter::ChangeColumn change{in_.Path()};
    if (ColumnAction(change)) {
      while (!in_.done() && ColumnAction(change)) {
      }
    } else if (has_hive_form_) {
      change.name = in_.Path().back();
      change.type = ParseType(in_);
      if (in_.Accept("COMMENT")) change.doc = in_.Text();
      change.position = Position();
    } else {
      throw in_.Expected("TYPE, COMMENT, FIRST, AFTER, SET or DROP");
    }
    Stage(change);
  }

  bool Columns() {
    if (in_.AcceptAny({"ADD COLUMNS", "ADD COLUMN", "ADD"})) {
      const bool if_missing = in_.Accept("IF NOT EXISTS");
      in_.LooseList([&] { AddColumn(if_missing); });
    } else if (in_.AcceptAny({"DROP COLUMNS", "DROP COLUMN", "DROP"})) {
      const bool if_present = in_.Accept("IF EXISTS");
      in_.LooseList([&] {
        const FieldPath path = in_.Path();
        if (!if_present || table_->schema().Find(path) != nullptr) Stage(alter::DropColumn{path});
      });
    } else if (in_.AcceptAny({"RENAME COLUMN", "RENAME"})) {
      alter::ChangeColumn change{in_.Path()};
      in_.Expect("TO");
      change.name = in_.Path().back();
      Stage(change);
    } else if (in_.Peek().IsAnyOf({"CHANGE", "ALTER"})) {
      has_hive_form_ = in_.Take().Is("CHANGE");
      in_.Accept("COLUMN");
      ChangeColumn();
    } else {
      return false;
    }
    return true;
  }

  Term NamedTerm() {
    Term term = ParseTerm(in_);
    if (in_.Accept("AS")) term.name = in_.Name();
    return term;
  }

  Term SortTerm() {
    Term term = ParseTerm(in_);
    term.descending = !in_.Accept("ASC") && in_.Accept("DESC");
    term.nulls_first = in_.Accept("NULLS FIRST") || (!in_.Accept("NULLS LAST") && !term.descending);
    return term;
  }

  bool Partitioning() {
    if (in_.Accept("ADD PARTITION FIELD")) {
      Stage(alter::ChangePartitioning{.add = NamedTerm()});
    } else if (in_.Accept("DROP PARTITION FIELD")) {
      Stage(alter::ChangePartitioning{.drop = ParseTerm(in_)});
    } else if (in_.Accept("REPLACE PARTITION FIELD")) {
      Term old = ParseTerm(in_);
      in_.Expect("WITH");
      Stage(alter::ChangePartitioning{std::move(old), NamedTerm()});
    } else if (in_.AcceptAny({"WRITE ORDERED BY", "WRITE LOCALLY ORDERED BY",
                              "WRITE DISTRIBUTED BY PARTITION LOCALLY ORDERED BY"})) {
      alter::SetSortOrder order;
      in_.LooseList([&] { order.terms.push_back(SortTerm()); });
      Stage(order);
    } else if (in_.Accept("CLUSTER BY")) {
      Stage(alter::SetClustering{ParseClustering(in_)});
    } else if (in_.Accept("WRITE UNORDERED")) {
      Stage(alter::SetSortOrder{});
    } else {
      return false;
    }
    return true;
  }

  // Other engines read it too, and to Spark a name in double quotes is a string.
  static std::string WithBackquotes(Tokens tokens) {
    std::string text;
    for (const Token& token : tokens) {
      if (&token != tokens.data() && token.place() != std::to_address((&token - 1)->source.end()))
        text += ' ';
      text +=
          token.kind == Token::kQuotedName ? Quote(token.value(), '`') : std::string(token.source);
    }
    return text;
  }

  bool Constraints() {
    if (in_.Peek(3).Is("CHECK") && in_.Accept("ADD CONSTRAINT")) {
      alter::SetConstraint constraint{in_.Name()};
      in_.Expect("CHECK (");
      constraint.condition = WithBackquotes(in_.Until());
      in_.Expect(")");
      Stage(constraint);
    } else if (in_.Peek(2).is_name() && in_.Accept("DROP CONSTRAINT")) {
      const bool if_present = in_.Accept("IF EXISTS");
      const std::string name = in_.Name();
      if (!if_present || table_->rules().constraints.contains(Lower(name)))
        Stage(alter::SetConstraint{name});
    } else {
      return false;
    }
    return true;
  }

  bool Settings() {
    if (in_.Sees("SET LOCATION")) throw NotYet(in_, "SET LOCATION");
    if (in_.Accept("SET TBLPROPERTIES")) {
      Stage(alter::SetProperties{NormalizeProperties(ParseProperties(in_))});
    } else if (in_.Accept("UNSET TBLPROPERTIES")) {
      in_.Accept("IF EXISTS");
      alter::SetProperties change;
      in_.List([&] { change.unset.push_back(StoredKey(ParsePropertyKey(in_))); });
      Stage(change);
    } else if (const bool sets = in_.Accept("SET IDENTIFIER FIELDS");
               sets || in_.Accept("DROP IDENTIFIER FIELDS")) {
      const Schema& schema = table_->schema();
      std::vector<FieldId> ids = sets ? std::vector<FieldId>() : schema.identifier_ids;
      in_.LooseList([&] {
        const Field& field = schema.Get(in_.Path());
        if (std::erase(ids, field.id) == 0 && !sets)
          throw Invalid("column \"{}\" is not an identifier field", field.name);
        if (sets) ids.push_back(field.id);
      });
      alter::SetIdentifiers change;
      for (const FieldId id : ids) change.columns.push_back(schema.PathOf(id));
      Stage(change);
    } else {
      return false;
    }
    return true;
  }

  int64_t Duration() {
    const int64_t count = in_.Integer();
    const int64_t minutes = in_.AcceptAny({"DAYS", "DAY"})         ? 1440
                            : in_.AcceptAny({"HOURS", "HOUR"})     ? 60
                            : in_.AcceptAny({"MINUTES", "MINUTE"}) ? 1
                                                                   : 0;
    if (minutes == 0) throw in_.Expected("DAYS, HOURS or MINUTES");
    if (count < 1 || count > INT32_MAX)
      throw Invalid("a retention time must be positive, and at most {}", INT32_MAX);
    return count * minutes * 60'000;
  }

  void SetRef(bool may_create, bool may_replace) {
    alter::SetRef ref{.is_branch = in_.Take().Is("BRANCH")};
    const char* kind = ref.is_branch ? "branch" : "tag";
    const bool if_missing = in_.Accept("IF NOT EXISTS");
    ref.name = in_.Name();
    if (ref.name.empty() || ref.name.contains('$'))
      throw Invalid("\"{}\" cannot name a {}", ref.name, kind);
    AsOf at = std::string(kMainBranch);
    if (const bool by_time = in_.Accept("AS OF TIMESTAMP");
        by_time || in_.Accept("AS OF VERSION")) {
      at = context_.ToAsOf(
          context_.Evaluate(context_.Rewrite(in_.Until({"RETAIN", "WITH SNAPSHOT"}))), by_time);
    }
    ref.snapshot = table_->Resolve(at).snapshot;
    if (in_.Accept("RETAIN")) ref.max_ref_age_ms = Duration();
    if (ref.is_branch && in_.Accept("WITH SNAPSHOT RETENTION")) {
      if (in_.Peek(1).Is("SNAPSHOTS")) {
        ref.min_snapshots = std::clamp<int64_t>(in_.Integer(), 1, INT32_MAX);
        in_.Take();
      }
      if (!in_.done()) ref.max_snapshot_age_ms = Duration();
    }
    const bool exists = table_->refs().contains(ref.name);
    if (exists && if_missing) return;
    if (exists && !may_replace) {
      throw Error(ErrorKind::kAlreadyExists, "branch or tag \"{}\" of {} already exists", ref.name,
                  table_->name().ToString())
          .Hint("use CREATE OR REPLACE {} to move it", Upper(kind));
    }
    if (!exists && !may_create)
      throw NotFound("{} has no {} \"{}\"", table_->name().ToString(), kind, ref.name);
    Stage(ref);
  }

  bool Refs() {
    if (in_.Sees("CREATE OR REPLACE BRANCH") || in_.Sees("CREATE OR REPLACE TAG")) {
      in_.Expect("CREATE OR REPLACE");
      SetRef(true, true);
      return true;
    }
    if (!in_.Peek().IsAnyOf({"CREATE", "REPLACE", "DROP"}) ||
        !in_.Peek(1).IsAnyOf({"BRANCH", "TAG"}) || in_.Peek(2).kind == Token::kEnd)
      return false;
    const Token& verb = in_.Take();
    if (!verb.Is("DROP")) {
      SetRef(verb.Is("CREATE"), verb.Is("REPLACE"));
      return true;
    }
    const bool is_branch = in_.Take().Is("BRANCH");
    const bool if_present = in_.Accept("IF EXISTS");
    const std::string name = in_.Name();
    const auto refs = table_->refs();
    if (refs.contains(name) && refs.at(name).is_branch == is_branch) {
      Stage(alter::DropRef{name});
    } else if (refs.contains(name)) {
      throw Invalid("\"{}\" of {} is a {}", name, table_->name().ToString(),
                    is_branch ? "tag" : "branch")
          .Hint("use DROP {}", is_branch ? "TAG" : "BRANCH");
    } else if (!if_present) {
      throw NotFound("{} has no {} \"{}\"", table_->name().ToString(), is_branch ? "branch" : "tag",
                     name);
    }
    return true;
  }

  Context& context_;
  Parser& in_;
  TablePtr table_;
  bool has_hive_form_ = false;
};

}  // namespace

Listing AlterTable(Context& context, Parser& in) {
  const bool if_present = in.Accept("IF EXISTS");
  const TableName name = context.ParseName(in);
  context.caller().Require(Privilege::kModify, name);
  if (if_present && !context.transaction().Find(name)) return {};
  const TablePtr before = context.transaction().Load(name);
  const TablePtr after = AlterParser(context, in, before).Run();
  if (after == before) return {};
  CheckNewConstraints(context.engine(), after, before.get(), context.stop());
  context.transaction().Stage(after);
  return {};
}

}  // namespace tarn::sql
