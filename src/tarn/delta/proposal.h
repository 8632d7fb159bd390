// A table's definition while it is being changed. Settling it applies the protocol's rules.
#pragma once

#include "tarn/delta/snapshot.h"

namespace tarn::delta {

class Proposal {
 public:
  // Keeps the reference.
  Proposal(const Snapshot& snapshot, TableName table);

  Properties& configuration() { return metadata.configuration; }

  // The actions that lead to it, with the features that it needs. Throws if Delta cannot have it.
  Actions Settle();

  const Snapshot& before;
  const TableName name;
  Protocol protocol;
  Metadata metadata;
  Schema schema;  // A new field has no stored name yet.
  Annotations annotations;
  FieldId last_id = 0;
  std::vector<FieldId> partitioning;
  std::vector<FieldId> clustering;
  bool is_replaced = false;  // No row of `before` remains.

 private:
  Mapping ChooseMapping();
  void CheckKeptColumn(const Field& old, Mapping mapping);
  void CheckLayout() const;
  void NameFields(std::vector<Field>& fields, bool are_members, Mapping mapping);
  void NumberFields(std::vector<Field>& fields, bool are_members);
};

}  // namespace tarn::delta
