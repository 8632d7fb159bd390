"""Iceberg's Avro files through fastavro, with schemas typed from the specification."""

import fastavro


def _required(field_id, name, avro_type):
    return {"name": name, "type": avro_type, "field-id": field_id}


def _optional(field_id, name, avro_type):
    return {"name": name, "type": ["null", avro_type], "default": None, "field-id": field_id}


def _record(name, *fields):
    return {"type": "record", "name": name, "fields": list(fields)}


def array(element_id, items):
    return {"type": "array", "items": items, "element-id": element_id}


def _map(key_id, value_type):
    key, value = _required(key_id, "key", "int"), _required(key_id + 1, "value", value_type)
    pair = _record(f"k{key_id}_v{key_id + 1}", key, value)
    return {"type": "array", "logicalType": "map", "items": pair}


def manifest_schema(partition):
    """`partition` holds the id, name and Avro type of each partition field."""
    data_file = _record(
        "r2",
        _required(134, "content", "int"),
        _required(100, "file_path", "string"),
        _required(101, "file_format", "string"),
        _required(102, "partition", _record("r102", *(_optional(*field) for field in partition))),
        _required(103, "record_count", "long"),
        _required(104, "file_size_in_bytes", "long"),
        _optional(109, "value_counts", _map(119, "long")),
        _optional(110, "null_value_counts", _map(121, "long")),
        _optional(137, "nan_value_counts", _map(138, "long")),
        _optional(125, "lower_bounds", _map(126, "bytes")),
        _optional(128, "upper_bounds", _map(129, "bytes")),
        _optional(132, "split_offsets", array(133, "long")),
        _optional(135, "equality_ids", array(136, "int")),
    )
    return _record(
        "manifest_entry",
        _required(0, "status", "int"),
        _optional(1, "snapshot_id", "long"),
        _optional(3, "sequence_number", "long"),
        _optional(4, "file_sequence_number", "long"),
        _required(2, "data_file", data_file),
    )


def manifest_list_schema():
    summary = _record(
        "r508",
        _required(509, "contains_null", "boolean"),
        _optional(518, "contains_nan", "boolean"),
        _optional(510, "lower_bound", "bytes"),
        _optional(511, "upper_bound", "bytes"),
    )
    return _record(
        "manifest_file",
        _required(500, "manifest_path", "string"),
        _required(501, "manifest_length", "long"),
        _required(502, "partition_spec_id", "int"),
        _required(517, "content", "int"),
        _required(515, "sequence_number", "long"),
        _required(516, "min_sequence_number", "long"),
        _required(503, "added_snapshot_id", "long"),
        _required(504, "added_files_count", "int"),
        _required(505, "existing_files_count", "int"),
        _required(506, "deleted_files_count", "int"),
        _required(512, "added_rows_count", "long"),
        _required(513, "existing_rows_count", "long"),
        _required(514, "deleted_rows_count", "long"),
        _optional(507, "partitions", array(508, summary)),
    )


def fields_by_id(schema):
    """Every record field of an Avro schema, at any depth."""
    if isinstance(schema, list):
        return {key: field for branch in schema for key, field in fields_by_id(branch).items()}
    if isinstance(schema, str):
        return {}
    found = fields_by_id(schema.get("items", []))
    for field in schema.get("fields", []):
        found |= {field["field-id"]: field} | fields_by_id(field["type"])
    return found


def read(path):
    """The header's metadata and the records."""
    with open(path, "rb") as file:
        reader = fastavro.reader(file)
        return reader.metadata, list(reader)


def write(path, schema, records, metadata=None, **options):
    with open(path, "wb") as file:
        fastavro.writer(file, schema, records, metadata=metadata, **options)


def to_map(pairs):
    return {pair["key"]: pair["value"] for pair in pairs or []}


def to_pairs(mapping):
    return [{"key": key, "value": value} for key, value in mapping.items()]
