"""Turns batches into pyarrow tables, and data frames into batches. Only nodes that use those import this."""

from __future__ import annotations

import sys
from itertools import accumulate

import pyarrow as pa
import pyarrow.compute as pc
from playpen.values import FieldError, FieldTypeError

TYPES = {
    "num": pa.float64(),
    "int": pa.int64(),
    "char": pa.string(),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "datetime": pa.timestamp("us", "UTC"),
    "array": pa.list_(pa.float64()),
}

# What each type may be cast from. The cast then fails if it would change a value.
SOURCES = {
    "num": ("floating", "integer"),
    "int": ("floating", "integer"),
    "decimal": ("decimal", "integer"),
    "char": ("string", "large_string", "string_view"),
    "bool": ("boolean",),
    "date": ("date", "timestamp"),
    "datetime": ("timestamp",),
    "array": ("list", "large_list", "fixed_size_list"),
}


def type_of(field) -> pa.DataType:
    return pa.decimal128(field.precision, field.scale) if field.type == "decimal" else TYPES[field.type]


def table_of(fields: dict, sizes: list[int], body: bytes) -> pa.Table:
    """A packed batch, whose fields are given by their own names. With no sizes it is empty."""
    if not sizes:
        return pa.table({name: pa.array([], type_of(field)) for name, field in fields.items()})
    whole = pa.py_buffer(body)
    starts = accumulate((size + -size % 8 for size in sizes), initial=0)
    _, *buffers = (whole.slice(start, size) for start, size in zip(starts, sizes))
    return pa.table({name: array_of(field, *buffers[3 * at : 3 * at + 3]) for at, (name, field) in enumerate(fields.items())})


def joined(tables: list[pa.Table]) -> pa.Table:
    return pa.concat_tables(tables)


def array_of(field, valid: pa.Buffer, data: pa.Buffer, offsets: pa.Buffer) -> pa.Array:
    rows, kind = valid.size, type_of(field)
    view = lambda own, buffer, length=rows: pa.Array.from_buffers(own, length, [None, buffer])
    bits = lambda buffer: view(pa.uint8(), buffer).cast(pa.bool_()).buffers()[1]
    validity = bits(valid) if b"\0" in valid.to_pybytes() else None
    if field.type == "char":
        return pa.Array.from_buffers(kind, rows, [validity, offsets, data])
    if field.type == "array":
        ends = pc.divide(view(pa.int32(), offsets, rows + 1), pa.scalar(8, pa.int32()))
        return pa.Array.from_buffers(kind, rows, [validity, ends.buffers()[1]], children=[view(pa.float64(), data, data.size // 8)])
    if field.type == "decimal" and field.precision <= 18:
        data = view(pa.int64(), data).cast(pa.decimal128(19, 0)).buffers()[1]
    return pa.Array.from_buffers(kind, rows, [validity, bits(data) if field.type == "bool" else data])


def columns_of(frame: object) -> dict:
    """The columns of a data frame, by name. An index of pandas counts if it has a name."""
    library = type(frame).__module__.split(".")[0]
    if library == "pandas" and hasattr(frame, "columns"):
        named = [name for name in frame.index.names if name is not None and name not in frame.columns]
        names, columns = zip(*(frame.reset_index(named) if named else frame).items()) if len(frame.columns) + len(named) else ((), ())
    elif isinstance(frame, dict):
        names, columns = list(frame), frame.values()
    else:
        table = frame.to_arrow() if library == "polars" and hasattr(frame, "to_arrow") else frame
        if not isinstance(table, (pa.Table, pa.RecordBatch)):
            raise FieldTypeError(f"PostFrame takes a data frame of pandas, polars or pyarrow, got a {type(frame).__name__}")
        names, columns = table.column_names, table.columns
    if len(set(names)) < len(names):
        raise FieldTypeError("the frame has two columns of one name")
    return dict(zip(names, columns))


def check_order(columns: dict, copies: bool) -> None:
    """Values are taken by position, so a Series whose index says otherwise is refused."""
    indexes = {name: each.index for name, each in columns.items() if type(each).__module__.startswith("pandas") and type(each).__name__ == "Series"}
    first = next(iter(indexes.values()), None)
    for name, index in indexes.items():
        is_plain = not any(index.names) and index.equals(sys.modules["pandas"].RangeIndex(len(index)))
        if not (is_plain if copies else index.equals(first)):
            raise FieldError(
                f"the column {name} is a Series whose index is not in the order of the rows; "
                "put it in their order, as sort_index() does after a sort, or pass its to_numpy() if it is"
            )


def converted(name: str, field, values: object, rows: int | None) -> pa.Array:
    """A column as its field's type. One value stands for all of `rows`."""
    library = type(values).__module__.split(".")[0]
    try:
        if library == "polars":
            values = values.to_arrow()
        elif getattr(values, "ndim", 1) == 2 and library == "numpy":
            values = pa.FixedSizeListArray.from_arrays(pa.array(values.ravel()), values.shape[1])
        elif isinstance(values, (str, pa.Scalar)) or not hasattr(values, "__len__"):
            if rows is None:
                raise FieldTypeError(f"the column {name} is a single value")
            values = pa.repeat(values if isinstance(values, pa.Scalar) else pa.scalar(values), rows)
        elif library != "pyarrow":
            # Neither pandas nor numpy has another way to hold a missing number.
            values = pa.array(values, from_pandas=library in ("pandas", "numpy"))
        array = values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
        return cast(name, field, array.dictionary_decode() if pa.types.is_dictionary(array.type) else array)
    except (pa.ArrowException, OverflowError) as error:
        raise FieldError(f"the column {name} does not fit its field: {error}") from None


def cast(name: str, field, array: pa.Array) -> pa.Array:
    kind = type_of(field)
    if array.null_count == len(array):
        return pa.nulls(len(array), kind)
    if not any(getattr(pa.types, f"is_{source}", lambda _: False)(array.type) for source in SOURCES[field.type]):
        hint = f"; round it, as in pa.array(values.round({field.scale})).cast(pa.decimal128({field.precision}, {field.scale}))" if field.type == "decimal" and pa.types.is_floating(array.type) else ""
        raise FieldTypeError(f"the column {name} is {array.type}, but its field is {field.type}{hint}")
    if field.type == "decimal" and pa.types.is_integer(array.type):
        array = array.cast(pa.decimal128(38, 0))
    if field.type == "int" and pa.types.is_floating(array.type) and pc.any(pc.greater_equal(pc.abs(array), 2.0**53)).as_py():
        raise FieldError(f"the column {name} has floats too large to be sure of their last digit")
    if field.type == "array" and not any(test(array.type.value_type) for test in (pa.types.is_floating, pa.types.is_integer, pa.types.is_null)):
        raise FieldTypeError(f"the column {name} is {array.type}, but its field is an array of numbers")
    result = array.cast(kind)
    if field.type == "date" and pa.types.is_timestamp(array.type) and not pc.floor_temporal(array, unit="day").equals(array):
        raise FieldError(f"the column {name} has times of day, but its field is a date")
    return result


def pack(arrays: list[pa.Array], fields: list) -> tuple[list[int], bytes]:
    """Some columns as `batch/packing.ts` lays them out."""
    parts = [b""] + [part for array, field in zip(arrays, fields) for part in buffers_of(array, field)]
    return [len(part) for part in parts], b"".join(piece for part in parts for piece in (part, bytes(-len(part) % 8)))


def buffers_of(array: pa.Array, field) -> tuple:
    def raw(values: pa.Array, width: int, length: int | None = None) -> object:
        count = len(values) if length is None else length
        return values.buffers()[1].slice(values.offset * width, count * width) if count else b""

    valid = raw(array.is_valid().cast(pa.uint8()), 1)
    if field.type in ("char", "array"):
        is_text = field.type == "char"
        array = array.fill_null("") if is_text else array
        sizes = pc.binary_length(array) if is_text else pc.multiply(pc.list_value_length(array).fill_null(0), pa.scalar(8, pa.int32()))
        ends = pc.cumulative_sum_checked(pa.concat_arrays([pa.array([0], pa.int32()), sizes]))
        if not is_text:
            return valid, raw(array.flatten().fill_null(float("nan")), 8), raw(ends, 4)
        first = pa.Array.from_buffers(pa.int32(), 1, [None, array.buffers()[1]], offset=array.offset)[0].as_py()
        return valid, array.buffers()[2].slice(first, ends[-1].as_py()) if ends[-1].as_py() else b"", raw(ends, 4)
    if field.type == "decimal" and field.precision <= 18:
        array = pa.Array.from_buffers(pa.decimal128(38, 0), len(array), array.buffers(), offset=array.offset).cast(pa.int64())
    if field.type == "bool":
        array = array.cast(pa.uint8())
    return valid, raw(array, array.type.bit_width // 8), b""
